"""How far pruning has eaten into each trigger's history, so that "no run" is not mistaken for "never ran"."""

from collections.abc import Collection

from sqlalchemy import func, select

from tickwork.store.sql import among
from tickwork.store.tables.calendars import pruned_history
from tickwork.store.tables.runs import runs
from tickwork.store.transaction import Transaction


def note_pruning(tx: Transaction, run_ids: Collection[int]) -> None:
    """In the transaction that deletes these runs, before it does."""
    latest = (
        select(runs.c.trigger_id, func.max(func.coalesce(runs.c.last_due_at, runs.c.due_at)))
        .where(among(runs.c.id, run_ids), runs.c.stage.is_(None), (runs.c.trigger_id + 0).is_not(None))
        .group_by(runs.c.trigger_id)
    )
    statement = tx.upsert(pruned_history).from_select(["trigger_id", "due_until"], latest)
    later = statement.excluded.due_until
    tx.execute(
        statement.on_conflict_do_update(
            index_elements=["trigger_id"], set_={"due_until": later}, where=later > pruned_history.c.due_until
        )
    )


def pruned_until(tx: Transaction, trigger_ids: Collection[int]) -> dict[int, int]:
    """For those of the triggers that have lost any history: the last due time among what was deleted."""
    query = select(pruned_history.c.trigger_id, pruned_history.c.due_until)
    return dict(tx.execute(query.where(among(pruned_history.c.trigger_id, trigger_ids))).all())
