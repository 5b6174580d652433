"""The forecast plays the queue forward as the engine would."""

import pytest

from tests.support.holding import Holder
from tests.support.scheduling import workflow
from tickwork.model.errors import InvalidInputError
from tickwork.operations.accounts import create_workspace
from tickwork.operations.backfill import backfill
from tickwork.operations.caller import local_caller
from tickwork.operations.forecast import forecast
from tickwork.operations.workflows import pause_workflow

one_database = pytest.mark.one_database
TEN = 'cron: "0 10 * * *", timezone: UTC'
HOLD = "task: hold"


def with_history(rig, text, seconds, **options):
    """A live worker on which each workflow has run once, for that long."""
    holder = Holder(rig)
    names = rig.apply(text)
    node = holder.node(fires_schedules=False, **options)
    for name in names:
        run_id = rig.start(name)
        holder.until(node, lambda run_id=run_id: (run_id, 1) in holder.calls)
        rig.clock.advance(seconds)
        holder.end(node, run_id)
    return node


def waits(coming):
    return [(run.workflow, run.wait_seconds, run.fate or run.waits_for) for run in coming.coming]


def test_runs_wait_for_slots_in_the_order_of_priority(rig):
    text = workflow(TEN, "a", step=HOLD) + workflow(TEN, "b", step=HOLD) + workflow(TEN, "c", "priority: 5", HOLD)
    with_history(rig, text, 600, slots=1)
    coming = forecast(rig.caller)
    assert waits(coming) == [("a", 600, "slot"), ("b", 1200, "slot"), ("c", 0, None)]
    assert (coming.slots, coming.runs, coming.waiting, coming.longest_wait_seconds) == (1, 3, 2, 1200)
    assert [(each.runs, each.waiting, each.busy_slots) for each in coming.buckets[1:5]] == [
        (0, 0, 0),
        (3, 2, 1),
        (0, 0, 1),
        (0, 0, 0),
    ]
    assert forecast(rig.caller, slots=3).waiting == 0


@one_database
@pytest.mark.parametrize(
    ("trigger", "more", "expected"),
    [
        ("overlap: skip", "", [(0, None), (None, "skipped"), (0, None)]),
        ("overlap: queue", "", [(0, None), (30, "overlap"), (60, "overlap")]),
        ("overlap: replace", "", [(0, "replaced"), (0, "replaced"), (0, None)]),
        ("overlap: allow", "", [(0, None)] * 3),
        ("overlap: allow", "concurrency: 1", [(0, None), (30, "concurrency"), (60, "concurrency")]),
        ("overlap: allow, max_runs: 2", "", [(0, None)] * 2),
    ],
)
def test_overlap_and_concurrency(rig, trigger, more, expected):
    with_history(rig, workflow(f"every: 1m, {trigger}", more=more, step=HOLD), 90)
    assert [each[1:] for each in waits(forecast(rig.caller, 180))] == expected


def test_what_runs_and_waits_now_comes_first(rig):
    node = with_history(rig, workflow('cron: "20 9 * * *", timezone: UTC', step=HOLD), 600, slots=1)
    _, queued = rig.start("job"), rig.start("job")
    node.settle(attempts=False)
    coming = forecast(rig.caller, 3600).coming
    assert [(run.run, run.wait_seconds) for run in coming] == [(queued, 600), (None, 600)]


@one_database
def test_labels_pauses_holidays_and_other_workspaces(rig):
    rig.apply(
        workflow(TEN, "far", "labels: [tokyo]") + workflow(TEN, "idle") + workflow(TEN + ", calendar: weekends", "work")
    )
    pause_workflow(rig.caller, "idle")
    rig.node()
    week = forecast(rig.caller, 7 * 86400)
    assert [(each.id, each.runs, each.unserved, each.usual_seconds) for each in week.workflows] == [
        ("far", 7, 7, None),
        ("work", 5, 0, None),
    ]
    assert {run.waits_for for run in week.waits} == {"worker"}
    create_workspace(rig.caller, "other")
    assert forecast(local_caller(rig.installation, "other")).workflows == []


@one_database
def test_a_one_second_schedule_is_a_steady_load_that_takes_its_slots(rig):
    text = workflow("every: 1s, overlap: allow", "tick", step=HOLD) + workflow(TEN, "a", step=HOLD)
    with_history(rig, text + workflow(TEN, "b", step=HOLD), 3, slots=4)
    week = forecast(rig.caller, 7 * 86400)
    assert [(each.runs, each.steady, each.waiting) for each in week.workflows] == [
        (7, False, 0),
        (7, False, 7),
        (604_800, True, 0),
    ]
    assert (week.buckets[5].runs, week.buckets[5].busy_slots) == (6300, 3)


@one_database
def test_a_steady_schedule_that_outlasts_its_interval_skips(rig):
    with_history(rig, workflow("every: 1s", step=HOLD), 1.5)
    [job] = forecast(rig.caller).workflows
    assert (job.runs, job.skipped) == (43_200, 43_200)


@one_database
def test_a_backfilled_run_waits_from_now_and_not_from_its_due_time(rig):
    with_history(rig, workflow(TEN, step=HOLD), 60)
    backfill(rig.caller, "job", "2027-02-01", "2027-02-02")
    assert waits(forecast(rig.caller, 600)) == [("job", 0, None), ("job", 60, "overlap")]


@one_database
@pytest.mark.parametrize("options", [{"seconds": 1}, {"seconds": 32 * 86400}, {"slots": 0}, {"limit": -1}])
def test_limits(rig, options):
    with pytest.raises(InvalidInputError):
        forecast(rig.caller, **options)
