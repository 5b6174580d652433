"""Due times become runs, once and never early, or records that say why not."""

import pytest
from sqlalchemy import update

from tickwork.engine.events import EventFeed
from tickwork.engine.janitor import Janitor
from tickwork.operations.workflows import get_workflow, pause_workflow, reset_workflow, resume_workflow
from tickwork.store.tables.workflows import triggers

DAY = 86400


def workflow(trigger, name="job", more=""):
    return f"id: {name}\ntriggers:\n  - {{{trigger}}}\nsteps:\n  - text: done\n{more}"


def succeeded(*seconds):
    return [("succeeded", second, 1) for second in seconds]


def test_cron_interval_and_one_time_schedules_fire_on_time(rig):
    rig.apply(
        "---\n".join(
            [
                workflow('cron: "*/4 * * * * *"', "cron"),
                workflow("every: 3s, start: 2027-03-01T09:00:01Z", "interval"),
                workflow("at: 2027-03-01T18:00:05+09:00", "once"),
            ]
        )
    )
    rig.run_for(10, rig.node())
    assert rig.history("cron") == succeeded(4, 8)
    assert rig.history("interval") == succeeded(1, 4, 7, 10)
    assert rig.history("once") == succeeded(5)
    assert all(run.started_at == run.due_at and run.result == "done" for run in rig.runs())


def test_a_timer_that_wakes_a_millisecond_early_starts_nothing_and_then_one_run(rig):
    rig.apply(workflow("every: 5s"))
    node = rig.node()
    rig.run_for(4.999, node, step=4.999)
    assert rig.history() == []
    assert node.step() == pytest.approx(0.001)
    rig.run_for(0.003, node, step=0.001)
    assert rig.history() == succeeded(5)


def test_three_nodes_make_one_run_per_due_time(rig):
    rig.apply(workflow("every: 1s"))
    rig.run_for(5, rig.node(), rig.node(), rig.node())
    assert rig.history() == succeeded(1, 2, 3, 4, 5)


def test_end_and_max_runs_stop_a_schedule(rig):
    rig.apply(workflow("every: 1s, max_runs: 2", "a") + "---\n" + workflow("every: 1s, end: 2027-03-01T09:00:03Z", "b"))
    node = rig.node()
    rig.run_for(5, node)
    assert (rig.history("a"), rig.history("b")) == (succeeded(1, 2), succeeded(1, 2, 3))
    assert get_workflow(rig.caller, "a").next_due_at is None


def test_raising_max_runs_gives_only_the_difference(rig):
    rig.apply(workflow("every: 1s, max_runs: 2"))
    node = rig.node()
    rig.run_for(4, node)
    rig.apply(workflow("every: 1s, max_runs: 3"))
    rig.run_for(4, node)
    assert rig.history() == succeeded(1, 2, 5)


@pytest.mark.parametrize("trigger", ["every: 1s", 'cron: "* * * * * *"'])
def test_a_month_of_downtime_is_one_missed_record_and_one_run(rig, trigger):
    rig.apply(workflow(trigger))
    rig.clock.advance(30 * DAY + 0.5)
    rig.node().settle()
    assert rig.history() == [("missed", 1, 30 * DAY - 1), ("succeeded", 30 * DAY, 1)]
    assert "no scheduler was running" in rig.runs()[0].reason


def test_catchup_none_runs_nothing_of_the_downtime(rig):
    rig.apply(workflow("every: 10s, catchup: none"))
    rig.clock.advance(35)
    rig.run_for(5, rig.node())
    assert rig.history() == [("missed", 10, 3), ("succeeded", 40, 1)]


def test_catchup_all_runs_every_due_time_in_order_up_to_max_waiting(rig):
    rig.apply(workflow("every: 10s, catchup: all, max_waiting: 3"))
    rig.clock.advance(55)
    rig.node().settle()
    assert rig.history() == [("missed", 10, 2), *succeeded(30, 40, 50)]


def test_a_busy_scheduler_drops_nothing(rig):
    rig.apply(workflow('cron: "* * * * * *", catchup: none'))
    rig.run_for(8, rig.node(), step=8)
    assert rig.history() == succeeded(*range(1, 9))


def test_a_node_that_joins_a_busy_one_sees_no_downtime(rig):
    rig.apply(workflow('cron: "* * * * * *", catchup: none'))
    rig.node()
    rig.clock.advance(2.5)
    rig.node().settle()
    assert rig.history() == succeeded(1, 2)


def test_restarts_more_frequent_than_the_interval_do_not_delay_it(rig):
    for _ in range(7):
        rig.apply(workflow("every: 1h"))
        node = rig.node()
        rig.run_for(600, node, step=20)
        rig.stop(node)
    assert rig.history() == succeeded(3600)


def test_an_edit_just_before_a_due_time_loses_no_run(rig):
    others = workflow("every: 5s", "other") + "---\n"
    rig.apply(others + workflow("every: 5s"))
    node = rig.node()
    rig.run_for(4, node)
    rig.clock.advance(1.2)
    assert rig.apply(others + workflow("every: 5s", more="title: Edited")) == {"other": "unchanged", "job": "updated"}
    node.settle()
    assert rig.history() == succeeded(5, 5)


def test_changing_the_timing_starts_from_now_and_accounts_for_the_old_one(rig):
    rig.apply(workflow("id: main, every: 10s"))
    rig.clock.advance(25)
    rig.apply(workflow("id: main, every: 4s"))
    rig.run_for(4, rig.node())
    assert rig.history() == [("missed", 10, 2), ("succeeded", 28, 1)]


@pytest.mark.parametrize("how", ["jump", "advance"])
def test_a_suspend_or_a_clock_stepped_forward_causes_no_burst(rig, how):
    rig.apply(workflow('cron: "* * * * * *"'))
    node = rig.node()
    rig.run_for(1, node)
    getattr(rig.clock, how)(3600.5)
    node.settle()
    assert rig.history() == [("succeeded", 1, 1), ("missed", 2, 3599), ("succeeded", 3601, 1)]


def test_a_clock_stepped_back_repeats_nothing(rig):
    rig.apply(workflow("every: 2s"))
    node = rig.node()
    rig.run_for(6, node)
    rig.clock.jump(-5)
    rig.run_for(7, node)
    assert rig.history() == succeeded(2, 4, 6, 8)


def test_a_position_left_in_the_future_is_reported_once_and_can_be_reset(rig):
    events = []
    rig.apply(workflow("every: 2s"))
    node = rig.node(watchers=[EventFeed(events.extend)])
    rig.clock.jump(365 * DAY)
    node.settle()
    rig.clock.jump(-365 * DAY)
    janitor = rig.service(node, Janitor)
    for _ in range(20):
        janitor.step()
    assert [event.event for event in events].count("troubled") == 1
    assert "tickwork reset" in get_workflow(rig.caller, "job").triggers[0].problem
    reset_workflow(rig.caller, "job")
    rig.run_for(2, node)
    assert ("succeeded", 2, 1) in rig.history()
    assert get_workflow(rig.caller, "job").triggers[0].problem is None


def test_a_schedule_that_cannot_be_evaluated_is_set_aside_and_the_rest_fire(rig):
    events = []
    rig.apply(workflow("id: bad, every: 1s", "bad") + "---\n" + workflow("every: 1s", "good"))
    with rig.database.write() as tx:
        tx.execute(update(triggers).where(triggers.c.name == "bad").values(timing='{"timezone":"Mars/Olympus"}'))
    node = rig.node(watchers=[EventFeed(events.extend)])
    rig.run_for(3, node)
    assert rig.history() == succeeded(1, 2, 3)
    assert [event.workflow for event in events if event.event == "troubled"] == ["bad"]
    assert "Mars/Olympus" in get_workflow(rig.caller, "bad").triggers[0].problem
    rig.apply(workflow("id: bad, every: 1s", "bad", "title: Mended"))
    rig.run_for(1, node)
    assert rig.history("bad") == succeeded(4)


def test_a_pause_is_one_skipped_record_and_resuming_starts_from_now(rig):
    rig.apply(workflow("every: 1s"))
    node = rig.node()
    rig.run_for(1, node)
    pause_workflow(rig.caller, "job")
    rig.run_for(25, node)
    assert [state for state, _, _ in rig.history()] == ["succeeded", "skipped"]
    resume_workflow(rig.caller, "job")
    rig.run_for(1, node)
    assert rig.history() == [("succeeded", 1, 1), ("skipped", 2, 25), ("succeeded", 27, 1)]
    assert rig.runs()[1].reason == "paused by tester"


def test_a_disabled_workflow_has_no_due_times_until_it_is_enabled(rig):
    rig.apply(workflow("every: 1s", more="enabled: false"))
    node = rig.node()
    rig.run_for(3, node)
    rig.apply(workflow("every: 1s"))
    rig.run_for(1, node)
    rig.apply(workflow("every: 1s", more="enabled: false"))
    rig.run_for(3, node)
    assert rig.history() == succeeded(4)


def test_a_one_time_schedule_saved_too_late_is_recorded_as_missed_once(rig):
    rig.apply(workflow("at: 2027-03-01T08:00:00Z"))
    rig.apply(workflow("at: 2027-03-01T08:00:00Z", more="title: Edited"))
    rig.run_for(1, rig.node())
    assert rig.history() == [("missed", -3600, 1)]


def test_spread_gives_each_schedule_a_fixed_offset_of_its_own(rig):
    rig.apply("---\n".join(workflow("every: 20s, spread: 10s", f"job-{number}") for number in range(8)))
    rig.run_for(50, rig.node(), step=5)
    offsets = [{round(due % 20, 3) for _, due, _ in rig.history(f"job-{number}")} for number in range(8)]
    assert all(len(own) == 1 and 0 <= min(own) < 10 for own in offsets)
    assert len(set.union(*offsets)) == 8


def test_a_burst_larger_than_one_turn_starts_every_run_once(rig):
    schedules = "".join(f"  - {{id: s{number}, every: 10s}}\n" for number in range(2100))
    rig.apply(f"id: job\ntriggers:\n{schedules}steps:\n  - text: done\n")
    rig.run_for(10, rig.node(slots=500), step=10)
    runs = rig.runs()
    assert len({run.trigger for run in runs if run.state == "succeeded"}) == len(runs) == 2100


def test_a_triggers_variables_reach_its_runs(rig):
    rig.apply("""
        id: job
        variables: {region: east, size: 1}
        triggers: [{id: west, every: 1s, variables: {region: west}, timezone: Asia/Tokyo}]
        steps: [{text: "{{ region }} {{ size }} {{ run.trigger }} {{ run.due_at }}"}]
    """)
    rig.run_for(1, rig.node())
    assert rig.runs()[0].result == "west 1 west 2027-03-01T18:00:01+09:00"


def test_a_freeze_in_mid_turn_is_downtime_too(rig, monkeypatch):
    rig.apply(workflow('cron: "* * * * * *"'))
    node, turn = rig.node(), rig.database.turn

    def freeze_then_turn(parts, brief):
        monkeypatch.undo()
        rig.clock.advance(3600.5)
        turn(parts, brief)

    monkeypatch.setattr(rig.database, "turn", freeze_then_turn)
    rig.run_for(1, node)
    assert rig.history() == [("missed", 1, 3600), ("succeeded", 3601, 1)]
