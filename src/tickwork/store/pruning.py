"""Finding and deleting old history, a little at a time so that no write waits for long."""

from collections.abc import Collection

from sqlalchemy import delete, func, select

from tickwork.store.pruned_history import note_pruning
from tickwork.store.sql import among
from tickwork.store.tables.runs import runs
from tickwork.store.transaction import Transaction

PRUNED_AT_ONCE = 2000


def expired_runs(tx: Transaction, finished_before: int, after_id: int) -> tuple[list[int], int | None]:
    """The expired runs among the next few by id, and where to go on, if any further ones can be old enough."""
    query = select(runs.c.id, runs.c.created_at, runs.c.finished_at).where(runs.c.id > after_id)
    page = tx.execute(query.order_by(runs.c.id).limit(PRUNED_AT_ONCE)).all()
    expired = [run.id for run in page if run.finished_at is not None and run.finished_at < finished_before]
    more = len(page) == PRUNED_AT_ONCE and any(run.created_at < finished_before for run in page)
    return expired, page[-1].id if more else None


def crowded_triggers(tx: Transaction, keep: int) -> list[tuple[int, int | None, int]]:
    """Workflow, trigger and the newest id to delete, wherever a trigger has more than `keep` finished runs.

    A workflow's runs that no trigger started count as one more trigger's.
    """
    oldest, newest = (select(end(runs.c.id)).scalar_subquery() for end in (func.min, func.max))
    if (tx.execute(select(newest - oldest)).scalar() or 0) < keep:
        return []
    crowded = []
    large = select(runs.c.workflow_id).group_by(runs.c.workflow_id).having(func.count() > keep)
    for workflow_id in tx.execute(large).scalars().all():
        finished = (runs.c.workflow_id == workflow_id, runs.c.stage.is_(None))
        sources = select(runs.c.trigger_id).where(*finished).group_by(runs.c.trigger_id + 0, runs.c.trigger_id)
        for trigger_id in tx.execute(sources.having(func.count() > keep)).scalars().all():
            ids = select(runs.c.id).where(*finished, (runs.c.trigger_id + 0).is_not_distinct_from(trigger_id))
            if last_id := tx.execute(ids.order_by(runs.c.id.desc()).offset(keep).limit(1)).scalar():
                crowded.append((workflow_id, trigger_id, last_id))
    return crowded


def surplus_runs(tx: Transaction, workflow_id: int, trigger_id: int | None, after_id: int, last_id: int) -> list[int]:
    query = select(runs.c.id).where(
        runs.c.workflow_id == workflow_id,
        runs.c.id.between(after_id + 1, last_id),
        (runs.c.trigger_id + 0).is_not_distinct_from(trigger_id),
    )
    return list(tx.execute(query.order_by(runs.c.id).limit(PRUNED_AT_ONCE)).scalars())


def delete_runs(tx: Transaction, run_ids: Collection[int]) -> int:
    """With their output, steps and attempts. An unfinished run is left alone."""
    note_pruning(tx, run_ids)
    return tx.execute(delete(runs).where(among(runs.c.id, run_ids), runs.c.stage.is_(None))).rowcount
