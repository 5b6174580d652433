"""Connections as they rest, sealed, and the consents that are to become one."""

from typing import NamedTuple

from sqlalchemy import delete, insert, select, union

from tickwork.model.runs import Stage
from tickwork.store.host_access import VERSION_IS_TRUSTED
from tickwork.store.sql import at_stage
from tickwork.store.tables.runs import runs
from tickwork.store.tables.workflows import versions, workflows
from tickwork.store.tables.workspaces import connections, consents
from tickwork.store.transaction import Transaction


class SealedConnection(NamedTuple):
    workspace_id: int
    name: str
    url: str | None
    fields: str
    sealed: str
    updated_at: int
    updated_by: str


class Dependent(NamedTuple):
    workflow: str
    definition: str
    trusted: bool


_stored = select(*(connections.c[name] for name in SealedConnection._fields))


def connection_named(tx: Transaction, workspace_id: int, name: str) -> SealedConnection | None:
    row = tx.execute(_stored.filter_by(workspace_id=workspace_id, name=name)).first()
    return SealedConnection._make(row) if row else None


def all_connections(tx: Transaction, workspace_id: int) -> list[SealedConnection]:
    query = _stored.filter_by(workspace_id=workspace_id).order_by(connections.c.name)
    return list(map(SealedConnection._make, tx.execute(query)))


def put_connection(tx: Transaction, connection: SealedConnection) -> None:
    values = connection._asdict()
    statement = tx.upsert(connections).values(values)
    tx.execute(statement.on_conflict_do_update(index_elements=["workspace_id", "name"], set_=values))


def delete_connection(tx: Transaction, workspace_id: int, name: str) -> None:
    tx.execute(delete(connections).filter_by(workspace_id=workspace_id, name=name))


def possible_dependents(tx: Transaction, workspace_id: int) -> list[Dependent]:
    """The definitions that mention a connection and may still run: current ones, and those of unfinished runs."""
    current = select(workflows.c.version_id).where(workflows.c.retired_at.is_(None))
    begun = [select(runs.c.version_id).where(at_stage(stage)) for stage in Stage]
    query = (
        select(workflows.c.name, versions.c.definition, VERSION_IS_TRUSTED)
        .join_from(versions, workflows, workflows.c.id == versions.c.workflow_id)
        .where(workflows.c.workspace_id == workspace_id, versions.c.id.in_(union(current, *begun)))
        .where(versions.c.definition.contains('"connection"'))
    )
    return list(map(Dependent._make, tx.execute(query.order_by(workflows.c.name))))


def forget_expired_consents(tx: Transaction) -> None:
    tx.execute(delete(consents).where(consents.c.expires_at <= tx.now))


def add_consent(tx: Transaction, digest: str, workspace_id: int, who: str, sealed: str, expires_at: int) -> None:
    forget_expired_consents(tx)
    values = {"digest": digest, "workspace_id": workspace_id, "who": who, "sealed": sealed, "expires_at": expires_at}
    tx.execute(insert(consents).values(values))


def take_consent(tx: Transaction, digest: str, workspace_id: int, who: str) -> str | None:
    """What was sealed, once."""
    statement = delete(consents).filter_by(digest=digest, workspace_id=workspace_id, who=who)
    return tx.execute(statement.where(consents.c.expires_at > tx.now).returning(consents.c.sealed)).scalar()
