"""Who is asking, and in which workspace. Every operation takes one first, and checks it."""

import getpass
import os
from dataclasses import dataclass

from tickwork.model.errors import ForbiddenError, NotFoundError
from tickwork.model.roles import Role
from tickwork.model.spelling import suggestion
from tickwork.model.values import storable
from tickwork.operations.installation import Installation
from tickwork.store.audit import Change, record_changes
from tickwork.store.database import Database
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import DEFAULT_WORKSPACE, Workspace, all_workspaces, workspace_named


@dataclass(frozen=True, slots=True)
class Caller:
    installation: Installation
    workspace: Workspace
    who: str
    """As the audit log and the history name them."""
    role: Role
    is_administrator: bool = False
    """Of the whole installation, and so of its hosts."""
    user_id: int | None = None
    """The person who signed in, or whose token it is."""
    token_id: int | None = None

    @property
    def database(self) -> Database:
        return self.installation.database

    @property
    def may_reach_host(self) -> bool:
        return self.is_administrator or self.workspace.host_access

    @property
    def trust_is_lent(self) -> bool:
        """Whether what they save is trusted only for as long as the workspace has host access."""
        return self.workspace.host_access and not self.is_administrator

    def require(self, role: Role) -> None:
        if not self.role.includes(role):
            raise ForbiddenError(f"this takes the {role} role in workspace {self.workspace.name}, not {self.role}")

    def require_administrator(self) -> None:
        if not self.is_administrator:
            raise ForbiddenError("this takes an administrator of the installation")

    def audit(self, tx: Transaction, action: str, target: str, detail: str | None = None) -> None:
        record_changes(tx, self.workspace.id, self.who, [Change(action, target, detail)])


def local_caller(installation: Installation, workspace: str = DEFAULT_WORKSPACE, who: str | None = None) -> Caller:
    """Whoever can open the database can do anything, so the command line and the Python API ask for no sign-in."""
    with installation.database.read() as tx:
        found = find_workspace(tx, workspace)
    return Caller(installation, found, who or _system_user(), Role.ADMIN, is_administrator=True)


def find_workspace(tx: Transaction, name: str) -> Workspace:
    """For administrators alone, since the error may name another workspace."""
    name = storable(name)[:100]
    if (found := workspace_named(tx, name)) is None:
        known = [each.name for each in all_workspaces(tx)]
        raise NotFoundError(f'there is no workspace "{name}"{suggestion(name, known)}')
    return found


def _system_user() -> str:
    try:
        return storable(getpass.getuser())
    except (KeyError, OSError):
        # A container may run as a user id that has no name.
        return f"user {os.getuid()}"
