"""API tokens. One that a member makes is theirs: it never outranks them, and it ends with their membership."""

from contextlib import suppress

from tickwork.model.durations import millis, parse_duration
from tickwork.model.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    StoreUnavailableError,
    UnauthenticatedError,
)
from tickwork.model.roles import Role
from tickwork.model.values import storable
from tickwork.operations.accounts.credentials import digest, new_secret
from tickwork.operations.accounts.sessions import SESSION_PREFIX, session_caller
from tickwork.operations.caller import Caller
from tickwork.operations.installation import Installation
from tickwork.operations.views import Moment, View, moment
from tickwork.store.accounts.tokens import (
    Token,
    add_token,
    delete_token_and_offspring,
    mark_token_used,
    token_by_digest,
    token_by_id,
    tokens_of,
)
from tickwork.store.accounts.users import lock_accounts
from tickwork.store.audit import Change, record_changes
from tickwork.store.transaction import Transaction

TOKEN_PREFIX = "tw_"
MAX_NAME_CHARACTERS = 100
MAX_TOKENS = 1000
_USE_NOTED_EVERY_MS = 3_600_000


class TokenView(View):
    id: int
    name: str
    role: Role
    """As it is now: no higher than its owner's."""
    is_administrator: bool
    owner: str | None
    created_by: str
    created_at: Moment
    expires_at: Moment | None
    used_at: Moment | None
    """To within an hour."""


class NewToken(TokenView):
    token: str
    """Shown this once."""


def authenticate(installation: Installation, token: str) -> Caller:
    """Also takes the secret of a session, which then acts in the person's first workspace."""
    if token.startswith(SESSION_PREFIX):
        return session_caller(installation, token)
    with installation.database.read() as tx:
        found, now = token_by_digest(tx, digest(token)), tx.now
    if found is None or (role := _role_now(found[0])) is None:
        raise UnauthenticatedError("the token is not known here, or was revoked")
    stored, workspace = found
    if stored.expires_at is not None and stored.expires_at <= now:
        raise UnauthenticatedError("the token has expired")
    if stored.used_at is None or now - stored.used_at >= _USE_NOTED_EVERY_MS:
        # With a full disk, people must still be able to look.
        with suppress(StoreUnavailableError):
            installation.database.transact(lambda tx: mark_token_used(tx, stored.id))
    who = f"{stored.owner} (token {stored.name})" if stored.owner else f"token {stored.name}"
    return Caller(installation, workspace, who, role, _is_administrator_now(stored), stored.user_id, stored.id)


def create_token(
    caller: Caller, name: str, role: Role, *, administrator: bool = False, expires_in: float | str | None = None
) -> NewToken:
    """`expires_in` is a duration. A token that a token makes expires no later than that one."""
    _require_manager(caller)
    caller.require(role := Role(role))
    if administrator:
        caller.require_administrator()
        if role != Role.ADMIN:
            raise InvalidInputError("an administrator's token takes the admin role", "role")
    if not (0 < len(name := name.strip()) <= MAX_NAME_CHARACTERS and name.replace("\u3000", " ").isprintable()):
        raise InvalidInputError(f"a token's name is one line of 1 to {MAX_NAME_CHARACTERS} characters", "name")
    lifetime, secret = _lifetime(expires_in), new_secret(TOKEN_PREFIX)

    def create(tx: Transaction) -> Token:
        lock_accounts(tx)
        if len(tokens_of(tx, caller.workspace.id)) >= MAX_TOKENS:
            raise ConflictError(f"a workspace has at most {MAX_TOKENS:,} tokens: revoke some")
        ends = [None if lifetime is None else tx.now + lifetime, caller_expiry(tx, caller)]
        token = add_token(
            tx,
            caller.workspace.id,
            digest=digest(secret),
            name=name,
            role=role,
            is_administrator=administrator,
            user_id=caller.user_id,
            created_by=caller.who,
            expires_at=min((end for end in ends if end is not None), default=None),
            maker_token_id=caller.token_id,
        )
        caller.audit(tx, "token.create", name, f"number {token.id}, {'administrator' if administrator else role}")
        return token

    return NewToken(**dict(_view(caller.database.transact(create))), token=secret)


def list_tokens(caller: Caller) -> list[TokenView]:
    """An admin sees all of the workspace's, and other members their own."""
    _require_manager(caller)
    with caller.database.read() as tx:
        return [_view(token) for token in _visible(tx, caller)]


def revoke_token(caller: Caller, which: int | str) -> TokenView:
    """By its number, or by a name that only one has. The tokens and links that it made end with it."""
    _require_manager(caller)
    wanted = storable(str(which))[: MAX_NAME_CHARACTERS + 1]

    def revoke(tx: Transaction) -> Token:
        lock_accounts(tx)
        visible = _visible(tx, caller)
        found = [each for each in visible if str(each.id) == wanted] or [each for each in visible if each.name == which]
        if not found:
            raise NotFoundError(f'there is no token "{wanted}"')
        if len(found) > 1:
            numbers = ", ".join(str(each.id) for each in found)
            raise ConflictError(f'several tokens are named "{wanted}": give one of the numbers {numbers}')
        for each in delete_token_and_offspring(tx, found[0].id):
            why = "" if each.id == found[0].id else f", which came from number {found[0].id}"
            revoked = Change("token.revoke", each.name, f"number {each.id}{why}")
            record_changes(tx, each.workspace_id, caller.who, [revoked])
        return found[0]

    return _view(caller.database.transact(revoke))


def caller_expiry(tx: Transaction, caller: Caller) -> int | None:
    """When the caller's token expires, and with it whatever it makes."""
    if caller.token_id is None:
        return None
    if (own := token_by_id(tx, caller.token_id)) is None:
        raise UnauthenticatedError("the token was revoked")
    return own.expires_at


def _require_manager(caller: Caller) -> None:
    """A leaked token of a lesser role must not be able to make its own successor."""
    if caller.token_id is not None or caller.user_id is None:
        caller.require(Role.ADMIN)


def _visible(tx: Transaction, caller: Caller) -> list[Token]:
    tokens = tokens_of(tx, caller.workspace.id)
    return tokens if caller.role == Role.ADMIN else [each for each in tokens if each.user_id == caller.user_id]


def _lifetime(expires_in: float | str | None) -> int | None:
    try:
        return None if expires_in is None else millis(parse_duration(expires_in))
    except ValueError as error:
        raise InvalidInputError(str(error), "expires_in") from None


def _role_now(token: Token) -> Role | None:
    role = Role(token.role)
    if token.user_id is None or token.owner_is_administrator:
        return role
    if token.owner_role is None:
        return None
    return role if Role(token.owner_role).includes(role) else Role(token.owner_role)


def _is_administrator_now(token: Token) -> bool:
    return bool(token.is_administrator and (token.user_id is None or token.owner_is_administrator))


def _view(token: Token) -> TokenView:
    return TokenView(
        id=token.id,
        name=token.name,
        role=_role_now(token) or Role.VIEWER,
        is_administrator=_is_administrator_now(token),
        owner=token.owner,
        created_by=token.created_by,
        created_at=moment(token.created_at),
        expires_at=moment(token.expires_at),
        used_at=moment(token.used_at),
    )
