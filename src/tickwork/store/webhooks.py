"""Webhooks' secret addresses, and the deliveries that wait for a pause to end."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, delete, insert, select, update

from tickwork.store.polls import IS_RUNNING, NEXT_POLL_AT, RETIRED_AT
from tickwork.store.queue import NOW, fit_reason
from tickwork.store.seen_keys import forget_all
from tickwork.store.sql import Prepared, among, constant
from tickwork.store.tables.polls import held_deliveries, webhooks
from tickwork.store.tables.runs import runs
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.transaction import Transaction


class StoredWebhook(NamedTuple):
    workspace_id: int
    workflow_id: int
    version_id: int
    enabled: bool
    name: str
    is_running: bool
    is_gone: bool
    """Retired, or made into another kind of trigger."""
    retired_at: int | None
    trigger_id: int
    sealed: str | None
    held: int
    last_good_at: int | None
    last_error: str | None
    last_error_at: int | None


_IS_GONE = RETIRED_AT.is_not(None) | (triggers.c.kind != "webhook")
_stored = select(
    *(workflows.c[name] for name in ("workspace_id", "id", "version_id", "enabled")),
    triggers.c.name,
    IS_RUNNING,
    _IS_GONE,
    RETIRED_AT,
    *(webhooks.c[name] for name in StoredWebhook._fields[8:]),
).select_from(webhooks.join(triggers).join(workflows))
_BY_DIGEST = Prepared(_stored.where(webhooks.c.digest == bindparam("digest"), ~_IS_GONE))
_releasable = _stored.where(webhooks.c.held > constant(0), IS_RUNNING | _IS_GONE)
_AGENDA = Prepared(select(NEXT_POLL_AT, _releasable.with_only_columns(webhooks.c.trigger_id).exists()))
_ACCEPT = Prepared(update(webhooks).where(webhooks.c.trigger_id == bindparam("trigger")).values(last_good_at=NOW))


def read_intake_agenda(tx: Transaction) -> tuple[int | None, bool]:
    """When the next poll is due, and whether held deliveries can go on. One query, since an idle node repeats it."""
    [(poll_at, releasable)] = tx.rows(_AGENDA)
    return poll_at, bool(releasable)


def webhook_by_digest(tx: Transaction, digest: str) -> StoredWebhook | None:
    return next(map(StoredWebhook._make, tx.rows(_BY_DIGEST, digest=digest)), None)


def webhooks_of(tx: Transaction, workflow_ids: Collection[int]) -> list[StoredWebhook]:
    """Those that are gone included."""
    return _find(tx, _stored.where(among(triggers.c.workflow_id, workflow_ids)))


def releasable_webhooks(tx: Transaction) -> list[StoredWebhook]:
    return _find(tx, _releasable)


def _find(tx: Transaction, query: Select[*tuple[Any, ...]]) -> list[StoredWebhook]:
    return list(map(StoredWebhook._make, tx.execute(query)))


def open_webhooks(tx: Transaction, trigger_ids: Collection[int]) -> None:
    """As new: without an address, whatever they had."""
    if trigger_ids:
        blank = dict.fromkeys(("digest", "sealed", "last_good_at", "last_error", "last_error_at"))
        statement = tx.upsert(webhooks).on_conflict_do_update(index_elements=["trigger_id"], set_=blank)
        tx.execute(statement, [{"trigger_id": each} for each in trigger_ids])
        forget_all(tx, trigger_ids)


def set_secret(tx: Transaction, trigger_id: int, digest: str, sealed: str) -> None:
    _change(tx, trigger_id, digest=digest, sealed=sealed)


def record_delivery(tx: Transaction, trigger_id: int) -> None:
    tx.rows(_ACCEPT, trigger=trigger_id, now=tx.now)


def record_refusal(tx: Transaction, trigger_id: int, error: str) -> None:
    _change(tx, trigger_id, last_error=fit_reason(error), last_error_at=tx.now)


def hold_delivery(tx: Transaction, trigger_id: int, event: str) -> None:
    tx.execute(insert(held_deliveries).values(trigger_id=trigger_id, event=event))
    _change(tx, trigger_id, held=webhooks.c.held + 1)


def take_held(tx: Transaction, trigger_id: int, most: int) -> list[str]:
    """Remove the oldest, and return their events. The caller holds the gate lock."""
    query = select(held_deliveries.c.id, held_deliveries.c.event).where(held_deliveries.c.trigger_id == trigger_id)
    taken = dict(tx.execute(query.order_by(held_deliveries.c.id).limit(most)).all())
    tx.execute(delete(held_deliveries).where(among(held_deliveries.c.id, taken)))
    _change(tx, trigger_id, held=webhooks.c.held - len(taken))
    return list(taken.values())


def newest_delivery(tx: Transaction, trigger_id: int) -> str | None:
    held = select(held_deliveries.c.event).where(held_deliveries.c.trigger_id == trigger_id)
    past = select(runs.c.event).where(runs.c.trigger_id == trigger_id, runs.c.event.is_not(None))
    return (
        tx.execute(held.order_by(held_deliveries.c.id.desc()).limit(1)).scalar()
        or tx.execute(past.order_by(runs.c.due_at.desc(), runs.c.id.desc()).limit(1)).scalar()
    )


def _change(tx: Transaction, trigger_id: int, **values: object) -> None:
    tx.execute(update(webhooks).where(webhooks.c.trigger_id == trigger_id).values(values))
