"""Signing in, one-time links, and one's own account."""

from typing import Annotated

from fastapi import Depends, Request
from pydantic import Field

from tickwork.api.bodies import RequestBody, Secret, body_limit
from tickwork.api.dependencies import CurrentCaller, CurrentInstallation
from tickwork.api.routing import new_router
from tickwork.model.errors import ForbiddenError
from tickwork.operations import accounts
from tickwork.operations.views import Language, View

router = new_router("accounts")

# Anyone may send these bodies.
_OPEN_BODY_BYTES = 32 * 1024


async def _client_address(request: Request) -> str:
    return request.client.host if request.client else ""


async def _session(request: Request, caller: CurrentCaller) -> str | None:
    return None if caller.token_id else request.headers["authorization"].split()[-1]


async def _required_session(session: Annotated[str | None, Depends(_session)]) -> str:
    if session is None:
        raise ForbiddenError("this takes a person's session, not an API token: sign in")
    return session


ClientAddress = Annotated[str, Depends(_client_address)]
SessionIfAny = Annotated[str | None, Depends(_session)]
Session = Annotated[str, Depends(_required_session)]


class SignIn(RequestBody):
    email: str
    password: Secret


class LinkLookUp(RequestBody):
    token: Secret
    """The last part of the link."""


class LinkRedemption(LinkLookUp):
    password: Secret
    """The account's own, or a new one unless the look-up says `has_account`."""
    email: str | None = None
    """For the set-up link."""
    language: Language | None = None


class UserSettings(RequestBody):
    """What is left out stays, and an empty text returns to the default."""

    language: str | None = Field(default=None, examples=["ja"])
    timezone: str | None = Field(default=None, examples=["Asia/Tokyo"])


class PasswordChange(RequestBody):
    current_password: Secret
    new_password: Secret


class NewSession(View):
    token: str
    """Send it like an API token. It acts in the first of the user's workspaces."""
    user: accounts.UserView


@router.post("/session", status_code=201)
@body_limit(_OPEN_BODY_BYTES)
def sign_in(installation: CurrentInstallation, client: ClientAddress, body: SignIn) -> NewSession:
    """Too many wrong passwords answer 429, with `Retry-After`."""
    session = accounts.sign_in(installation, body.email, body.password, client)
    return NewSession(token=session, user=accounts.session_user(installation, session))


@router.delete("/session", status_code=204)
def sign_out(installation: CurrentInstallation, session: Session) -> None:
    accounts.sign_out(installation, session)


@router.post("/links/look-up")
@body_limit(_OPEN_BODY_BYTES)
def look_up_link(installation: CurrentInstallation, body: LinkLookUp) -> accounts.LinkView:
    """What a one-time link is for. This does not use it up."""
    return accounts.look_up_link(installation, body.token)


@router.post("/links/redeem", status_code=201)
@body_limit(_OPEN_BODY_BYTES)
def redeem_link(installation: CurrentInstallation, client: ClientAddress, body: LinkRedemption) -> NewSession:
    """Use a set-up, invitation or reset link, and sign in."""
    session = accounts.redeem_link(
        installation, body.token, body.password, client, email=body.email, language=body.language
    )
    return NewSession(token=session, user=accounts.session_user(installation, session))


@router.get("/me")
def describe_caller(caller: CurrentCaller) -> accounts.CallerView:
    """Whom this token or session stands for."""
    return accounts.describe_caller(caller)


@router.get("/me/settings")
def get_user_settings(installation: CurrentInstallation, session: Session) -> accounts.UserView:
    return accounts.session_user(installation, session)


@router.patch("/me/settings")
def save_user_settings(installation: CurrentInstallation, session: Session, body: UserSettings) -> accounts.UserView:
    return accounts.save_user_settings(installation, session, language=body.language, timezone=body.timezone)


@router.put("/me/password", status_code=204)
def change_password(
    installation: CurrentInstallation, session: Session, client: ClientAddress, body: PasswordChange
) -> None:
    """Ends the person's other sessions."""
    accounts.change_password(installation, session, body.current_password, body.new_password, client)
