"""Schedules' positions: reading what is due, and moving on together with the runs and gaps that account for it.

Everything here takes the gate lock, so a due time is read and accounted for by one transaction alone.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Integer, Text, bindparam, func, select, update

from tickwork.model.firing import DueSchedule, Firing, Start, plan_settling
from tickwork.model.runs import BACKFILL_RANK, Cause, Gap, NewRun, Route, RunState, Stage
from tickwork.schedules.days import DAY_MS
from tickwork.schedules.timetable import timetable
from tickwork.store.attempts import cancel_overlapping
from tickwork.store.gates import admit, lock_gates
from tickwork.store.queue import NOW, add_gaps, add_runs, extend_gaps, fit_reason
from tickwork.store.sql import Batch, Prepared, among, constant
from tickwork.store.tables.runs import runs
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.transaction import Transaction

ROUTE = (
    workflows.c.workspace_id,
    workflows.c.id,
    workflows.c.version_id,
    workflows.c.lane,
    workflows.c.priority,
    workflows.c.concurrency,
)
IS_ACTIVE = workflows.c.enabled & ~workflows.c.dormant & workflows.c.retired_at.is_(None)

_in_gate = (runs.c.overlap_gate == triggers.c.id, runs.c.stage.is_not(None))
_is_backfill = runs.c.rank == constant(BACKFILL_RANK)
_schedules = select(
    triggers.c.id,
    triggers.c.workflow_id,
    triggers.c.timing,
    triggers.c.next_due_at,
    triggers.c.overlap,
    triggers.c.catchup,
    triggers.c.max_waiting,
    triggers.c.runs_left,
    triggers.c.variables,
    triggers.c.gap_run_id,
    triggers.c.gap_cause,
    func.coalesce(workflows.c.paused_by, triggers.c.paused_by),
    select(func.count()).where(*_in_gate, ~_is_backfill).scalar_subquery(),
    select(runs.c.id).where(*_in_gate, runs.c.stage > constant(Stage.BEHIND_OVERLAP), _is_backfill).exists(),
)
_DUE = Prepared(
    _schedules.join_from(triggers, workflows)
    .where(triggers.c.wake_at <= NOW)
    .order_by(triggers.c.wake_at)
    .limit(bindparam("most", type_=Integer))
)
_ids = Batch(id=BigInteger)
_OVERDUE_AMONG = Prepared(
    _schedules.select_from(_ids.table)
    .join(triggers, triggers.c.id == _ids["id"])
    .join(workflows, workflows.c.id == triggers.c.workflow_id)
    .where(triggers.c.next_due_at <= NOW)
)
_ROUTES = Prepared(_ids.select(*ROUTE).join(workflows, workflows.c.id == _ids["id"]))


def due_schedules(tx: Transaction, most: int) -> list[DueSchedule]:
    lock_gates(tx)
    return list(map(DueSchedule._make, tx.rows(_DUE, now=tx.now, most=most)))


def routes_of(tx: Transaction, workflow_ids: set[int]) -> dict[int, Route]:
    return {row[1]: Route._make(row) for row in tx.rows(_ROUTES, [(each,) for each in workflow_ids])}


class Fired(NamedTuple):
    runs: list[NewRun]
    run_ids: list[int]
    gaps: list[tuple[Route, int, Gap]]
    """Each with its trigger's id. Only those that open a new record."""
    gap_ids: list[int]


_moved = Batch(
    id=BigInteger,
    next_due_at=BigInteger,
    wake_at=BigInteger,
    runs_left=BigInteger,
    gap_run_id=BigInteger,
    gap_cause=Text,
)
_MOVE = Prepared(
    update(triggers)
    .where(triggers.c.id == _moved["id"])
    .values({name: value for name, value in _moved.c.items() if name != "id"})
    .values(moved_at=NOW, problem=None)
)


def record_firings(tx: Transaction, firings: Sequence[Firing]) -> Fired:
    routes = routes_of(tx, {firing.schedule.workflow_id for firing in firings})
    replaced = [firing.schedule.trigger_id for firing in firings if firing.replaces]
    cancel_overlapping(tx, replaced, "replaced by the schedule's next run (overlap: replace)")
    extended = extend_gaps(tx, [pair for firing in firings if (pair := _continued_gap(firing))])
    new_runs: list[NewRun] = []
    gaps: list[tuple[Route, int, Gap]] = []
    for firing in firings:
        schedule = firing.schedule
        trigger_id, route = schedule.trigger_id, routes[schedule.workflow_id]
        gate = None if schedule.overlap == "allow" else trigger_id
        for entry in firing.entries[1:] if schedule.gap_run_id in extended else firing.entries:
            if isinstance(entry, Start):
                new_runs.append(NewRun(route, entry[0], trigger_id, schedule.variables, None, gate, entry[1]))
            else:
                gaps.append((route, trigger_id, entry))
    fired = Fired(new_runs, add_runs(tx, new_runs), gaps, add_gaps(tx, gaps))
    admit(tx, replaced)
    newest_gaps = {trigger_id: gap_id for (_, trigger_id, _), gap_id in zip(gaps, fired.gap_ids, strict=True)}
    tx.rows(_MOVE, [_position(firing, newest_gaps) for firing in firings], now=tx.now)
    return fired


def _continued_gap(firing: Firing) -> tuple[int, Gap] | None:
    schedule = firing.schedule
    if schedule.gap_run_id is None or not firing.entries:
        return None
    first = firing.entries[0]
    return (schedule.gap_run_id, first) if isinstance(first, Gap) and first.cause == schedule.gap_cause else None


def _position(firing: Firing, newest_gaps: dict[int, int]) -> tuple[Any, ...]:
    schedule = firing.schedule
    last = firing.entries[-1] if firing.entries else None
    gap_id, cause = None, None
    if not isinstance(last, Start):
        gap_id = newest_gaps.get(schedule.trigger_id, schedule.gap_run_id)
        cause = last.cause if last else schedule.gap_cause
    return schedule.trigger_id, firing.next_due_at, firing.wake_at, firing.runs_left, gap_id, cause


def set_aside(tx: Transaction, trigger_id: int, problem: str, until: int) -> bool:
    """Leave a schedule alone for a while, keeping its position. True if the problem is news."""
    known = tx.execute(select(triggers.c.problem).where(triggers.c.id == trigger_id)).scalar()
    tx.execute(update(triggers).where(triggers.c.id == trigger_id).values(wake_at=until, problem=fit_reason(problem)))
    return known is None


def settle(tx: Transaction, trigger_ids: Sequence[int]) -> None:
    """Before schedules are stopped, changed or resumed: account for their due times up to now, and close the gap."""
    lock_gates(tx)
    ids = [(each,) for each in trigger_ids]
    firings = []
    for schedule in map(DueSchedule._make, tx.rows(_OVERDUE_AMONG, ids, now=tx.now)):
        try:
            firings.append(plan_settling(schedule, tx.now))
        except Exception:
            # A schedule that cannot be evaluated has been reported, and must stay open to the edit that mends it.
            continue
    record_firings(tx, firings)
    tx.rows(_CLOSE_GAP, ids)
    tx.hint()


_CLOSE_GAP = Prepared(
    update(triggers)
    .where(triggers.c.id == _ids["id"])
    .values(gap_run_id=None, gap_cause=None, wake_at=triggers.c.next_due_at)
)


def restart(tx: Transaction, which: ColumnElement[bool]) -> None:
    """Put these schedules at their first due time from now; nowhere if they, or their workflows, are not active."""
    lock_gates(tx)
    active = IS_ACTIVE & triggers.c.retired_at.is_(None)
    query = select(triggers.c.id, triggers.c.timing, triggers.c.runs_left, active).join_from(triggers, workflows)
    found = tx.execute(query.where(which, triggers.c.timing.is_not(None))).all()
    settle(tx, [row.id for row in found])
    rows, ran = [], already_run(tx, [row.id for row in found])
    for trigger_id, timing, runs_left, is_active in found:
        due_at = first_due_time(timing, runs_left, tx.now, ran.get(trigger_id)) if is_active else None
        rows.append((trigger_id, due_at, due_at, runs_left, None, None))
    tx.rows(_MOVE, rows, now=tx.now)


def already_run(tx: Transaction, trigger_ids: Collection[int]) -> dict[int, range]:
    """The coming due times that had already run on another day when an edit of their calendar moved them."""
    if not trigger_ids:
        return {}
    with_calendar = select(triggers.c.id).where(among(triggers.c.id, trigger_ids), triggers.c.calendar.is_not(None))
    query = select(runs.c.trigger_id, runs.c.due_at, runs.c.last_due_at).where(
        runs.c.trigger_id.in_(with_calendar),
        runs.c.due_at > tx.now - DAY_MS,
        runs.c.last_due_at > tx.now,
        runs.c.state == RunState.SKIPPED.value,
        runs.c.cause == Cause.EDIT.value,
    )
    return {trigger_id: range(first, last + 1) for trigger_id, first, last in tx.execute(query.order_by(runs.c.id))}


def first_due_time(timing: str | None, runs_left: int | None, now: int, ran: range | None = None) -> int | None:
    """`ran` is the schedule's entry in `already_run`."""
    if timing is None or (runs_left is not None and runs_left <= 0):
        return None
    table = timetable(timing)
    due_at = table.next_after(now)
    return table.next_after(ran[-1]) if ran and due_at is not None and due_at in ran else due_at


def stranded_schedules(tx: Transaction, later_than: int) -> list[int]:
    """Unflagged triggers that were last moved at a time that has not come yet."""
    query = select(triggers.c.id).where(
        triggers.c.wake_at > later_than, triggers.c.moved_at > later_than, triggers.c.problem.is_(None)
    )
    return list(tx.execute(query.limit(1000)).scalars())


def flag_stranded(tx: Transaction, trigger_ids: Sequence[int], problem: str) -> list[tuple[int, int]]:
    """Returns those that no other node flagged first, each with its workflow."""
    lock_gates(tx)
    statement = update(triggers).where(triggers.c.id.in_(trigger_ids), triggers.c.problem.is_(None))
    return list(tx.execute(statement.values(problem=problem).returning(triggers.c.id, triggers.c.workflow_id)))
