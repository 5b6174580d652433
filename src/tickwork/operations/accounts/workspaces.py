"""Making workspaces, and letting one reach into the host."""

import re
from dataclasses import replace

from tickwork.model.errors import ConflictError, InvalidInputError
from tickwork.operations.caller import Caller, find_workspace
from tickwork.operations.task_table_built_in import store_built_in
from tickwork.operations.views import View
from tickwork.store.accounts.users import lock_accounts, roles_of
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import (
    Workspace,
    add_workspace,
    all_workspaces,
    switch_host_access,
    workspace_by_id,
    workspace_named,
)


class WorkspaceView(View):
    name: str
    host_access: bool
    plan: str | None


def create_workspace(caller: Caller, name: str, *, host_access: bool = False) -> WorkspaceView:
    caller.require_administrator()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
        raise InvalidInputError('a workspace\'s name is 1-40 lower-case ASCII letters, digits, "-" and "_"', "name")

    def create(tx: Transaction) -> WorkspaceView:
        lock_accounts(tx)
        if workspace_named(tx, name):
            raise ConflictError(f'there is a workspace "{name}" already')
        inside = replace(caller, workspace=workspace_by_id(tx, add_workspace(tx, name)))
        store_built_in(tx)
        inside.audit(tx, "workspace.create", name)
        return _set_host_access(tx, inside, host_access)

    return caller.database.transact(create)


def list_workspaces(caller: Caller) -> list[WorkspaceView]:
    """All of them for an administrator, a person's own for them, and its one for a token."""
    with caller.database.read() as tx:
        own = roles_of(tx, caller.user_id) if caller.user_id and not caller.token_id else [caller.workspace.id]
        return [_view(each) for each in all_workspaces(tx) if caller.is_administrator or each.id in own]


def set_host_access(caller: Caller, name: str, allowed: bool) -> WorkspaceView:
    """What editors save under it is trusted only while it is on."""
    inside = in_workspace(caller, name)
    return caller.database.transact(lambda tx: _set_host_access(tx, inside, allowed))


def in_workspace(caller: Caller, name: str) -> Caller:
    """The same administrator, in another workspace."""
    caller.require_administrator()
    with caller.database.read() as tx:
        return replace(caller, workspace=find_workspace(tx, name))


def _set_host_access(tx: Transaction, caller: Caller, allowed: bool) -> WorkspaceView:
    if switch_host_access(tx, caller.workspace.id, allowed):
        caller.audit(tx, "workspace.host_access", caller.workspace.name, "allowed" if allowed else "withdrawn")
    return _view(workspace_by_id(tx, caller.workspace.id))


def _view(workspace: Workspace) -> WorkspaceView:
    return WorkspaceView(name=workspace.name, host_access=workspace.host_access, plan=workspace.plan)
