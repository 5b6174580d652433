"""The way out of the queue: what there is to do, and handing ready runs to a worker."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Integer, Select, bindparam, case, exists, select, update

from tickwork.model.lanes import needs_handlers
from tickwork.model.runs import Claim, RunState, Stage
from tickwork.store.gates import admit_after
from tickwork.store.queue import NOW
from tickwork.store.sql import Batch, Prepared, at_stage, constant
from tickwork.store.tables.nodes import EVERY_WORKSPACE, loaded_handlers
from tickwork.store.tables.runs import runs
from tickwork.store.tables.workflows import needed_handlers, triggers, workflows
from tickwork.store.transaction import Transaction

NODE = bindparam("node", type_=BigInteger)


class Agenda(NamedTuple):
    next_wake_at: int | None
    """When a schedule next needs looking at."""
    next_ready_at: int | None
    """When a delayed run next falls due."""
    has_ready: bool
    has_stops: bool
    """An attempt on this node has been asked to stop."""


def _first(query: Select[Any]) -> Any:
    return query.order_by(*query.selected_columns).limit(1).scalar_subquery()


_first_lane = _first(select(runs.c.lane).where(at_stage(Stage.READY)))
_stopping = select(runs.c.id, runs.c.stop).where(runs.c.node_id == NODE, runs.c.stop.is_not(None))
_AGENDA = Prepared(
    select(
        _first(select(triggers.c.wake_at).where(triggers.c.wake_at.is_not(None))),
        _first(select(runs.c.ready_at).where(at_stage(Stage.DELAYED))),
        _first_lane.is_not(None),
        _stopping.exists(),
    )
)
_STOPPING = Prepared(_stopping)


def read_agenda(tx: Transaction, node_id: int) -> Agenda:
    return Agenda(*tx.rows(_AGENDA, node=node_id)[0])


_LANES_DUE = Prepared(
    select(workflows.c.lane)
    .join_from(triggers, workflows)
    .where(triggers.c.wake_at <= bindparam("until", type_=BigInteger))
    .order_by(triggers.c.wake_at)
    .limit(bindparam("most", type_=Integer))
)


def lanes_due_by(tx: Transaction, until: int, most: int) -> list[str]:
    """The lane of each of the first schedules that fall due by then."""
    return [lane for (lane,) in tx.rows(_LANES_DUE, until=until, most=most)]


def stop_requests(tx: Transaction, node_id: int) -> dict[int, str]:
    return dict(tx.rows(_STOPPING, node=node_id))


# One step down the index for each lane, however many runs wait in it.
_lanes = select(_first_lane.label("lane")).cte("lanes", recursive=True)
_next_lane = _first(select(runs.c.lane).where(at_stage(Stage.READY), runs.c.lane > _lanes.c.lane).correlate(_lanes))
_lanes = _lanes.union_all(select(_next_lane).where(_lanes.c.lane.is_not(None)))
_READY_LANES = Prepared(select(_lanes.c.lane).where(_lanes.c.lane.is_not(None)))


def ready_lanes(tx: Transaction) -> list[str]:
    return [lane for (lane,) in tx.rows(_READY_LANES)]


def _claims(attempt: Any) -> Select[Any]:
    """Rows in the shape of a Claim."""
    return select(
        runs.c.rank,
        runs.c.due_at,
        runs.c.id,
        attempt,
        runs.c.workspace_id,
        runs.c.workflow_id,
        runs.c.version_id,
        triggers.c.name,
        triggers.c.timing,
        runs.c.variables,
        runs.c.event,
        runs.c.created_at,
        runs.c.overlap_gate,
        runs.c.limit_gate,
    ).outerjoin_from(runs, triggers, triggers.c.id == runs.c.trigger_id)


_loaded = exists().where(
    loaded_handlers.c.node_id == NODE,
    (loaded_handlers.c.workspace_id + constant(0)).in_([runs.c.workspace_id, constant(EVERY_WORKSPACE)]),
    loaded_handlers.c.task == needed_handlers.c.task,
)
_has_handlers = ~exists().where(
    needed_handlers.c.version_id == runs.c.version_id, ~_loaded.correlate_except(loaded_handlers)
)
_in_lane = (
    _claims(runs.c.attempt + constant(1))
    .where(at_stage(Stage.READY), runs.c.lane == bindparam("lane"))
    .order_by(runs.c.rank, runs.c.due_at, runs.c.id)
    .limit(bindparam("most", type_=Integer))
    .with_for_update(of=runs, skip_locked=True, key_share=True)
)
_CANDIDATES = Prepared(_in_lane)
_TASK_CANDIDATES = Prepared(_in_lane.where(_has_handlers))
_ONE_CANDIDATE = Prepared(_in_lane.where(_has_handlers, runs.c.id == bindparam("run")))

_ids = Batch(id=BigInteger)
_START = Prepared(
    update(runs)
    .where(runs.c.id == _ids["id"])
    .values(
        state=RunState.RUNNING.value,
        stage=constant(Stage.RUNNING),
        attempt=runs.c.attempt + constant(1),
        node_id=NODE,
        # This node's reading of the database's clock may be a moment behind that of the node that queued the run.
        started_at=case((runs.c.due_at > NOW, runs.c.due_at), else_=NOW),
        reason=None,
    )
)


def claim_runs(
    tx: Transaction, node_id: int, lanes: Sequence[str], most: int, only_run_id: int | None = None
) -> list[Claim]:
    """Start an attempt of the first `most` runs in these lanes."""
    rows: list[tuple[Any, ...]] = []
    for lane in lanes:
        query = _ONE_CANDIDATE if only_run_id else _TASK_CANDIDATES if needs_handlers(lane) else _CANDIDATES
        rows += tx.rows(query, lane=lane, most=most, node=node_id, run=only_run_id)
    if len(lanes) > 1:
        rows = sorted(rows, key=lambda row: row[:3])[:most]
    claims = list(map(Claim._make, rows))
    tx.rows(_START, [(claim.run_id,) for claim in claims], node=node_id, now=tx.now)
    return claims


def claims_of(tx: Transaction, node_id: int) -> list[Claim]:
    """The attempts that the database takes to be running on this node."""
    query = _claims(runs.c.attempt).where(at_stage(Stage.RUNNING), runs.c.node_id == node_id)
    return [Claim(*row) for row in tx.execute(query)]


def return_claims(tx: Transaction, node_id: int, run_ids: Collection[int]) -> None:
    """Undo claims whose commit went through although the node saw it fail. Their attempts never began."""
    claimed = (runs.c.id.in_(run_ids), runs.c.node_id == node_id, at_stage(Stage.RUNNING))
    never_began = {"attempt": runs.c.attempt - 1, "node_id": None, "started_at": None}
    cancelled = tx.execute(
        update(runs)
        .where(*claimed, runs.c.stop.is_not(None))
        .values(never_began)
        .values(state=RunState.CANCELLED.value, stage=None, reason=runs.c.stop, stop=None, finished_at=tx.now)
        .returning(runs.c.overlap_gate, runs.c.limit_gate)
    ).all()
    tx.execute(update(runs).where(*claimed).values(never_began).values(state=RunState.WAITING.value, stage=Stage.READY))
    admit_after(tx, [tuple(row) for row in cancelled])
    tx.hint()
