"""Who belongs to a workspace and in which role, and who administers the installation."""

from typing import Literal

from tickwork.model.errors import ConflictError, NotFoundError
from tickwork.model.roles import Role
from tickwork.operations.accounts.credentials import plain_email
from tickwork.operations.caller import Caller
from tickwork.operations.views import Moment, View, moment
from tickwork.store.accounts.links import Purpose, delete_links, invitations_to
from tickwork.store.accounts.tokens import delete_tokens_outside
from tickwork.store.accounts.users import (
    User,
    count_administrators,
    delete_member,
    delete_user_if_unused,
    lock_accounts,
    member_by_email,
    members_of,
    roles_of,
    save_member,
    save_user,
    users_by_email,
)
from tickwork.store.transaction import Transaction


class MemberView(View):
    email: str
    role: Role
    state: Literal["active", "invited"]
    is_administrator: bool
    invited_until: Moment | None = None


class CallerView(View):
    who: str
    workspace: str
    role: Role
    is_administrator: bool
    host_access: bool


def describe_caller(caller: Caller) -> CallerView:
    return CallerView(
        who=caller.who,
        workspace=caller.workspace.name,
        role=caller.role,
        is_administrator=caller.is_administrator,
        host_access=caller.may_reach_host,
    )


def list_members(caller: Caller) -> list[MemberView]:
    """With those whose invitation is still open."""
    caller.require(Role.VIEWER)
    with caller.database.read() as tx:
        found = {user.email: _view(user, role) for user, role in members_of(tx, caller.workspace.id)}
        for link in invitations_to(tx, caller.workspace.id):
            if link.role and link.email and link.email not in found:
                found[link.email] = MemberView(
                    email=link.email,
                    role=Role(link.role),
                    state="invited",
                    is_administrator=link.makes_administrator,
                    invited_until=moment(link.expires_at),
                )
    return sorted(found.values(), key=lambda member: member.email)


def change_member(
    caller: Caller, email: str, role: Role | None = None, *, administrator: bool | None = None
) -> MemberView:
    """None leaves that part as it is."""
    caller.require(Role.ADMIN)
    if administrator is not None:
        caller.require_administrator()
    email = plain_email(email)

    def change(tx: Transaction) -> MemberView:
        if (user := _find(tx, caller, email)) is None:
            raise ConflictError(f"{email} has not accepted the invitation yet: invite them again with that role")
        present = roles_of(tx, user.id)[caller.workspace.id]
        if administrator is not None and administrator != user.is_administrator:
            user = _set_administrator(tx, caller, user, administrator)
        wanted = Role.ADMIN if administrator else Role(role or present)
        if wanted != present:
            if present == Role.ADMIN:
                _step_down(tx, caller, user)
            save_member(tx, caller.workspace.id, user.id, wanted)
            caller.audit(tx, "member.role", user.email, f"{present} to {wanted}")
        return _view(user, wanted)

    return caller.database.transact(change)


def remove_member(caller: Caller, email: str) -> None:
    """Also withdraws an invitation. Their tokens here end, and so does an account that has no other workspace."""
    caller.require(Role.ADMIN)
    email = plain_email(email)

    def remove(tx: Transaction) -> None:
        if user := _find(tx, caller, email):
            if roles_of(tx, user.id)[caller.workspace.id] == Role.ADMIN:
                _step_down(tx, caller, user)
            delete_member(tx, caller.workspace.id, user.id)
            if not user.is_administrator:
                delete_tokens_outside(tx, user.id, list(roles_of(tx, user.id)))
            delete_user_if_unused(tx, user.id)
        delete_links(tx, purpose=Purpose.INVITATION.value, email=email, workspace_id=caller.workspace.id)
        if not users_by_email(tx, email):
            delete_links(tx, purpose=Purpose.RESET.value, email=email)
        caller.audit(tx, "member.remove", email)

    caller.database.transact(remove)


def _find(tx: Transaction, caller: Caller, email: str) -> User | None:
    """None for one who is only invited."""
    lock_accounts(tx)
    user = member_by_email(tx, caller.workspace.id, email)
    if user is None and not any(link.email == email for link in invitations_to(tx, caller.workspace.id)):
        raise NotFoundError(f'workspace {caller.workspace.name} has no member "{email[:254]}"')
    return user


def _step_down(tx: Transaction, caller: Caller, user: User) -> None:
    if not any(role == Role.ADMIN and other.id != user.id for other, role in members_of(tx, caller.workspace.id)):
        raise ConflictError(f"{user.email} is the last admin of workspace {caller.workspace.name}: add another first")
    if user.is_administrator:
        raise ConflictError(
            f"{user.email} administers the installation, and so is an admin of every workspace: end that first"
        )
    delete_links(tx, maker_id=user.id, workspace_id=caller.workspace.id)


def _set_administrator(tx: Transaction, caller: Caller, user: User, administrator: bool) -> User:
    if administrator and not user.confirmed:
        raise ConflictError(
            f"the account of {user.email} came from a workspace admin's link, which anyone may have used: "
            "invite them as an administrator instead"
        )
    if not administrator and count_administrators(tx) == 1:
        raise ConflictError(f"{user.email} is the last administrator of the installation: add another first")
    save_user(tx, user := user._replace(is_administrator=administrator))
    if not administrator:
        delete_links(tx, maker_id=user.id)
        delete_tokens_outside(tx, user.id, list(roles_of(tx, user.id)))
    caller.audit(tx, "administrator.add" if administrator else "administrator.remove", user.email)
    return user


def _view(user: User, role: Role) -> MemberView:
    return MemberView(email=user.email, role=role, state="active", is_administrator=user.is_administrator)
