"""Trust that is lent: what an editor saved under a workspace's host access is trusted only while that is on."""

from sqlalchemy import ColumnElement, case, select

from tickwork.store.tables.workflows import versions, workflows
from tickwork.store.tables.workspaces import workspaces


def has_host_access(workspace_id: ColumnElement[int]) -> ColumnElement[bool]:
    lender = workspaces.alias()
    return select(lender.c.host_access).where(lender.c.id == workspace_id).correlate_except(lender).scalar_subquery()


_owner = workflows.alias()
_workspace_id = select(_owner.c.workspace_id).where(_owner.c.id == versions.c.workflow_id).correlate_except(_owner)

VERSION_IS_TRUSTED = case(
    (versions.c.trust_is_lent, has_host_access(_workspace_id.scalar_subquery())), else_=versions.c.trusted
).label("trusted")
