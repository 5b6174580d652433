"""Signing in and out, and what a signed-in person may change about their own account."""

from typing import get_args

from tickwork.model.errors import InvalidInputError, NotFoundError, UnauthenticatedError
from tickwork.model.roles import Role
from tickwork.model.values import storable
from tickwork.operations.accounts.credentials import digest, hash_password, new_secret, plain_email
from tickwork.operations.accounts.throttle import check_password, trust_client
from tickwork.operations.caller import Caller
from tickwork.operations.installation import Installation
from tickwork.operations.views import Language, View
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.zones import zone
from tickwork.store.accounts.links import Purpose, delete_links
from tickwork.store.accounts.sessions import add_session, delete_session, delete_sessions_of, user_by_session
from tickwork.store.accounts.users import User, lock_accounts, roles_of, save_user, user_by_id, users_by_email
from tickwork.store.audit import Change, record_changes
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import Workspace, all_workspaces

SESSION_PREFIX = "tws_"
SESSION_SECONDS = 14 * 86_400


class Membership(View):
    workspace: str
    role: Role


class UserView(View):
    email: str
    language: str | None
    timezone: str | None
    is_administrator: bool
    workspaces: list[Membership]
    """Their own first. An administrator is also an admin of all the others."""


def sign_in(installation: Installation, email: str, password: str, client_address: str) -> str:
    """Returns the session's secret. An unknown address gets the answer of a wrong password, after the same work."""
    email, database = plain_email(email), installation.database
    with database.read() as tx:
        users = users_by_email(tx, email)
    wrong = UnauthenticatedError("the address or the password is wrong")
    if (user := check_password(database, email, client_address, password, users)) is None:
        raise wrong

    def admit(tx: Transaction) -> str:
        lock_accounts(tx)
        if (current := user_by_id(tx, user.id)) is None or current.password_hash != user.password_hash:
            raise wrong
        return start_session(tx, current, client_address)

    return database.transact(admit)


def sign_out(installation: Installation, session: str) -> None:
    installation.database.transact(lambda tx: delete_session(tx, digest(session)))


def session_user(installation: Installation, session: str) -> UserView:
    with installation.database.read() as tx:
        return _view(tx, _signed_in(tx, session))


def session_caller(installation: Installation, session: str, workspace: str | None = None) -> Caller:
    """Without a name, in the person's first workspace. One that is not theirs is not found."""
    with installation.database.read() as tx:
        user = _signed_in(tx, session)
        for each, role in _workspaces_of(tx, user):
            if workspace in (None, each.name):
                return Caller(installation, each, user.email, role, user.is_administrator, user.id)
    named = f' "{storable(workspace[:100])}"' if workspace else ""
    raise NotFoundError(f"there is no workspace{named} that you are a member of")


def save_user_settings(
    installation: Installation, session: str, *, language: str | None = None, timezone: str | None = None
) -> UserView:
    """None leaves a setting as it is, and an empty text returns it to the default."""
    given = {
        "language": language and checked_language(language),
        "timezone": timezone and _checked_zone(timezone),
    }

    def save(tx: Transaction) -> UserView:
        lock_accounts(tx)
        user = _signed_in(tx, session)
        user = user._replace(
            language=user.language if language is None else given["language"] or None,
            timezone=user.timezone if timezone is None else given["timezone"] or None,
        )
        save_user(tx, user)
        return _view(tx, user)

    return installation.database.transact(save)


def change_password(
    installation: Installation, session: str, current_password: str, new_password: str, client_address: str
) -> None:
    """Ends the person's other sessions."""
    database = installation.database
    with database.read() as tx:
        user = _signed_in(tx, session)
    new_hash = hash_password(new_password, "new_password")
    if not check_password(database, user.email, client_address, current_password, [user]):
        raise InvalidInputError("the current password is wrong", "current_password")

    def change(tx: Transaction) -> None:
        lock_accounts(tx)
        set_password(tx, _signed_in(tx, session), new_hash, kept_session=session)
        trust_client(tx, user, client_address)

    database.transact(change)


def start_session(tx: Transaction, user: User, client_address: str) -> str:
    session = new_secret(SESSION_PREFIX)
    add_session(tx, digest(session), user.id, tx.now + SESSION_SECONDS * 1000)
    trust_client(tx, user, client_address)
    return session


def set_password(tx: Transaction, user: User, password_hash: str, kept_session: str = "") -> User:
    save_user(tx, user := user._replace(password_hash=password_hash))
    delete_sessions_of(tx, user.id, but=digest(kept_session))
    # Whoever holds an unconfirmed account must not be able to fend off the link that takes it from them.
    if user.confirmed:
        delete_links(tx, email=user.email, purpose=Purpose.RESET.value)
    for workspace_id in roles_of(tx, user.id):
        record_changes(tx, workspace_id, user.email, [Change("user.password", user.email)])
    return user


def checked_language(language: str) -> str:
    if language not in get_args(Language):
        raise InvalidInputError(f"the language must be one of {', '.join(get_args(Language))}", "language")
    return language


def _checked_zone(name: str) -> str:
    try:
        return zone(storable(name[:100])).key
    except ScheduleError as error:
        raise InvalidInputError(str(error), "timezone") from None


def _signed_in(tx: Transaction, session: str) -> User:
    if (user := user_by_session(tx, digest(session))) is None:
        raise UnauthenticatedError("the session has ended: sign in again")
    return user


def _workspaces_of(tx: Transaction, user: User) -> list[tuple[Workspace, Role]]:
    roles = roles_of(tx, user.id)
    ordered = sorted(all_workspaces(tx), key=lambda each: (each.id not in roles, each.id))
    if user.is_administrator:
        return [(each, Role.ADMIN) for each in ordered]
    return [(each, roles[each.id]) for each in ordered if each.id in roles]


def _view(tx: Transaction, user: User) -> UserView:
    return UserView(
        email=user.email,
        language=user.language,
        timezone=user.timezone,
        is_administrator=user.is_administrator,
        workspaces=[Membership(workspace=each.name, role=role) for each, role in _workspaces_of(tx, user)],
    )
