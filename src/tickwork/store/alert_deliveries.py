"""Alerts on their way out. A sender leases deliveries, sends with no transaction open, and then says how it went."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, bindparam, select, update

from tickwork.store.alert_records import AlertKind, Channel, Delivery, DeliveryState
from tickwork.store.alerts import DELIVERY
from tickwork.store.queue import NOW, fit_reason
from tickwork.store.sql import Prepared, among
from tickwork.store.tables.alerts import alerts, deliveries
from tickwork.store.transaction import Transaction

# A backlog of more than this for one recipient goes out in bundles.
MAX_SEPARATE_MESSAGES = 20
MAX_BUNDLE = 200

_ANY_DUE = Prepared(
    select(deliveries.c.id).where(deliveries.c.channel == bindparam("channel"), deliveries.c.next_at <= NOW).limit(1)
)


def has_due_deliveries(tx: Transaction, channel: Channel) -> bool:
    return bool(tx.rows(_ANY_DUE, channel=channel.value, now=tx.now))


def _due(tx: Transaction, channel: str) -> ColumnElement[bool]:
    # Under one lock, two senders never both find a delivery due.
    tx.lock("deliveries")
    return (deliveries.c.channel == str(channel)) & (deliveries.c.next_at <= tx.now)


def lease_deliveries(tx: Transaction, channel: Channel, until: int) -> list[Delivery]:
    """Those of the next message: the oldest that is due, and with it its recipient's backlog, if there is one."""
    # Adding zero keeps the planner from walking the sent ones in the order of their ids.
    due = (
        select(deliveries.c.id, deliveries.c.recipient, deliveries.c.trusted, alerts.c.workspace_id, alerts.c.kind)
        .join_from(deliveries, alerts)
        .where(_due(tx, channel))
        .order_by(deliveries.c.id + 0)
    )
    if (first := tx.execute(due.limit(1)).first()) is None:
        return []
    ids = [first.id]
    if first.kind != AlertKind.OUTPUT:
        alike = due.where(deliveries.c.recipient == first.recipient, deliveries.c.trusted == first.trusted)
        alike = alike.where(alerts.c.workspace_id + 0 == first.workspace_id, alerts.c.kind != AlertKind.OUTPUT.value)
        if len(backlog := tx.execute(alike.limit(MAX_BUNDLE)).scalars().all()) > MAX_SEPARATE_MESSAGES:
            ids = list(backlog)
    statement = update(deliveries).where(among(deliveries.c.id, ids))
    leased = tx.execute(statement.values(next_at=until, tries=deliveries.c.tries + 1).returning(*DELIVERY))
    return sorted(map(Delivery._make, leased))


def mark_sent(tx: Transaction, sent: Sequence[Delivery]) -> None:
    """Even after the lease has passed to another sender: it is the truth."""
    statement = update(deliveries).where(among(deliveries.c.id, [each.id for each in sent]))
    tx.execute(statement.values(state=DeliveryState.SENT.value, next_at=None, sent_at=tx.now, error=None))


def mark_tried(tx: Transaction, leased: Sequence[Delivery], error: str, again_at: int | None) -> None:
    """Without `again_at`, they have failed for good."""
    tx.lock("deliveries")
    # The lease's end is the claim token.
    ours = among(deliveries.c.id, [each.id for each in leased]) & (deliveries.c.next_at == leased[0].next_at)
    state = DeliveryState.FAILED if again_at is None else DeliveryState.WAITING
    tx.execute(update(deliveries).where(ours).values(state=state.value, next_at=again_at, error=fit_reason(error)))


def postpone_due(
    tx: Transaction, channel: Channel, error: str, until: int, recipient: tuple[int, str] | None = None
) -> None:
    """Those that would meet the same error wait too, and keep their order. A recipient comes with its workspace."""
    statement = update(deliveries).where(_due(tx, channel))
    if recipient is not None:
        workspace_id = select(alerts.c.workspace_id).where(alerts.c.id == deliveries.c.alert_id).scalar_subquery()
        statement = statement.where(workspace_id == recipient[0], deliveries.c.recipient == recipient[1])
    tx.execute(statement.values(next_at=until, error=fit_reason(error), tries=deliveries.c.tries + 1))


def abandon_untried(tx: Transaction, channel: Channel, raised_by: int, reason: str) -> None:
    untried = update(deliveries).where(_due(tx, channel), deliveries.c.tries == 0, deliveries.c.next_at <= raised_by)
    tx.execute(untried.values(state=DeliveryState.UNSENT.value, next_at=None, error=reason))
