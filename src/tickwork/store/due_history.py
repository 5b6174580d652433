"""Looking back: what a workflow was at some time, and what became of its due times."""

from typing import NamedTuple

from sqlalchemy import func, select

from tickwork.model.runs import BACKFILL_RANK, Cause, RunState
from tickwork.model.workflows import StoredTrigger, StoredVersion
from tickwork.store.history import StoredRun, find_runs
from tickwork.store.sql import among
from tickwork.store.tables.runs import runs
from tickwork.store.tables.workflows import triggers, versions
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import triggers_by_id
from tickwork.store.workflows import versions_of

# Runs that no trigger started, and start times, have no index of their own.
SEARCHED_RUNS = 100_000


class Record(NamedTuple):
    """A run, or a stretch of due times that never became work."""

    due_at: int
    last_due_at: int
    has_run: bool


def version_at(tx: Transaction, workflow_id: int, time: int) -> StoredVersion | None:
    query = select(func.max(versions.c.number)).where(
        versions.c.workflow_id == workflow_id, versions.c.created_at <= time
    )
    number = tx.execute(query).scalar()
    return None if number is None else versions_of(tx, workflow_id, number + 1, 1)[0]


def ever_declared_triggers(tx: Transaction, workflow_id: int) -> list[StoredTrigger]:
    """Retired ones included: a schedule without an id is a new trigger whenever its timing is edited."""
    ids = tx.execute(select(triggers.c.id).where(triggers.c.workflow_id == workflow_id, triggers.c.declared)).scalars()
    return sorted(triggers_by_id(tx, list(ids)).values())


def _gap_reaching_in(tx: Transaction, trigger_id: int, after: int) -> list[int]:
    # A trigger's own records do not overlap, so only the last one before the range can reach into it.
    query = select(runs.c.id, runs.c.last_due_at).where(
        runs.c.trigger_id == trigger_id, runs.c.due_at <= after, runs.c.rank != BACKFILL_RANK
    )
    row = tx.execute(query.order_by(runs.c.due_at.desc()).limit(1)).first()
    return [row.id] if row and row.last_due_at is not None and row.last_due_at > after else []


def runs_due(tx: Transaction, trigger_id: int, after: int, until: int, limit: int) -> list[StoredRun]:
    """The trigger's first runs and gaps that touch (after, until]."""
    inside = select(runs.c.id).where(runs.c.trigger_id == trigger_id, runs.c.due_at.between(after + 1, until))
    ids = [*_gap_reaching_in(tx, trigger_id, after), *tx.execute(inside.order_by(runs.c.due_at).limit(limit)).scalars()]
    return find_runs(tx, select(runs.c.id).where(among(runs.c.id, ids)), runs.c.due_at, runs.c.id) if ids else []


def records_due(tx: Transaction, trigger_id: int, after: int, until: int) -> list[Record]:
    """All of them, in brief."""
    never_began = (runs.c.rank == BACKFILL_RANK) & (runs.c.state == RunState.CANCELLED.value) & (runs.c.attempt == 0)
    # Skipped for an edit: a calendar's edit moved the due time here after it had run.
    ran_elsewhere = (runs.c.state == RunState.SKIPPED.value) & (runs.c.cause == Cause.EDIT.value)
    query = select(
        runs.c.due_at, func.coalesce(runs.c.last_due_at, runs.c.due_at), runs.c.cause.is_(None) | ran_elsewhere
    )
    earlier = query.where(among(runs.c.id, _gap_reaching_in(tx, trigger_id, after)))
    inside = query.where(runs.c.trigger_id == trigger_id, runs.c.due_at.between(after + 1, until), ~never_began)
    return [Record._make(row) for each in (earlier, inside) for row in tx.execute(each)]


def other_starts(tx: Transaction, workflow_id: int, after: int, until: int, limit: int) -> list[StoredRun]:
    """Runs that were asked for in the range, or that started in it whenever they were due."""
    newest = select(runs.c.id, runs.c.trigger_id, runs.c.due_at, runs.c.started_at)
    recent = newest.where(runs.c.workflow_id == workflow_id).order_by(runs.c.id.desc()).limit(SEARCHED_RUNS).subquery()
    asked_for = recent.c.trigger_id.is_(None) & recent.c.due_at.between(after + 1, until)
    ids = select(recent.c.id).where(asked_for | recent.c.started_at.between(after + 1, until))
    return find_runs(tx, ids.order_by(recent.c.id).limit(limit), runs.c.id)


def run_before(tx: Transaction, trigger_id: int, time: int) -> int | None:
    """The trigger's last run that was due before this time."""
    query = select(runs.c.id).where(
        runs.c.trigger_id == trigger_id, runs.c.due_at < time, runs.c.cause.is_(None), runs.c.rank != BACKFILL_RANK
    )
    return tx.execute(query.order_by(runs.c.due_at.desc()).limit(1)).scalar()


def unfinished_runs(tx: Transaction, workflow_id: int, trigger_id: int | None, limit: int) -> list[StoredRun]:
    """Those that have come furthest first."""
    order = (runs.c.stage.desc(), runs.c.rank, runs.c.due_at, runs.c.id)
    # Adding zero keeps the planner on the short queue, and off the workflow's long history.
    ids = select(runs.c.id).where(runs.c.stage.is_not(None), runs.c.workflow_id + 0 == workflow_id)
    if trigger_id is not None:
        ids = ids.where(runs.c.trigger_id + 0 == trigger_id)
    return find_runs(tx, ids.order_by(*order).limit(limit), *order)


def last_finished(tx: Transaction, workflow_id: int, trigger_id: int | None) -> list[StoredRun]:
    """The newest finished run or gap, if there is one."""
    ids = select(runs.c.id).where(runs.c.workflow_id == workflow_id, runs.c.stage.is_(None), runs.c.due_at <= tx.now)
    if trigger_id is not None:
        ids = ids.where(runs.c.trigger_id == trigger_id)
    return find_runs(tx, ids.order_by(runs.c.id.desc()).limit(1))
