"""Making one-time links: the first administrator's, invitations, and password resets."""

from tickwork.model.errors import ConflictError, NotFoundError
from tickwork.model.roles import Role
from tickwork.operations.accounts.credentials import checked_email, digest, new_secret
from tickwork.operations.accounts.sessions import checked_language
from tickwork.operations.accounts.tokens import caller_expiry
from tickwork.operations.caller import Caller, find_workspace
from tickwork.operations.installation import Installation
from tickwork.operations.views import Moment, View, moment
from tickwork.schedules.days import DAY_MS
from tickwork.store.accounts.links import Link, Purpose, add_link, delete_links
from tickwork.store.accounts.users import count_administrators, lock_accounts, member_by_email, users_by_email
from tickwork.store.addresses import read_base_url
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import DEFAULT_WORKSPACE

_LIFETIMES = {Purpose.SETUP: DAY_MS, Purpose.INVITATION: 7 * DAY_MS, Purpose.RESET: DAY_MS}


class NewLink(View):
    email: str
    link: str
    """Shown this once."""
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
        member = member_by_email(tx, caller.workspace.id, email)
        if member and (member.is_administrator or not administrator):
            raise ConflictError(f"{email} is a member already: change their role, or reset their password")
        delete_links(tx, purpose=Purpose.INVITATION.value, email=email, workspace_id=caller.workspace.id)
        caller.audit(tx, "member.invite", email, "administrator" if administrator else role.value)
        link = _link(tx, Purpose.INVITATION, caller.workspace.id)
        link = link._replace(role=role.value, makes_administrator=administrator, language=language or None)
        return _issue_for(tx, caller, email, link)

    return caller.database.transact(make)


def reset_link(caller: Caller, email: str) -> NewLink:
    """Not for a workspace's admins, since the account may open other workspaces too."""
    caller.require_administrator()
    email = checked_email(email)

    def make(tx: Transaction) -> NewLink:
        lock_accounts(tx)
        if not users_by_email(tx, email):
            raise NotFoundError(f"{email} has no account: invite them instead")
        delete_links(tx, purpose=Purpose.RESET.value, email=email)
        caller.audit(tx, "user.reset", email)
        return _issue_for(tx, caller, email, _link(tx, Purpose.RESET, caller.workspace.id))

    return caller.database.transact(make)


def _link(tx: Transaction, purpose: Purpose, workspace_id: int) -> Link:
    return Link(purpose.value, workspace_id, tx.now + _LIFETIMES[purpose], confirms=True)


def _issue_for(tx: Transaction, caller: Caller, email: str, link: Link) -> NewLink:
    link = link._replace(
        email=email,
        expires_at=min(link.expires_at, caller_expiry(tx, caller) or link.expires_at),
        confirms=caller.is_administrator,
        maker_id=caller.user_id,
        maker_token_id=caller.token_id,
    )
    return NewLink(email=email, link=_issue(tx, caller.installation, link), expires_at=moment(link.expires_at))


def _issue(tx: Transaction, installation: Installation, link: Link) -> str:
    token = new_secret()
    add_link(tx, digest(token), link)
    return f"{read_base_url(tx, installation.settings.url)}/welcome/{token}"
