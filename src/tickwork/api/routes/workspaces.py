"""Workspaces."""

from tickwork.api.bodies import RequestBody
from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.operations import accounts
from tickwork.operations.views import Page

router = new_router("workspaces")


class WorkspaceRequest(RequestBody):
    name: str
    host_access: bool = False


class WorkspaceChange(RequestBody):
    host_access: bool
    """Whether its editors may run code, touch files and reach private addresses on the workers."""


@router.get("/workspaces")
def list_workspaces(caller: CurrentCaller) -> Page[accounts.WorkspaceView]:
    """Those that the caller can act in, on one page."""
    return Page(items=accounts.list_workspaces(caller))


@router.post("/workspaces", status_code=201)
def create_workspace(caller: CurrentCaller, body: WorkspaceRequest) -> accounts.WorkspaceView:
    return accounts.create_workspace(caller, body.name, host_access=body.host_access)


@router.patch("/workspaces/{name}")
def change_workspace(caller: CurrentCaller, name: str, body: WorkspaceChange) -> accounts.WorkspaceView:
    return accounts.set_host_access(caller, name, body.host_access)
