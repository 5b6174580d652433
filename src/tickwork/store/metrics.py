"""The counters and gauges behind /metrics. Nothing here reads the history."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import BigInteger, Integer, Text, bindparam, func, select, true

from tickwork.model.runs import Stage
from tickwork.store.sql import Batch, Prepared
from tickwork.store.tables.metrics import tallies
from tickwork.store.tables.runs import runs
from tickwork.store.transaction import Transaction

_added = Batch(workspace_id=BigInteger, name=Text, total=BigInteger)
_ADD_BY_DIALECT: dict[str, Prepared] = {}


class StageCount(NamedTuple):
    runs: int
    oldest_ready_at: int


def _adding(tx: Transaction) -> Prepared:
    # SQLite needs a WHERE to tell this ON from a join's.
    rows = _added.select(*_added.c.values(), bindparam("shard", type_=Integer)).where(true())
    statement = tx.upsert(tallies).from_select([*_added.c, "shard"], rows)
    total = tallies.c.total + statement.excluded.total
    return Prepared(statement.on_conflict_do_update(index_elements=list(tallies.primary_key), set_={"total": total}))


def add_to_tallies(tx: Transaction, shard: int, amounts: Mapping[tuple[int, str], int]) -> None:
    """`amounts` is by workspace and name."""
    if (dialect := tx.connection.dialect.name) not in _ADD_BY_DIALECT:
        _ADD_BY_DIALECT[dialect] = _adding(tx)
    tx.rows(_ADD_BY_DIALECT[dialect], sorted((*key, amount) for key, amount in amounts.items()), shard=shard)


def tallies_of(tx: Transaction, workspace_id: int) -> dict[str, int]:
    query = select(tallies.c.name, func.sum(tallies.c.total)).where(tallies.c.workspace_id == workspace_id)
    return {name: int(total) for name, total in tx.execute(query.group_by(tallies.c.name))}


def unfinished_by_stage(tx: Transaction, workspace_id: int) -> dict[Stage, StageCount]:
    query = select(runs.c.stage, func.count(), func.min(func.coalesce(runs.c.ready_at, runs.c.due_at))).where(
        runs.c.stage.is_not(None), runs.c.workspace_id + 0 == workspace_id
    )
    return {Stage(stage): StageCount(*counted) for stage, *counted in tx.execute(query.group_by(runs.c.stage))}
