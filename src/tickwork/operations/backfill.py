"""Backfill: runs for a schedule's past due times that have none. No due time gets a second."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from tickwork.definitions.fields import last_instant
from tickwork.model.errors import ConflictError, InvalidInputError
from tickwork.model.roles import Role
from tickwork.model.runs import NewRun
from tickwork.model.workflows import StoredTrigger, StoredWorkflow
from tickwork.operations.backfill_retiming import retimed_times
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_trigger, find_workflow
from tickwork.operations.views import Moment, View, moment
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.timetable import timetable
from tickwork.schedules.zones import parse_instant
from tickwork.store.backfill import add_backfill, backfilled, withdraw_backfill
from tickwork.store.due_history import ever_declared_triggers, records_due
from tickwork.store.gates import lock_gates
from tickwork.store.pruned_history import pruned_until
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import declared_triggers

MAX_RUNS = 10_000
MAX_DUE_TIMES = 100_000


class BackfilledSchedule(View):
    trigger: str
    until: Moment
    """Where the range ends for this schedule: never in the future, nor among what its scheduler has yet to reach."""
    due: int
    closed: int
    """On a holiday or in a blackout."""
    already_run: int
    retimed: int
    """Before the timing was changed, they ran at another time."""
    unknown: int
    """Their history has been pruned, so they may have run."""
    runs: int
    first_due_at: Moment | None
    last_due_at: Moment | None


class Backfill(View):
    workflow: str
    dry_run: bool
    count: int
    """The runs that were queued, or would be."""
    retimed: int
    unknown: int
    schedules: list[BackfilledSchedule]
    run_ids: list[int]


class Withdrawn(View):
    cancelled: int


class _Range(NamedTuple):
    trigger: StoredTrigger
    after: int
    until: int


def backfill(
    caller: Caller,
    name: str,
    first: str,
    last: str,
    *,
    trigger: str | None = None,
    dry_run: bool = False,
    force: bool = False,
) -> Backfill:
    """Both ends count, and are read in each schedule's zone. `force` also fills the retimed and the unknown."""
    caller.require(Role.OPERATOR)

    def work(tx: Transaction) -> Backfill:
        if not dry_run:
            lock_gates(tx)
        workflow = find_workflow(tx, caller, name)
        ranges = [_range(each, first, last, tx.now) for each in _schedules(tx, workflow, trigger)]
        if all(each.after >= tx.now for each in ranges):
            raise InvalidInputError("the range lies in the future, and a backfill starts nothing early", "from")
        due = sum(timetable(str(each.trigger.timing)).count(each.after, each.until) for each in ranges)
        if due > MAX_DUE_TIMES:
            raise InvalidInputError(f"the range holds {due:,} due times; a backfill looks at {MAX_DUE_TIMES:,}", "to")
        plans = [_plan(tx, workflow, each, force) for each in ranges]
        runs = sorted((run for _, own in plans for run in own), key=lambda run: run.due_at)
        if len(runs) > MAX_RUNS:
            raise InvalidInputError(f"that makes {len(runs):,} runs; a backfill queues at most {MAX_RUNS:,}", "to")
        unknown, run_ids = sum(view.unknown for view, _ in plans), []
        if unknown and not (force or dry_run):
            raise ConflictError(
                f"the history of {unknown:,} of these due times has been pruned, so they may have run already; "
                "start the range later, or force it to run them all the same"
            )
        retimed = sum(view.retimed for view, _ in plans)
        if runs and not dry_run:
            forced = force and (unknown or retimed)
            run_ids = add_backfill(tx, [run._replace(started_by=caller.who) for run in runs])
            detail = f"{first[:60]} to {last[:60]}: {len(run_ids):,} runs" + (", forced" if forced else "")
            caller.audit(tx, "workflow.backfill", workflow.name, detail)
        views = [view for view, _ in plans]
        return Backfill(
            workflow=workflow.name,
            dry_run=dry_run,
            count=len(runs),
            retimed=retimed,
            unknown=unknown,
            schedules=views,
            run_ids=run_ids,
        )

    if not dry_run:
        return caller.database.transact(work)
    with caller.database.read() as tx:
        return work(tx)


def cancel_backfill(caller: Caller, name: str) -> Withdrawn:
    """Cancel the workflow's backfilled runs that have not begun."""
    caller.require(Role.OPERATOR)

    def work(tx: Transaction) -> Withdrawn:
        lock_gates(tx)
        workflow = find_workflow(tx, caller, name)
        if cancelled := withdraw_backfill(tx, workflow.id, f"its backfill was cancelled by {caller.who}"):
            caller.audit(tx, "workflow.backfill.cancel", workflow.name, f"{cancelled:,} runs")
        return Withdrawn(cancelled=cancelled)

    return caller.database.transact(work)


def _schedules(tx: Transaction, workflow: StoredWorkflow, name: str | None) -> list[StoredTrigger]:
    found = declared_triggers(tx, [workflow.id]) if name is None else [find_trigger(tx, workflow, name)]
    if schedules := [trigger for trigger in found if trigger.timing is not None]:
        return schedules
    if name is None:
        raise InvalidInputError(f'"{workflow.name}" declares no schedule; name a keyed one as the trigger', "trigger")
    raise InvalidInputError(f'"{name}" is a {found[0].kind} trigger, which has no due times', "trigger")


def _range(trigger: StoredTrigger, first: str, last: str, now: int) -> _Range:
    zone, ends = timetable(str(trigger.timing)).timing.timezone, []
    for field, text, read in (("from", first, parse_instant), ("to", last, last_instant)):
        try:
            ends.append(read(text, zone))
        except ScheduleError as error:
            raise InvalidInputError(f"{field}: {error}", field) from None
    if ends[1] < ends[0]:
        raise InvalidInputError("the range ends before it starts", "to")
    # From its position on, due times are the scheduler's to account for.
    reached = now if trigger.next_due_at is None else min(now, trigger.next_due_at - 1)
    return _Range(trigger, ends[0] - 1, min(ends[1], reached))


def _plan(
    tx: Transaction, workflow: StoredWorkflow, wanted: _Range, force: bool
) -> tuple[BackfilledSchedule, list[NewRun]]:
    trigger, after, until = wanted
    table = timetable(str(trigger.timing))
    due = list(table.between(after, until))
    working = [time for time in due if not (table.may_skip and table.skip_reason(time))]
    forerunners = [each for each in ever_declared_triggers(tx, workflow.id) if each.retired_at and trigger.declared]
    done: set[int] = set()
    unknown: set[int] = set()
    for each in (trigger, *forerunners):
        has_run, may_have_run = _history(tx, each, working)
        done |= has_run
        unknown |= may_have_run
    earlier = [time for time in working if time <= trigger.timed_at]
    retimed = retimed_times(tx, table, [trigger, *forerunners], earlier) - done
    unknown -= done | retimed
    left_alone = done if force else done | retimed | unknown
    times = [time for time in working if time not in left_alone]
    zone, gate = table.timing.timezone, _overlap_gate(workflow, trigger)
    view = BackfilledSchedule(
        trigger=trigger.name,
        until=moment(until, zone),
        due=len(due),
        closed=len(due) - len(working),
        already_run=len(done),
        retimed=len(retimed),
        unknown=len(unknown),
        runs=len(times),
        first_due_at=moment(min(times, default=None), zone),
        last_due_at=moment(max(times, default=None), zone),
    )
    return view, [NewRun(workflow.route, time, trigger.id, trigger.variables, None, gate) for time in times]


def _overlap_gate(workflow: StoredWorkflow, trigger: StoredTrigger) -> int | None:
    if trigger.overlap != "allow":
        return trigger.id
    # Running work is never interrupted, so with no limit a backfill would take every slot. It gets a gate of its own,
    # which is no schedule's, so that live runs do not wait for it.
    return None if workflow.route.concurrency else -trigger.id


def _history(tx: Transaction, trigger: StoredTrigger, times: Sequence[int]) -> tuple[set[int], set[int]]:
    """Those of the ascending times that this trigger has run, and those for which that can no longer be told."""
    if not times:
        return set(), set()

    def within(first: int, last: int) -> Sequence[int]:
        return times[bisect_left(times, first) : bisect_right(times, last)]

    done, recorded = backfilled(tx, trigger.workflow_id, trigger.id, times), set[int]()
    for record in records_due(tx, trigger.id, times[0] - 1, times[-1]):
        (done if record.has_run else recorded).update(within(record.due_at, record.last_due_at))
    # Read after the records, so that what the janitor deletes meanwhile is unknown rather than free.
    pruned = pruned_until(tx, [trigger.id]).get(trigger.id)
    return done, set() if pruned is None else set(within(trigger.created_at + 1, pruned)) - recorded
