"""The audit log: who changed what, written in the transaction that changed it."""

from collections.abc import Sequence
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


def record_changes(tx: Transaction, workspace_id: int, who: str, changes: Sequence[Change]) -> None:
    if changes:
        rows = [
            {"action": action, "target": storable(target), "detail": detail and storable(detail)}
            for action, target, detail in changes
        ]
        tx.execute(insert(audit_log).values(workspace_id=workspace_id, at=tx.now, who=who), rows)


def read_audit_log(tx: Transaction, workspace_id: int, before: int | None, limit: int) -> list[AuditEntry]:
    """Newest first, starting below the id `before`."""
    query = select(*(audit_log.c[name] for name in AuditEntry._fields)).where(audit_log.c.workspace_id == workspace_id)
    if before is not None:
        query = query.where(audit_log.c.id < before)
    return list(map(AuditEntry._make, tx.execute(query.order_by(audit_log.c.id.desc()).limit(limit))))
