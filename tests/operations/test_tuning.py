import pytest

from tickwork.model.errors import InvalidInputError
from tickwork.operations.tuning import Tuning, tune_workflow
from tickwork.operations.workflows import export_workflows, get_workflow


def tune(rig, **values):
    return tune_workflow(rig.caller, "job", Tuning(**values))


def apply(rig, triggers, steps="[{text: hi}]"):
    rig.apply(f"{{id: job, variables: {{list: [1, 2, 3, 4]}}, triggers: {triggers}, steps: {steps}}}")


def schedules(rig):
    return [trigger.schedule for trigger in get_workflow(rig.caller, "job").triggers]


def test_a_tuned_period_is_kept_apart_survives_an_edit_and_is_reset(rig):
    apply(rig, "[{every: 1h}]")
    node = rig.node()
    tune(rig, every="2s")
    apply(rig, "[{every: 30m}]")
    rig.run_for(4, node)
    assert rig.history("job") == [("succeeded", 2, 1), ("succeeded", 4, 1)]
    assert export_workflows(rig.caller)[0]["triggers"] == [{"every": "30m"}]
    assert tune_workflow(rig.caller, "job", Tuning(), reset=True).overrides == {}
    rig.run_for(4, node)
    assert len(rig.history("job")) == 2


@pytest.mark.one_database
def test_a_schedule_added_later_keeps_its_own_period(rig):
    apply(rig, "[{every: 1h}]")
    tune(rig, every="5m")
    apply(rig, "[{every: 1h}, {every: 5m}, {every: 2h}]")
    five_minutes, two_hours = sorted(set(schedules(rig)), key=schedules(rig).count, reverse=True)
    assert (schedules(rig).count(five_minutes), "2 hours" in two_hours) == (2, True)


@pytest.mark.one_database
def test_one_of_several_schedules_must_be_named(rig):
    apply(rig, "[{id: a, cron: '0 1 * * *'}, {id: b, cron: '0 2 * * *'}]")
    with pytest.raises(InvalidInputError, match="a, b"):
        tune(rig, cron="0 3 * * *")
    tune(rig, cron="0 3 * * *", overlap="allow", trigger="b")
    assert ["01:00" in schedules(rig)[0], "03:00" in schedules(rig)[1]] == [True, True]
    assert [each.overlap for each in tune(rig, overlap="skip").triggers] == ["skip", "skip"]


@pytest.mark.one_database
def test_a_tuned_batch_size_cuts_the_batches(rig):
    apply(rig, "[]", "[{text: '{{ batch | length }}', for_each: list, batch_size: 1}]")
    tune(rig, batch_size=3)
    run = rig.start("job")
    rig.node().settle()
    assert rig.run(run).result == ["3", "1"]


@pytest.mark.one_database
@pytest.mark.parametrize(
    ("steps", "values", "why"),
    [
        ("[{text: hi}]", {"batch_size": 2}, "no step with items"),
        ("[{text: hi}]", {"every": 5}, 'no schedule with "every"'),
        ("[{text: hi}]", {"cron": "0 25 * * *"}, "hour 25"),
        ("[{text: hi}]", {"overlap": "skip", "trigger": "b"}, "it has a"),
    ],
)
def test_what_cannot_apply_is_refused(rig, steps, values, why):
    apply(rig, "[{id: a, cron: '@daily'}]", steps)
    with pytest.raises(InvalidInputError, match=why):
        tune(rig, **values)
    assert get_workflow(rig.caller, "job").overrides == {}


@pytest.mark.one_database
def test_the_command_tunes_shows_and_resets(rig, tickwork):
    apply(rig, "[{every: 1h}]")
    assert tickwork("tune", "job", "--every", "90", "--timeout", "5m").code == 0
    assert "1m30s" in tickwork("tune", "job").out
    assert [(row["interval"], row["timeout"]) for row in tickwork.json("tasks", "job")] == [(90, 300)]
    refused = tickwork("tune", "job", "--overlap", "never")
    assert (refused.code, "overlap" in refused.err) == (2, True)
    assert tickwork.json("tune", "job", "--reset")["overrides"] == {}
