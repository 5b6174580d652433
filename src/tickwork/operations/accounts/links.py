"""One-time links: the first administrator's, invitations, and password resets.

Whoever makes a link sees it, and may use it. So a workspace admin's link proves nothing about the address: it opens no
existing account without its password, and an account joins a workspace only through that workspace's own link.
An installation administrator's link does confirm the address, and takes an unconfirmed account from whoever holds it.
"""

from dataclasses import dataclass

from tickwork.model.errors import ConflictError, InvalidInputError, NotFoundError
from tickwork.model.roles import Role
from tickwork.operations.accounts.credentials import checked_email, digest, hash_password, new_secret, password_matches
from tickwork.operations.accounts.sessions import checked_language, set_password, start_session
from tickwork.operations.accounts.throttle import check_password
from tickwork.operations.caller import Caller, find_workspace
from tickwork.operations.installation import Installation
from tickwork.operations.views import Moment, View, moment
from tickwork.store.accounts.links import Link, Purpose, add_link, delete_links, link_by_digest
from tickwork.store.accounts.tokens import delete_tokens_outside
from tickwork.store.accounts.users import (
    User,
    count_administrators,
    ensure_user,
    lock_accounts,
    roles_of,
    save_member,
    save_user,
    user_by_email,
    user_by_id,
)
from tickwork.store.addresses import read_base_url
from tickwork.store.audit import Change, record_changes
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import DEFAULT_WORKSPACE, workspace_by_id

_DAY_MS = 86_400_000
_LIFETIMES = {Purpose.SETUP: _DAY_MS, Purpose.INVITATION: 7 * _DAY_MS, Purpose.RESET: _DAY_MS}


class NewLink(View):
    email: str
    link: str
    """Shown this once."""
    expires_at: Moment


class LinkView(View):
    purpose: Purpose
    email: str | None
    """None for the set-up, where the person gives one."""
    workspace: str
    role: Role | None
    language: str | None
    has_account: bool
    """Whether the link asks for the account's present password, rather than for a new one."""
    expires_at: Moment


def setup_link(installation: Installation) -> str | None:
    """A link that creates the first administrator, for as long as there is none."""

    def make(tx: Transaction) -> str | None:
        lock_accounts(tx)
        if count_administrators(tx):
            return None
        workspace = find_workspace(tx, DEFAULT_WORKSPACE)
        link = _link(tx, Purpose.SETUP, workspace.id)._replace(role=Role.ADMIN.value, makes_administrator=True)
        return _issue(tx, installation, link)

    return installation.database.transact(make)


def invite(
    caller: Caller, email: str, role: Role = Role.VIEWER, *, language: str | None = None, administrator: bool = False
) -> NewLink:
    """It replaces an earlier invitation of this address to this workspace."""
    caller.require(Role.ADMIN)
    if administrator:
        caller.require_administrator()
    email, language = checked_email(email), language and checked_language(language)
    role = Role.ADMIN if administrator else Role(role)

    def make(tx: Transaction) -> NewLink:
        lock_accounts(tx)
        user = ensure_user(tx, email)
        if caller.workspace.id in roles_of(tx, user.id) and (user.is_administrator or not administrator):
            raise ConflictError(f"{email} is a member already: change their role, or reset their password")
        if language and user.password_hash is None and (caller.is_administrator or user.language is None):
            save_user(tx, user._replace(language=language))
        delete_links(tx, purpose=Purpose.INVITATION.value, user_id=user.id, workspace_id=caller.workspace.id)
        caller.audit(tx, "member.invite", email, "administrator" if administrator else role.value)
        link = _link(tx, Purpose.INVITATION, caller.workspace.id)
        return _issue_for(tx, caller, user, link._replace(role=role.value, makes_administrator=administrator))

    return caller.database.transact(make)


def reset_link(caller: Caller, email: str) -> NewLink:
    """Not for a workspace's admins, since the account may open other workspaces too."""
    caller.require_administrator()
    email = checked_email(email)

    def make(tx: Transaction) -> NewLink:
        lock_accounts(tx)
        if (user := user_by_email(tx, email)) is None or user.password_hash is None:
            raise NotFoundError(f"{email} has no account: invite them instead")
        delete_links(tx, purpose=Purpose.RESET.value, user_id=user.id)
        caller.audit(tx, "user.reset", email)
        return _issue_for(tx, caller, user, _link(tx, Purpose.RESET, caller.workspace.id))

    return caller.database.transact(make)


def look_up_link(installation: Installation, token: str) -> LinkView:
    """Does not use it up, so a mail scanner that opens the page spoils nothing."""
    with installation.database.read() as tx:
        offer = _offer(tx, token)
        link, user = offer.link, offer.user
        return LinkView(
            purpose=Purpose(link.purpose),
            email=user.email if user else None,
            workspace=workspace_by_id(tx, link.workspace_id).name,
            role=Role(link.role) if link.role else None,
            language=user.language if user else None,
            has_account=offer.needs_present_password,
            expires_at=moment(link.expires_at),
        )


def redeem_link(
    installation: Installation,
    token: str,
    password: str,
    client_address: str = "",
    *,
    email: str | None = None,
    language: str | None = None,
) -> str:
    """Signs the person in, and returns the session's secret. Only the set-up takes an `email`."""
    database, language = installation.database, language and checked_language(language)
    with database.read() as tx:
        offer = _offer(tx, token)
    address = offer.user.email if offer.user else checked_email(email or "")
    old_hash, new_hash = offer.user.password_hash if offer.user else None, None
    if offer.needs_present_password:
        if not check_password(database, address, client_address, password, old_hash):
            advice = "if you do not know it, ask an administrator of the installation to reset it"
            raise InvalidInputError(f"{address} has an account, and this is not its password; {advice}", "password")
    elif not (old_hash and offer.link.purpose == Purpose.INVITATION and password_matches(password, old_hash)):
        new_hash = hash_password(password)

    def redeem(tx: Transaction) -> str:
        lock_accounts(tx)
        if _offer(tx, token) != offer:
            raise ConflictError("the account has just changed: open the link again")
        delete_links(tx, digest=digest(token))
        user = ensure_user(tx, address)
        if new_hash:
            user = _take_account(tx, user, new_hash)
        user = _grant(tx, user._replace(language=language or user.language), offer.link)
        return start_session(tx, user, client_address)

    return database.transact(redeem)


@dataclass(frozen=True, slots=True)
class _Offer:
    link: Link
    user: User | None

    @property
    def needs_present_password(self) -> bool:
        if self.link.purpose != Purpose.INVITATION or self.user is None or self.user.password_hash is None:
            return False
        return self.user.confirmed or not self.link.confirms


def _offer(tx: Transaction, token: str) -> _Offer:
    if (link := link_by_digest(tx, digest(token))) is None:
        raise NotFoundError("this link has been used, has expired or was withdrawn: ask for a new one")
    return _Offer(link, user_by_id(tx, link.user_id) if link.user_id else None)


def _take_account(tx: Transaction, user: User, password_hash: str) -> User:
    if not user.confirmed:
        # Whoever held it before may have been someone else.
        delete_tokens_outside(tx, user.id, [])
        delete_links(tx, maker_id=user.id)
    return set_password(tx, user, password_hash)


def _grant(tx: Transaction, user: User, link: Link) -> User:
    user = user._replace(
        confirmed=user.confirmed or link.confirms, is_administrator=user.is_administrator or link.makes_administrator
    )
    save_user(tx, user)
    if link.makes_administrator:
        delete_links(tx, purpose=Purpose.SETUP.value)
    if link.role:
        save_member(tx, link.workspace_id, user.id, Role(link.role))
        joined = Change("member.join", user.email, "administrator" if link.makes_administrator else link.role)
        record_changes(tx, link.workspace_id, user.email, [joined])
    return user


def _link(tx: Transaction, purpose: Purpose, workspace_id: int) -> Link:
    return Link(purpose.value, workspace_id, tx.now + _LIFETIMES[purpose], confirms=True)


def _issue_for(tx: Transaction, caller: Caller, user: User, link: Link) -> NewLink:
    link = link._replace(
        user_id=user.id, confirms=caller.is_administrator, maker_id=caller.user_id, maker_token_id=caller.token_id
    )
    return NewLink(email=user.email, link=_issue(tx, caller.installation, link), expires_at=moment(link.expires_at))


def _issue(tx: Transaction, installation: Installation, link: Link) -> str:
    token = new_secret()
    add_link(tx, digest(token), link)
    return f"{read_base_url(tx, installation.settings.url)}/welcome/{token}"
