"""Backfilled runs. Each leaves a key that outlives it, so that its due time is never filled twice."""

from collections.abc import Collection, Sequence

from sqlalchemy import delete, select

from tickwork.model.runs import BACKFILL_RANK, NewRun, Stage
from tickwork.store.attempts import cancel_runs
from tickwork.store.gates import admit
from tickwork.store.queue import add_runs_once
from tickwork.store.sql import among
from tickwork.store.tables.runs import run_keys, runs
from tickwork.store.transaction import Transaction


def _key(trigger_id: int | None, due_at: int) -> str:
    return f"backfill:{trigger_id}:{due_at}"


def backfilled(tx: Transaction, workflow_id: int, trigger_id: int, due_times: Collection[int]) -> set[int]:
    """Those of the due times that a backfill has given a run."""
    keys = {_key(trigger_id, due_at): due_at for due_at in due_times}
    query = select(run_keys.c.key).where(run_keys.c.workflow_id == workflow_id, among(run_keys.c.key, keys))
    return {keys[key] for key in tx.execute(query).scalars()}


def add_backfill(tx: Transaction, new_runs: Sequence[NewRun]) -> list[int]:
    """Queue them behind all other work, and one at a time where they have an overlap gate."""
    last = [
        run._replace(route=run.route._replace(priority=-BACKFILL_RANK), behind_overlap=run.overlap_gate is not None)
        for run in new_runs
    ]
    added = add_runs_once(tx, [(_key(run.trigger_id, run.due_at), run) for run in last])
    admit(tx, {run.overlap_gate for run in last})
    return [run_id for run_id, created in added if created]


def withdraw_backfill(tx: Transaction, workflow_id: int, reason: str) -> int:
    """Cancel the backfilled runs that have not begun, and leave their due times open to another backfill."""
    query = select(runs.c.id, runs.c.trigger_id, runs.c.due_at).where(
        runs.c.stage < Stage.RUNNING,
        runs.c.workflow_id + 0 == workflow_id,
        runs.c.rank == BACKFILL_RANK,
        runs.c.attempt == 0,
    )
    found = tx.execute(query.with_for_update()).all()
    cancel_runs(tx, [run.id for run in found], reason)
    keys = [_key(run.trigger_id, run.due_at) for run in found]
    tx.execute(delete(run_keys).where(run_keys.c.workflow_id == workflow_id, among(run_keys.c.key, keys)))
    return len(found)
