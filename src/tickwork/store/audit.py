"""The audit log: who changed what, written in the transaction that changed it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import insert, select

from tickwork.model.values import storable
from tickwork.store.tables.workspaces import audit_log
from tickwork.store.transaction import Transaction


class Change(NamedTuple):
    action: str
    """Such as `workflow.pause`."""
    target: str
    detail: str | None = None


class AuditEntry(NamedTuple):
    id: int
    at: int
    who: str
    action: str
    target: str
    detail: str | None


_newest_first = select(*(audit_log.c[name] for name in AuditEntry._fields)).order_by(audit_log.c.id.desc())


def record_changes(tx: Transaction, workspace_id: int, who: str, changes: Sequence[Change]) -> None:
    if changes:
        rows = [
            {"action": action, "target": storable(target), "detail": detail and storable(detail)}
            for action, target, detail in changes
        ]
        tx.execute(insert(audit_log).values(workspace_id=workspace_id, at=tx.now, who=who), rows)


def read_audit_log(tx: Transaction, workspace_id: int, before: int | None, limit: int) -> list[AuditEntry]:
    """Newest first, starting below the id `before`."""
    query = _newest_first.where(audit_log.c.workspace_id == workspace_id)
    if before is not None:
        query = query.where(audit_log.c.id < before)
    return list(map(AuditEntry._make, tx.execute(query.limit(limit))))


def last_change(
    tx: Transaction, workspace_id: int, target: str, actions: Collection[str], until: int
) -> AuditEntry | None:
    query = _newest_first.where(
        audit_log.c.workspace_id == workspace_id,
        audit_log.c.target == target,
        audit_log.c.action.in_(actions),
        audit_log.c.at <= until,
    )
    row = tx.execute(query.limit(1)).first()
    return None if row is None else AuditEntry._make(row)
