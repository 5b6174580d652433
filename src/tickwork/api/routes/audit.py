"""The audit log."""

from tickwork.api.dependencies import CurrentCaller, Cursor, Limit
from tickwork.api.routing import new_router
from tickwork.operations import audit
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Page

router = new_router("audit")


@router.get("/audit")
def list_audit_log(
    caller: CurrentCaller, cursor: Cursor = None, limit: Limit = DEFAULT_PAGE_SIZE
) -> Page[audit.AuditView]:
    """Who changed what, newest first."""
    return audit.list_audit_log(caller, cursor, limit)
