"""Nodes' rows: joining, heartbeats, and leaving or being declared lost."""

from collections.abc import Collection, Iterable

from sqlalchemy import bindparam, delete, func, insert, select, update

from tickwork.model.nodes import NodeState, StoredNode
from tickwork.model.processes import is_known_dead
from tickwork.model.runs import Stage
from tickwork.store.sql import Prepared, among, at_stage
from tickwork.store.tables.nodes import EVERY_WORKSPACE, loaded_handlers, nodes
from tickwork.store.tables.runs import runs
from tickwork.store.tables.workflows import needed_handlers
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import all_workspaces

_stored = select(*(nodes.c[name] for name in StoredNode._fields)).order_by(nodes.c.id)
_UNENDED = Prepared(_stored.where(nodes.c.ended_at.is_(None)))
_BEAT = Prepared(
    update(nodes)
    .where(nodes.c.id == bindparam("node"), nodes.c.ended_at.is_(None))
    .values(beat=nodes.c.beat + 1, seen_at=bindparam("now"), awake_since=bindparam("awake"))
    .returning(nodes.c.state)
)


def add_node(tx: Transaction, node: StoredNode, handlers: Iterable[tuple[str | None, str]]) -> int:
    """With an id, this brings back a node that was declared lost. Handlers are a workspace's name and a task's."""
    values = node._asdict()
    if node.id:
        tx.execute(delete(nodes).where(nodes.c.id == node.id))
    else:
        del values["id"]
    node_id: int = tx.execute(insert(nodes).values(values).returning(nodes.c.id)).scalar_one()
    ids = {None: EVERY_WORKSPACE} | {workspace.name: workspace.id for workspace in all_workspaces(tx)}
    if rows := [
        {"node_id": node_id, "workspace_id": ids[workspace], "task": task} for workspace, task in set(handlers)
    ]:
        tx.execute(insert(loaded_handlers), rows)
    return node_id


def beat(tx: Transaction, node_id: int, awake_since: int | None) -> NodeState | None:
    """The node's state as others left it, or None if they have declared it lost."""
    rows = tx.rows(_BEAT, node=node_id, now=tx.now, awake=awake_since)
    return NodeState(rows[0][0]) if rows else None


def mark_draining(tx: Transaction, node_id: int) -> None:
    tx.execute(update(nodes).where(nodes.c.id == node_id, nodes.c.ended_at.is_(None)).values(state=NodeState.DRAINING))


def end_node(tx: Transaction, node_id: int, state: NodeState, last_beat: int | None = None) -> bool:
    """With `last_beat`, only if the node has not been heard from since."""
    statement = update(nodes).where(nodes.c.id == node_id, nodes.c.ended_at.is_(None))
    if last_beat is not None:
        statement = statement.where(nodes.c.beat == last_beat)
    return tx.execute(statement.values(state=state.value, ended_at=tx.now)).rowcount > 0


def unended_nodes(tx: Transaction) -> list[StoredNode]:
    return list(map(StoredNode._make, tx.rows(_UNENDED)))


def live_nodes(tx: Transaction) -> list[StoredNode]:
    """Those that seem to be alive. Only a node that has watched for a whole lease may act on the opposite."""
    return [node for node in unended_nodes(tx) if tx.now - node.seen_at < node.lease and not is_known_dead(node)]


def nodes_by_id(tx: Transaction, node_ids: Collection[int]) -> dict[int, StoredNode]:
    return {row.id: StoredNode._make(row) for row in tx.execute(_stored.where(among(nodes.c.id, node_ids)))}


def busy_slots(tx: Transaction) -> dict[int, int]:
    query = select(runs.c.node_id, func.count()).where(at_stage(Stage.RUNNING)).group_by(runs.c.node_id)
    return dict(tx.execute(query).all())


def tasks_needed(tx: Transaction, version_id: int) -> set[str]:
    return set(tx.execute(select(needed_handlers.c.task).where(needed_handlers.c.version_id == version_id)).scalars())


def nodes_with_tasks(tx: Transaction, workspace_id: int, tasks: Collection[str]) -> set[int]:
    """The nodes that have loaded every one of these tasks."""
    query = (
        select(loaded_handlers.c.node_id)
        .join(nodes)
        .where(nodes.c.ended_at.is_(None), loaded_handlers.c.workspace_id.in_([workspace_id, EVERY_WORKSPACE]))
        .where(loaded_handlers.c.task.in_(tasks))
        .group_by(loaded_handlers.c.node_id)
    )
    return set(tx.execute(query.having(func.count(loaded_handlers.c.task.distinct()) == len(tasks))).scalars())


def tasks_loaded_by(tx: Transaction, workspace_id: int, node_ids: Collection[int]) -> set[str]:
    query = select(loaded_handlers.c.task).where(
        among(loaded_handlers.c.node_id, node_ids), loaded_handlers.c.workspace_id == workspace_id
    )
    return set(tx.execute(query).scalars())


def forget_nodes(tx: Transaction, ended_before: int) -> None:
    tx.execute(delete(nodes).where(nodes.c.ended_at < ended_before))
