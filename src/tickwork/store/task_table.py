"""The task table: which workflows are its rows, what it notes about them, and their newest log lines."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Text, delete, exists, func, insert, select

from tickwork.model.workflows import OwnerKind, StoredWorkflow
from tickwork.store.sql import Batch, Prepared, among, constant
from tickwork.store.tables.nodes import loaded_handlers, nodes
from tickwork.store.tables.task_table import task_log_lines, task_rows
from tickwork.store.tables.workflows import needed_handlers, triggers, workflows
from tickwork.store.tables.workspaces import workspaces
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import find_workflows

MAX_LOG_LINES = 100
MAX_LINE_CHARACTERS = 2000


class RowNotes(NamedTuple):
    follows_handler: bool = False
    first_counter: int | None = None
    told_no_handler: bool = False
    lender: str | None = None
    lent_definition: str | None = None
    created_at: int | None = None
    updated_at: int | None = None


class RowFilter(NamedTuple):
    workspace_id: int
    keyword: str = ""
    names: Collection[str] | None = None


class Follower(NamedTuple):
    """A row that was made in the table."""

    workflow_id: int
    workspace: str
    name: str
    created_at: int
    dormant: bool
    told_no_handler: bool
    still_follows: bool
    """False once it has been retired or redefined by other means."""
    has_worker: bool


class LogLine(NamedTuple):
    workflow_id: int
    text: str
    writer: str | None = None


_INTERVALS = (
    select(func.count())
    .where(triggers.c.workflow_id == workflows.c.id, triggers.c.declared)
    .where(triggers.c.kind == "every", triggers.c.retired_at.is_(None))
    .scalar_subquery()
)


def _matching(which: RowFilter) -> ColumnElement[bool]:
    matches = (workflows.c.workspace_id == which.workspace_id) & workflows.c.retired_at.is_(None) & (_INTERVALS == 1)
    if which.names is not None:
        matches &= among(workflows.c.name, which.names)
    if which.keyword:
        in_name = workflows.c.name.icontains(which.keyword, autoescape=True)
        matches &= in_name | workflows.c.title.icontains(which.keyword, autoescape=True)
    return matches


def find_rows(
    tx: Transaction, which: RowFilter, limit: int | None = None, offset: int | None = None
) -> list[StoredWorkflow]:
    return find_workflows(tx, _matching(which), limit, offset)


def count_rows(tx: Transaction, which: RowFilter) -> int:
    count: int = tx.execute(select(func.count()).select_from(workflows).where(_matching(which))).scalar_one()
    return count


def notes_of(tx: Transaction, workflow_ids: Collection[int]) -> defaultdict[int, RowNotes]:
    query = select(task_rows.c.workflow_id, *(task_rows.c[name] for name in RowNotes._fields))
    rows = tx.execute(query.where(among(task_rows.c.workflow_id, workflow_ids)))
    return defaultdict(RowNotes, {row[0]: RowNotes._make(row[1:]) for row in rows})


def note(tx: Transaction, workflow_id: int, **values: object) -> None:
    statement = tx.upsert(task_rows).values(workflow_id=workflow_id, **values)
    tx.execute(statement.on_conflict_do_update(index_elements=["workflow_id"], set_=values))


def forget_row(tx: Transaction, workflow_id: int) -> None:
    for table in (task_rows, task_log_lines):
        tx.execute(delete(table).where(table.c.workflow_id == workflow_id))


_HAS_WORKER = exists().where(
    nodes.c.ended_at.is_(None),
    nodes.c.only_run_id.is_(None),
    loaded_handlers.c.node_id == nodes.c.id,
    loaded_handlers.c.workspace_id == workflows.c.workspace_id,
    loaded_handlers.c.task == workflows.c.name,
)
_CALLS_OWN_HANDLER = exists().where(
    needed_handlers.c.version_id == workflows.c.version_id, needed_handlers.c.task == workflows.c.name
)
_FOLLOWERS = Prepared(
    select(
        workflows.c.id,
        workspaces.c.name,
        workflows.c.name,
        task_rows.c.created_at,
        workflows.c.dormant,
        task_rows.c.told_no_handler,
        (workflows.c.owner_kind == OwnerKind.API.value) & workflows.c.retired_at.is_(None) & _CALLS_OWN_HANDLER,
        _HAS_WORKER,
    )
    .join_from(task_rows, workflows)
    .join(workspaces)
    .where(task_rows.c.follows_handler)
)


def followers(tx: Transaction) -> list[Follower]:
    return list(map(Follower._make, tx.rows(_FOLLOWERS)))


def without_worker(tx: Transaction, workflow_ids: Collection[int]) -> set[int]:
    """Those of these workflows that call a handler of their own name, which no worker has loaded."""
    # With no node left, nobody declares the last one lost.
    is_served = _HAS_WORKER.where(nodes.c.seen_at + nodes.c.lease > tx.now)
    lacking = (workflows.c.owner_kind != OwnerKind.BUILT_IN.value) & _CALLS_OWN_HANDLER & ~is_served
    return set(tx.execute(select(workflows.c.id).where(among(workflows.c.id, workflow_ids), lacking)).scalars())


_lines = Batch(workflow_id=BigInteger, text=Text, writer=Text)
_APPEND = Prepared(insert(task_log_lines).from_select(list(_lines.c), _lines.select()))
_ids = Batch(id=BigInteger)
_old, _kept = task_log_lines.alias("surplus"), task_log_lines.alias("kept")
_newest_surplus = (
    select(_kept.c.id)
    .where(_kept.c.workflow_id == _ids["id"])
    .order_by(_kept.c.id.desc())
    .limit(constant(1))
    .offset(constant(MAX_LOG_LINES))
    .correlate(_ids.table)
    .scalar_subquery()
)
_surplus = _ids.select(_old.c.id).join(_old, (_old.c.workflow_id == _ids["id"]) & (_old.c.id <= _newest_surplus))
_TRIM = Prepared(delete(task_log_lines).where(task_log_lines.c.id.in_(_surplus)))
_writers = Batch(workflow_id=BigInteger, writer=Text)
_unfinished = _writers.select(_old.c.id).join(
    _old, (_old.c.workflow_id == _writers["workflow_id"]) & (_old.c.writer == _writers["writer"])
)
_TAKE_UNFINISHED = Prepared(
    delete(task_log_lines)
    .where(task_log_lines.c.id.in_(_unfinished))
    .returning(task_log_lines.c.writer, task_log_lines.c.text)
)


def append_lines(tx: Transaction, lines: Sequence[LogLine]) -> None:
    """Each line is a row of its own, so writers need no lock and cannot overwrite each other."""
    tx.rows(_APPEND, [(workflow_id, text[:MAX_LINE_CHARACTERS], writer) for workflow_id, text, writer in lines])
    tx.rows(_TRIM, [(each,) for each in sorted({line.workflow_id for line in lines})])


def take_unfinished_lines(tx: Transaction, writers: Sequence[tuple[int, str]]) -> dict[str, str]:
    """Remove and return the line that each writer, given with its workflow, left unfinished."""
    return dict(tx.rows(_TAKE_UNFINISHED, writers))


def logs_of(tx: Transaction, workflow_ids: Collection[int]) -> defaultdict[int, list[str]]:
    query = select(task_log_lines.c.workflow_id, task_log_lines.c.text).order_by(task_log_lines.c.id)
    logs = defaultdict(list)
    for workflow_id, text in tx.execute(query.where(among(task_log_lines.c.workflow_id, workflow_ids))):
        logs[workflow_id].append(text)
    for lines in logs.values():
        # Two writers that commit together have each trimmed without seeing the other's lines.
        del lines[:-MAX_LOG_LINES]
    return logs
