"""Workspaces."""

from typing import NamedTuple

from sqlalchemy import insert, select, update

from tickwork.store.tables.workspaces import workspaces
from tickwork.store.transaction import Transaction

DEFAULT_WORKSPACE = "default"


class Workspace(NamedTuple):
    id: int
    name: str
    plan: str | None
    app_trigger_cap: int | None
    host_access: bool


_stored = select(*(workspaces.c[name] for name in Workspace._fields))


def workspace_named(tx: Transaction, name: str) -> Workspace | None:
    row = tx.execute(_stored.where(workspaces.c.name == name)).first()
    return Workspace._make(row) if row else None


def workspace_by_id(tx: Transaction, workspace_id: int) -> Workspace:
    return Workspace._make(tx.execute(_stored.where(workspaces.c.id == workspace_id)).one())


def all_workspaces(tx: Transaction) -> list[Workspace]:
    return list(map(Workspace._make, tx.execute(_stored.order_by(workspaces.c.name))))


def add_workspace(tx: Transaction, name: str) -> int:
    statement = insert(workspaces).values(name=name, created_at=tx.now).returning(workspaces.c.id)
    workspace_id: int = tx.execute(statement).scalar_one()
    return workspace_id


def save_workspace(tx: Transaction, workspace: Workspace) -> None:
    tx.execute(update(workspaces).where(workspaces.c.id == workspace.id).values(workspace._asdict()))


def switch_host_access(tx: Transaction, workspace_id: int, allowed: bool) -> bool:
    """Whether that changed it."""
    statement = update(workspaces).where(workspaces.c.id == workspace_id, workspaces.c.host_access != allowed)
    return tx.execute(statement.values(host_access=allowed).returning(workspaces.c.id)).first() is not None
