"""Using a one-time link.

Whoever makes a link sees it, and may use it. So a workspace admin's link proves nothing about the address, and tells
nothing of it: with the password of one of its accounts that account joins, and any other password makes a new one.
An installation administrator's link does confirm the address, and takes its accounts from whoever holds them.
"""

from dataclasses import dataclass

from tickwork.model.errors import ConflictError, InvalidInputError, NotFoundError
from tickwork.model.roles import Role
from tickwork.operations.accounts.credentials import checked_email, digest, hash_password, holder_of
from tickwork.operations.accounts.sessions import checked_language, set_password, start_session
from tickwork.operations.accounts.throttle import check_password
from tickwork.operations.installation import Installation
from tickwork.operations.views import Moment, View, moment
from tickwork.store.accounts.links import Link, Purpose, delete_links, link_by_digest
from tickwork.store.accounts.tokens import delete_tokens_outside
from tickwork.store.accounts.users import (
    User,
    absorb_namesakes,
    add_user,
    lock_accounts,
    save_member,
    save_user,
    users_by_email,
)
from tickwork.store.audit import Change, record_changes
from tickwork.store.database import Database
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import workspace_by_id


class LinkView(View):
    purpose: Purpose
    email: str | None
    """None for the set-up, where the person gives one."""
    workspace: str
    role: Role | None
    language: str | None
    has_account: bool
    """Whether the link takes only the account's present password. A workspace admin's takes that or a new one."""
    expires_at: Moment


@dataclass(frozen=True, slots=True)
class _Offer:
    link: Link
    email: str
    users: list[User]
    """The address's accounts, the confirmed one first."""

    @property
    def needs_present_password(self) -> bool:
        is_confirmed = any(user.confirmed for user in self.users)
        return self.link.purpose == Purpose.INVITATION and self.link.confirms and is_confirmed


def look_up_link(installation: Installation, token: str) -> LinkView:
    """Does not use it up, so a mail scanner that opens the page spoils nothing."""
    with installation.database.read() as tx:
        link = _find_link(tx, token)
        offer = _offer(tx, link, link.email or "")
        own_language = offer.users[0].language if offer.users and link.confirms else None
        return LinkView(
            purpose=Purpose(link.purpose),
            email=link.email,
            workspace=workspace_by_id(tx, link.workspace_id).name,
            role=Role(link.role) if link.role else None,
            language=own_language or link.language,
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
        link = _find_link(tx, token)
        offer = _offer(tx, link, link.email or checked_email(email or ""))
    # First, so that a password that is too short costs none of the address's attempts.
    new_hash = "" if offer.needs_present_password else hash_password(password)
    holder = _prove_account(database, offer, password, client_address)

    def redeem(tx: Transaction) -> str:
        lock_accounts(tx)
        if _offer(tx, _find_link(tx, token), offer.email) != offer:
            raise ConflictError("the account has just changed: open the link again")
        delete_links(tx, digest=digest(token))
        if holder:
            user = holder
        elif link.confirms and offer.users:
            user = _take_account(tx, offer.users[0], new_hash)
        else:
            user = add_user(tx, offer.email, new_hash, link.language)
        user = _grant(tx, user._replace(language=language or user.language), link)
        return start_session(tx, user, client_address)

    return database.transact(redeem)


def _find_link(tx: Transaction, token: str) -> Link:
    if (link := link_by_digest(tx, digest(token))) is None:
        raise NotFoundError("this link has been used, has expired or was withdrawn: ask for a new one")
    return link


def _offer(tx: Transaction, link: Link, email: str) -> _Offer:
    return _Offer(link, email, users_by_email(tx, email))


def _prove_account(database: Database, offer: _Offer, password: str, client_address: str) -> User | None:
    """The account that goes on as it is, since this is its password."""
    if offer.needs_present_password:
        if user := check_password(database, offer.email, client_address, password, offer.users[:1]):
            return user
        advice = "if you do not know it, ask an administrator of the installation to reset it"
        raise InvalidInputError(f"{offer.email} has an account, and this is not its password; {advice}", "password")
    if not offer.link.confirms:
        return check_password(database, offer.email, client_address, password, offer.users)
    return holder_of(password, offer.users) if offer.users and offer.link.purpose == Purpose.INVITATION else None


def _take_account(tx: Transaction, user: User, password_hash: str) -> User:
    # Whoever held it before may have been someone else, who has left themselves a way back in.
    delete_tokens_outside(tx, user.id, [])
    delete_links(tx, maker_id=user.id)
    return set_password(tx, user._replace(confirmed=True), password_hash)


def _grant(tx: Transaction, user: User, link: Link) -> User:
    user = user._replace(
        confirmed=user.confirmed or link.confirms, is_administrator=user.is_administrator or link.makes_administrator
    )
    save_user(tx, user)
    if link.confirms:
        absorb_namesakes(tx, user)
    if link.makes_administrator:
        delete_links(tx, purpose=Purpose.SETUP.value)
    if link.role:
        delete_links(tx, purpose=Purpose.INVITATION.value, email=user.email, workspace_id=link.workspace_id)
        save_member(tx, link.workspace_id, user.id, Role(link.role))
        joined = Change("member.join", user.email, "administrator" if link.makes_administrator else link.role)
        record_changes(tx, link.workspace_id, user.email, [joined])
    return user
