"""Reading runs and the queue. Every query here is bounded by an index, whatever the size of the history."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Integer, Select, and_, bindparam, case, false, func, select, text, true, tuple_

from tickwork.model.runs import UNFINISHED, RunState, Stage
from tickwork.store.sql import Prepared, among, at_stage
from tickwork.store.tables.runs import IS_UNUSUAL, attempts, runs
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.transaction import Transaction

# Beyond this, a place in the queue is given as "more than".
MAX_COUNTED_PLACE = 10_000
_BEYOND_ALL = 2**63 - 1


class StoredRun(NamedTuple):
    workflow: str
    trigger: str | None
    timing: str | None
    id: int
    workspace_id: int
    workflow_id: int
    version_id: int
    trigger_id: int | None
    state: str
    stage: int | None
    lane: str
    rank: int
    due_at: int
    ready_at: int | None
    overlap_gate: int | None
    limit_gate: str | None
    capacity: int | None
    attempt: int
    node_id: int | None
    stop: str | None
    created_at: int
    started_at: int | None
    finished_at: int | None
    size: int
    last_due_at: int | None
    cause: str | None
    reason: str | None
    started_by: str | None
    variables: str | None
    event: str | None
    result: str | None


class EarlierAttempt(NamedTuple):
    attempt: int
    state: str
    reason: str | None
    node_id: int | None
    started_at: int | None
    finished_at: int | None


@dataclass(frozen=True, slots=True)
class RunFilter:
    workspace_id: int
    workflow_id: int | None = None
    trigger_id: int | None = None
    state: RunState | None = None


_own = [runs.c["count" if name == "size" else name] for name in StoredRun._fields[3:]]
_stored = (
    select(workflows.c.name, triggers.c.name, triggers.c.timing, *_own)
    .outerjoin_from(runs, workflows, workflows.c.id == runs.c.workflow_id)
    .outerjoin(triggers, triggers.c.id == runs.c.trigger_id)
)


def find_runs(tx: Transaction, ids: Select[Any], *order: Any) -> list[StoredRun]:
    """For the store's own modules. The ids are chosen first, so that only their rows are joined and sorted."""
    return list(map(StoredRun._make, tx.execute(_stored.where(runs.c.id.in_(ids.correlate(None))).order_by(*order))))


def runs_by_id(tx: Transaction, run_ids: Collection[int]) -> dict[int, StoredRun]:
    return {row.id: StoredRun._make(row) for row in tx.execute(_stored.where(among(runs.c.id, run_ids)))}


def list_runs(tx: Transaction, wanted: RunFilter, before: int | None, limit: int) -> list[StoredRun]:
    """Newest first, starting after the run `before`. A trigger's are in the order of their due times."""
    path, order = _access_path(wanted, _BEYOND_ALL if before is None else before)
    rest = [runs.c.workspace_id == wanted.workspace_id]
    if wanted.workflow_id is not None:
        rest.append(runs.c.workflow_id == wanted.workflow_id)
    if wanted.trigger_id is not None:
        rest.append(runs.c.trigger_id == wanted.trigger_id)
    if wanted.state is not None:
        rest.append(runs.c.state == wanted.state.value)
    # The CASE hides these from the planner, which would otherwise be tempted through the whole history.
    ids = select(runs.c.id).where(path, case((and_(*rest), true()), else_=false()))
    falling = [column.desc() for column in order]
    return find_runs(tx, ids.order_by(*falling).limit(limit), *falling)


def _access_path(wanted: RunFilter, before: int) -> tuple[ColumnElement[bool], list[ColumnElement[int]]]:
    """The range of the narrowest index for this filter, up to the run `before`, and the order to read it in."""
    if wanted.state in UNFINISHED:
        stage = at_stage(Stage.RUNNING) if wanted.state == RunState.RUNNING else runs.c.stage < Stage.RUNNING
        return stage & (runs.c.id + 0 < before), [runs.c.id + 0]
    if wanted.trigger_id is not None:
        path, last = runs.c.trigger_id == wanted.trigger_id, runs.alias()
        if before != _BEYOND_ALL:
            due_at = select(last.c.due_at).where(last.c.id == before).scalar_subquery()
            path &= tuple_(runs.c.due_at, runs.c.id) < tuple_(due_at, before)
        return path, [runs.c.due_at, runs.c.id]
    if wanted.state not in (None, RunState.SUCCEEDED):
        path = and_(runs.c.workspace_id == wanted.workspace_id, runs.c.state == str(wanted.state), text(IS_UNUSUAL))
        if wanted.workflow_id is not None:
            path &= runs.c.workflow_id + 0 == wanted.workflow_id
        return path & (runs.c.id < before), [runs.c.id]
    if wanted.workflow_id is not None:
        # A list, for the reason that `_of_workflow` has a range. After a range, SQLite would not seek to the id.
        path = runs.c.workflow_id.in_([wanted.workflow_id] * 2)
        return path & (runs.c.id < before), [runs.c.workflow_id, runs.c.id]
    return (runs.c.workspace_id == wanted.workspace_id) & (runs.c.id < before), [runs.c.id]


def _of_workflow(workflow_id: int | ColumnElement[int], table: Any = runs) -> ColumnElement[bool]:
    """Ordered by workflow and id, a range is read by their index. Given "=", PostgreSQL may walk all runs by id."""
    condition: ColumnElement[bool] = table.c.workflow_id.between(workflow_id, workflow_id)
    return condition


def newest_first(column: ColumnElement[Any], table: Any = runs) -> Select[Any]:
    """For the store's own modules: a subquery for the runs of each row of `workflows`."""
    ordered = select(column).order_by(table.c.workflow_id.desc(), table.c.id.desc())
    return ordered.where(_of_workflow(workflows.c.id, table)).correlate(workflows)


def latest_runs(tx: Transaction, workflow_ids: Collection[int]) -> dict[int, StoredRun]:
    """Each workflow's newest run that has started."""
    newest = newest_first(runs.c.id).where(runs.c.attempt > 0)
    ids = select(newest.limit(1).scalar_subquery()).where(among(workflows.c.id, workflow_ids))
    return {run.workflow_id: run for run in find_runs(tx, ids)}


def waiting_runs(tx: Transaction, workspace_id: int, offset: int, limit: int) -> list[StoredRun]:
    """The queue: runs that only lack a slot, in the order in which they will get one, then the blocked ones."""
    order = (runs.c.stage.desc(), runs.c.rank, runs.c.due_at, runs.c.id)
    ids = select(runs.c.id).where(runs.c.stage < Stage.RUNNING, runs.c.workspace_id + 0 == workspace_id)
    return find_runs(tx, ids.order_by(*order).offset(offset).limit(limit), *order)


def _place(name: str) -> ColumnElement[Any]:
    return tuple_(*(bindparam(f"{name}_{column.name}", type_=column.type) for column in _QUEUE_ORDER))


_QUEUE_ORDER = (runs.c.rank, runs.c.due_at, runs.c.id)
_in_lane = (
    select(runs.c.id)
    .where(at_stage(Stage.READY), runs.c.lane == bindparam("lane"))
    .order_by(*_QUEUE_ORDER)
    .limit(bindparam("most", type_=Integer))
)
_AHEAD = Prepared(select(func.count()).select_from(_in_lane.where(tuple_(*_QUEUE_ORDER) < _place("first")).subquery()))
_BETWEEN = Prepared(_in_lane.where(tuple_(*_QUEUE_ORDER) >= _place("first"), tuple_(*_QUEUE_ORDER) <= _place("last")))


def queue_places(tx: Transaction, first: StoredRun, last: StoredRun) -> dict[int, int]:
    """The place, from 1, of a lane's ready runs from `first` to `last`, as far as they are counted."""
    ends = {
        f"{name}_{column.name}": getattr(run, column.name)
        for name, run in (("first", first), ("last", last))
        for column in _QUEUE_ORDER
    }
    [(ahead,)] = tx.rows(_AHEAD, lane=first.lane, most=MAX_COUNTED_PLACE, **ends)
    between = tx.rows(_BETWEEN, lane=first.lane, most=MAX_COUNTED_PLACE - ahead, **ends)
    return {run_id: place for place, (run_id,) in enumerate(between, ahead + 1)}


def overlap_holder(tx: Transaction, trigger_id: int) -> int | None:
    query = select(func.min(runs.c.id + 0)).where(
        runs.c.overlap_gate == trigger_id, runs.c.stage > Stage.BEHIND_OVERLAP
    )
    return tx.execute(query).scalar()


def earlier_attempts(tx: Transaction, run_id: int) -> list[EarlierAttempt]:
    query = select(*(attempts.c[name] for name in EarlierAttempt._fields)).where(attempts.c.run_id == run_id)
    return list(map(EarlierAttempt._make, tx.execute(query.order_by(attempts.c.attempt))))
