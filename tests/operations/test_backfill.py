"""Backfill gives each past due time one run at most, and stays out of the live schedule's way."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.holding import Holder
from tests.support.scheduling import dated, go_to, live_through, workflow
from tickwork.engine.janitor import Janitor
from tickwork.model.errors import ConflictError, InvalidInputError
from tickwork.operations.backfill import backfill, cancel_backfill

one_database = pytest.mark.one_database
DAILY = 'cron: "0 10 * * *", timezone: UTC'


def fill(rig, first, last, **options):
    return backfill(rig.caller, "job", first, last, **options)


def prune(rig, node):
    while rig.service(node, Janitor).step() < 1:
        pass


def test_a_dry_run_counts_and_steps_see_the_due_time_in_the_schedules_zone(rig):
    step = """text: "{{ run.due_at }} {{ run.due_at | shift(days=-1) | date('%Y%m%d') }}" """
    rig.apply(workflow('cron: "0 0 * * *", timezone: Asia/Tokyo, calendar: JP', step=step))
    [counted] = fill(rig, "2027-02-10", "2027-02-12", dry_run=True).schedules
    assert (counted.due, counted.closed, counted.runs, rig.runs()) == (3, 1, 2, [])
    assert len(fill(rig, "2027-02-10", "2027-02-12").run_ids) == 2
    rig.node().settle()
    assert [run.result for run in rig.runs()] == [
        "2027-02-10T00:00:00+09:00 20270209",
        "2027-02-12T00:00:00+09:00 20270211",
    ]


def test_missed_times_are_filled_and_those_with_a_run_or_still_the_schedulers_are_not(rig):
    rig.apply(workflow(DAILY + ", catchup: none"))
    node = rig.node()
    live_through(rig, node, "2027-03-01 10:00", "2027-03-04 10:00")
    go_to(rig, "2027-03-06 12:00")
    [schedule] = fill(rig, "2027-03-01", "2027-12-31").schedules
    assert (schedule.already_run, schedule.first_due_at.day, schedule.last_due_at.day) == (2, 2, 3)
    assert fill(rig, "2027-03-01", "2027-12-31").count == 0


def test_backfills_at_the_same_moment_make_each_run_once(rig):
    rig.apply(workflow(DAILY))
    with ThreadPoolExecutor(3) as pool:
        counts = list(pool.map(lambda _: fill(rig, "2027-02-01", "2027-02-28").count, range(3)))
    assert (sorted(counts), len(rig.runs())) == ([0, 0, 28], 28)


def test_pruned_backfills_are_remembered_and_pruned_live_runs_need_force(rig):
    rig.configure(keep_runs=60)
    rig.apply(workflow(DAILY))
    node = rig.node()
    fill(rig, "2027-02-28", "2027-02-28")
    live_through(rig, node, "2027-03-01 10:00", "2027-03-01 12:00")
    prune(rig, node)
    assert rig.runs() == []
    assert fill(rig, "2027-02-27", "2027-02-28").count == 1
    assert fill(rig, "2027-02-27", "2027-03-01", dry_run=True).unknown == 1
    with pytest.raises(ConflictError, match="pruned"):
        fill(rig, "2027-02-27", "2027-03-01")
    assert [fill(rig, "2027-02-27", "2027-03-01", force=True).count for _ in range(2)] == [1, 0]


@one_database
def test_runs_from_before_an_edit_renamed_the_schedule_count(rig):
    rig.apply(workflow(DAILY))
    live_through(rig, rig.node(), "2027-03-01 10:00")
    rig.apply(workflow(DAILY + ", calendar: weekends"))
    assert fill(rig, "2027-03-01", "2027-03-01").schedules[0].already_run == 1


@pytest.mark.parametrize(
    ("name", "cron", "due", "open_days"),
    [("", "0 23 * * *", 4, 2), ("id: daily, ", "0 9 * * *", 4, 2), ("id: daily, ", "0 9,18 * * *", 8, 6)],
)
def test_days_that_ran_before_the_schedule_was_retimed_run_again_only_by_force(rig, name, cron, due, open_days):
    rig.apply(workflow(name + DAILY + ", catchup: none"))
    live_through(rig, rig.node(), "2027-03-01 10:00", "2027-03-03 10:00")
    go_to(rig, "2027-03-04 08:00")
    rig.apply(workflow(f'{name}cron: "{cron}", timezone: UTC'))
    done = fill(rig, "2027-02-28", "2027-03-03")
    assert (done.schedules[0].due, done.retimed, done.count) == (due, 2, open_days)
    assert {28, 2} <= {rig.run(each).due_at.day for each in done.run_ids}
    assert fill(rig, "2027-02-28", "2027-03-03", force=True).count == 2


@one_database
def test_a_monthly_run_stands_for_the_day_that_it_was_moved_to(rig):
    rig.apply(workflow('cron: "0 10 2 * *", timezone: UTC'))
    live_through(rig, rig.node(), "2027-03-02 10:00")
    go_to(rig, "2027-03-20 08:00")
    rig.apply(workflow('cron: "0 10 5 * *", timezone: UTC'))
    [schedule] = fill(rig, "2027-02-01", "2027-03-19").schedules
    assert (schedule.retimed, schedule.runs, schedule.last_due_at.month) == (1, 1, 2)


@pytest.mark.parametrize("overlap", ["skip", "queue", "replace"])
def test_the_live_schedule_goes_next_and_never_beside_a_backfilled_run(rig, overlap):
    holder = Holder(rig)
    rig.apply(workflow(f"every: 10s, overlap: {overlap}, max_waiting: 1", step="task: hold"))
    node = holder.node()
    first, *_ = fill(rig, "2027-03-01T08:59:30Z", "2027-03-01T08:59:50Z").run_ids
    rig.run_for(10, node, attempts=False)
    assert holder.states() == ["running", "waiting", "waiting", "waiting"]
    holder.end(node, first)
    assert holder.states() == ["succeeded", "waiting", "waiting", "running"]


@one_database
def test_it_obeys_concurrency_and_goes_behind_other_work_even_after_an_edit(rig):
    holder = Holder(rig)
    rig.apply(workflow(DAILY + ", overlap: allow", more="concurrency: 2", step="task: hold"))
    first, *_ = fill(rig, "2027-02-01", "2027-02-04").run_ids
    node = holder.node()
    rig.apply(workflow(DAILY + ", overlap: allow", more="concurrency: 2\ntitle: Edited", step="task: hold"))
    rig.start("job")
    holder.end(node, first)
    assert holder.states() == ["succeeded", "running", "waiting", "waiting", "running"]


def test_without_any_limit_it_takes_one_slot_and_the_live_schedule_does_not_wait(rig):
    holder = Holder(rig)
    rig.apply(workflow("every: 10s, overlap: allow", step="task: hold"))
    node = holder.node(slots=3)
    first, *_ = fill(rig, "2027-03-01T08:59:30Z", "2027-03-01T08:59:50Z").run_ids
    rig.run_for(10, node, attempts=False)
    assert holder.states() == ["running", "waiting", "waiting", "running"]
    holder.end(node, first)
    assert holder.states() == ["succeeded", "running", "waiting", "running"]


def test_a_cancelled_backfill_can_be_made_again(rig):
    rig.apply(workflow(DAILY))
    fill(rig, "2027-02-01", "2027-02-02")
    assert cancel_backfill(rig.caller, "job").cancelled == 2
    assert fill(rig, "2027-02-02", "2027-02-02").count == 1
    rig.node().settle()
    assert dated(rig) == [("cancelled", "02-01 10:00"), ("cancelled", "02-02 10:00"), ("succeeded", "02-02 10:00")]


@one_database
@pytest.mark.parametrize(
    ("first", "last", "message"),
    [
        ("2027-01-01", "2027-01-31", "2,678,400 due times"),
        ("2027-01-01", "2027-01-01 03:00", "10,801 runs"),
        ("2027-02-02", "2027-02-01", "ends before"),
        ("2027-04-01", "2027-04-02", "in the future"),
        ("soon", "2027-02-01", "from: cannot read"),
    ],
)
def test_bad_ranges_are_refused(rig, first, last, message):
    rig.apply(workflow("every: 1s, timezone: UTC"))
    with pytest.raises(InvalidInputError, match=message):
        fill(rig, first, last)
    assert rig.runs() == []
