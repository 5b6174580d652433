"""Finding and deleting old history, a little at a time so that no write waits for long."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import delete, func, select

from tickwork.store.backups_pausing import HELD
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


class Census(NamedTuple):
    crowded: list[tuple[int, int | None, int]]
    """Workflow, trigger and the newest id to delete, wherever a trigger has too many finished runs."""
    holds_until: int
    """Once those are deleted, no trigger can have too many until there is a run with a higher id than this."""


def newest_run_id(tx: Transaction) -> int:
    return tx.execute(select(func.max(runs.c.id))).scalar() or 0


def take_census(tx: Transaction, keep: int) -> Census:
    """This may read the whole history. A workflow's runs that no trigger started count as one more trigger's."""
    newest = newest_run_id(tx)
    oldest = tx.execute(select(func.min(runs.c.id))).scalar() or 0
    if newest - oldest < keep:
        return Census([], oldest + keep - 1)
    crowded, largest = [], 0
    sizes = select(runs.c.workflow_id, func.count()).group_by(runs.c.workflow_id)
    for workflow_id, size in tx.execute(sizes).all():
        if size <= keep:
            largest = max(largest, size)
            continue
        own, finished = runs.c.workflow_id == workflow_id, runs.c.stage.is_(None)
        sources = select(runs.c.trigger_id, func.count(), func.count().filter(~finished)).where(own)
        for trigger_id, count, unfinished in tx.execute(
            sources.group_by(runs.c.trigger_id + 0, runs.c.trigger_id)
        ).all():
            largest = max(largest, min(count, keep + unfinished))
            if count - unfinished > keep:
                ids = select(runs.c.id).where(own, finished, (runs.c.trigger_id + 0).is_not_distinct_from(trigger_id))
                if last_id := tx.execute(ids.order_by(runs.c.id.desc()).offset(keep).limit(1)).scalar():
                    crowded.append((workflow_id, trigger_id, last_id))
    return Census(crowded, newest + keep - largest)


def surplus_runs(tx: Transaction, workflow_id: int, trigger_id: int | None, after_id: int, last_id: int) -> list[int]:
    query = select(runs.c.id).where(
        runs.c.workflow_id == workflow_id,
        runs.c.id.between(after_id + 1, last_id),
        (runs.c.trigger_id + 0).is_not_distinct_from(trigger_id),
    )
    return list(tx.execute(query.order_by(runs.c.id).limit(PRUNED_AT_ONCE)).scalars())


def delete_runs(tx: Transaction, run_ids: Collection[int]) -> int:
    """With their output, steps and attempts. An unfinished run is left alone, as is one that a restore set aside."""
    note_pruning(tx, run_ids)
    is_over = runs.c.stage.is_(None) & runs.c.reason.is_distinct_from(HELD)
    return tx.execute(delete(runs).where(among(runs.c.id, run_ids), is_over)).rowcount
