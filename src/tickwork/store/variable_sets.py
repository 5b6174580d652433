"""Named sample variables, saved on a workflow."""

from typing import NamedTuple

from sqlalchemy import delete, select

from tickwork.store.files import files_named_in, link_set_files
from tickwork.store.tables.variable_sets import variable_sets
from tickwork.store.transaction import Transaction


class StoredVariableSet(NamedTuple):
    name: str
    variables: str | None
    event: str | None
    updated_at: int
    updated_by: str


def variable_sets_of(tx: Transaction, workflow_id: int) -> dict[str, StoredVariableSet]:
    query = select(*(variable_sets.c[name] for name in StoredVariableSet._fields))
    rows = tx.execute(query.where(variable_sets.c.workflow_id == workflow_id).order_by(variable_sets.c.name))
    return {row.name: StoredVariableSet._make(row) for row in rows}


def put_variable_set(tx: Transaction, workspace_id: int, workflow_id: int, new: StoredVariableSet) -> None:
    """Add or replace it. The files that it names are kept for as long as it is."""
    statement = tx.upsert(variable_sets).values(workflow_id=workflow_id, **new._asdict())
    tx.execute(statement.on_conflict_do_update(index_elements=["workflow_id", "name"], set_=new._asdict()))
    link_set_files(tx, workspace_id, workflow_id, new.name, files_named_in(new.variables, new.event))


def remove_variable_set(tx: Transaction, workflow_id: int, name: str) -> None:
    tx.execute(delete(variable_sets).where(variable_sets.c.workflow_id == workflow_id, variable_sets.c.name == name))
