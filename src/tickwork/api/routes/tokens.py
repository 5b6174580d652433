"""API tokens."""

from pydantic import Field

from tickwork.api.bodies import RequestBody
from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routes.accounts import SessionIfAny
from tickwork.api.routing import new_router
from tickwork.model.durations import Duration
from tickwork.model.roles import Role
from tickwork.operations import accounts
from tickwork.operations.views import Page

router = new_router("tokens")


class TokenRequest(RequestBody):
    name: str = Field(min_length=1)
    role: Role = Role.VIEWER
    administrator: bool = False
    """Of the whole installation. It goes with the admin role."""
    expires_in: Duration | None = None


@router.get("/tokens")
def list_tokens(caller: CurrentCaller) -> Page[accounts.TokenView]:
    """On one page: the workspace's for an admin, and their own for any other person who has signed in."""
    return Page(items=accounts.list_tokens(caller))


@router.post("/tokens", status_code=201)
def create_token(caller: CurrentCaller, body: TokenRequest) -> accounts.NewToken:
    """The reply is the only place where the token is ever shown."""
    return accounts.create_token(
        caller, body.name, body.role, administrator=body.administrator, expires_in=body.expires_in
    )


@router.post("/workspaces/{name}/tokens", status_code=201)
def create_token_in_workspace(
    caller: CurrentCaller, session: SessionIfAny, name: str, body: TokenRequest
) -> accounts.NewToken:
    """The way into another workspace, for a member who has signed in or for an administrator."""
    if session:
        return create_token(accounts.session_caller(caller.installation, session, name), body)
    return create_token(accounts.in_workspace(caller, name), body)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(caller: CurrentCaller, token_id: int) -> None:
    accounts.revoke_token(caller, token_id)
