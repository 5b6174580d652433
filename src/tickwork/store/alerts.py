"""Writing, reading and pruning alerts."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, delete, exists, insert, select

from tickwork.store.alert_records import AlertKind, Delivery, DeliveryState, Facts, NewAlert, StoredAlert
from tickwork.store.sql import among
from tickwork.store.tables.alerts import alerts, deliveries, notice_keys
from tickwork.store.tables.workflows import workflows
from tickwork.store.tables.workspaces import workspaces
from tickwork.store.transaction import Transaction

PRUNED_AT_ONCE = 1000

DELIVERY = [deliveries.c[name] for name in Delivery._fields]
_stored = (
    select(alerts.c.id, alerts.c.workspace_id, workspaces.c.name, workflows.c.name, workflows.c.title)
    .add_columns(alerts.c.kind, alerts.c.created_at, alerts.c.facts)
    .join_from(alerts, workflows, workflows.c.id == alerts.c.workflow_id)
    .join(workspaces, workspaces.c.id == alerts.c.workspace_id)
)


def add_alerts(tx: Transaction, new: Sequence[NewAlert]) -> None:
    if not new:
        return
    rows = [
        {"workspace_id": workspace_id, "workflow_id": workflow_id, "kind": kind.value, "facts": facts.to_text()}
        for workspace_id, workflow_id, kind, facts, *_ in new
    ]
    statement = insert(alerts).values(created_at=tx.now).returning(alerts.c.id, sort_by_parameter_order=True)
    waiting = [
        {"alert_id": alert_id, "channel": channel.value, "recipient": name, "trusted": alert.trusted}
        for alert_id, alert in zip(tx.execute(statement, rows).scalars().all(), new, strict=True)
        for channel, name in alert.recipients
    ]
    if waiting:
        tx.execute(insert(deliveries).values(state=DeliveryState.WAITING.value, next_at=tx.now), waiting)


def take_notice_key(tx: Transaction, workflow_id: int, key: str) -> bool:
    """True the first time."""
    statement = tx.upsert(notice_keys).values(workflow_id=workflow_id, key=key).on_conflict_do_nothing()
    return tx.execute(statement.returning(notice_keys.c.key)).first() is not None


def alerts_by_id(tx: Transaction, alert_ids: Collection[int]) -> list[StoredAlert]:
    """Oldest first."""
    return list(map(_alert, tx.execute(_stored.where(among(alerts.c.id, alert_ids)).order_by(alerts.c.id))))


def list_alerts(
    tx: Transaction, workspace_id: int, workflow_id: int | None, before: int | None, limit: int
) -> list[StoredAlert]:
    """Newest first, starting below the id `before`. A workflow must be one of the workspace's."""
    which = alerts.c.workspace_id == workspace_id if workflow_id is None else alerts.c.workflow_id == workflow_id
    query = _stored.where(which) if before is None else _stored.where(which, alerts.c.id < before)
    return list(map(_alert, tx.execute(query.order_by(alerts.c.id.desc()).limit(limit))))


def _alert(row: Row[*tuple[Any, ...]]) -> StoredAlert:
    return StoredAlert._make([*row[:5], AlertKind(row.kind), row.created_at, Facts.from_text(row.facts)])


def deliveries_of(tx: Transaction, alert_ids: Collection[int]) -> list[Delivery]:
    query = select(*DELIVERY).where(among(deliveries.c.alert_id, alert_ids)).order_by(deliveries.c.id)
    return list(map(Delivery._make, tx.execute(query)))


def expired_alerts(tx: Transaction, before: int) -> list[int]:
    """Some of the old ones that have nowhere left to go."""
    on_its_way: ColumnElement[bool] = exists().where(
        deliveries.c.alert_id == alerts.c.id, deliveries.c.next_at.is_not(None)
    )
    query = select(alerts.c.id).where(alerts.c.created_at < before, ~on_its_way)
    return list(tx.execute(query.limit(PRUNED_AT_ONCE)).scalars())


def delete_alerts(tx: Transaction, alert_ids: Collection[int]) -> None:
    tx.execute(delete(alerts).where(among(alerts.c.id, alert_ids)))
