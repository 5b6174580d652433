"""Members and invitations."""

from tickwork.api.bodies import RequestBody
from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.model.roles import Role
from tickwork.operations import accounts
from tickwork.operations.views import Language, Page

router = new_router("members")


class Invitation(RequestBody):
    email: str
    role: Role = Role.VIEWER
    language: Language | None = None
    administrator: bool = False
    """Of the whole installation."""


class MemberChange(RequestBody):
    role: Role | None = None
    administrator: bool | None = None


@router.get("/members")
def list_members(caller: CurrentCaller) -> Page[accounts.MemberView]:
    """With those who are invited, on one page."""
    return Page(items=accounts.list_members(caller))


@router.post("/members", status_code=201)
def invite_member(caller: CurrentCaller, body: Invitation) -> accounts.NewLink:
    """Pass the link on to the person, who becomes a member by using it."""
    return accounts.invite(caller, body.email, body.role, language=body.language, administrator=body.administrator)


@router.patch("/members/{email:path}")
def change_member(caller: CurrentCaller, email: str, body: MemberChange) -> accounts.MemberView:
    return accounts.change_member(caller, email, body.role, administrator=body.administrator)


@router.delete("/members/{email:path}", status_code=204)
def remove_member(caller: CurrentCaller, email: str) -> None:
    """Also withdraws an invitation."""
    accounts.remove_member(caller, email)


@router.post("/users/{email:path}/reset", status_code=201)
def reset_password(caller: CurrentCaller, email: str) -> accounts.NewLink:
    """A link that sets a new password. For administrators of the installation."""
    return accounts.reset_link(caller, email)
