"""Reading the audit log."""

from tickwork.model.roles import Role
from tickwork.operations.caller import Caller
from tickwork.operations.paging import numeric_cursor
from tickwork.operations.views import DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE, Moment, Page, View, moment
from tickwork.store.audit import read_audit_log


class AuditView(View):
    id: int
    at: Moment
    who: str
    action: str
    target: str
    detail: str | None


def list_audit_log(caller: Caller, cursor: str | None = None, limit: int = DEFAULT_PAGE_SIZE) -> Page[AuditView]:
    """Newest first."""
    caller.require(Role.ADMIN)
    limit = min(max(limit, 1), MAX_PAGE_SIZE)
    with caller.database.read() as tx:
        entries = read_audit_log(tx, caller.workspace.id, numeric_cursor(cursor), limit + 1)
    items = [AuditView(**entry._asdict() | {"at": moment(entry.at)}) for entry in entries[:limit]]
    return Page(items=items, next=str(items[-1].id) if len(entries) > limit else None)
