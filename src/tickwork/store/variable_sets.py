"""Named sample variables, saved on a workflow."""

from typing import NamedTuple

from sqlalchemy import select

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
