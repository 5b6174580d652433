"""The way into the queue: new runs, records of what never became one, and delayed runs that fall due."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import BigInteger, Integer, SmallInteger, Text, bindparam, insert, literal, select, update

from tickwork.model.concurrency import limit_gate
from tickwork.model.errors import StepError
from tickwork.model.runs import MAX_REASON_CHARACTERS, Gap, NewRun, Route, RunState, Stage
from tickwork.model.values import shorten, storable
from tickwork.store.files import link_run_files
from tickwork.store.gates import TOWARDS_LIMIT, admit, lock_gates
from tickwork.store.sql import Batch, Prepared, at_stage
from tickwork.store.tables.runs import run_keys, runs
from tickwork.store.transaction import Transaction

NOW = bindparam("now", type_=BigInteger)
RELEASED_PER_TURN = 2000

_ROUTE: dict[str, Any] = {"workspace_id": BigInteger, "workflow_id": BigInteger, "version_id": BigInteger}
_new = Batch(
    **_ROUTE,
    lane=Text,
    rank=Integer,
    trigger_id=BigInteger,
    stage=SmallInteger,
    due_at=BigInteger,
    overlap_gate=BigInteger,
    limit_gate=Text,
    capacity=Integer,
    variables=Text,
    event=Text,
    started_by=Text,
)
_ADD_RUNS = Prepared(
    insert(runs)
    .from_select(
        [*_new.c, "ready_at", "state", "created_at"],
        _new.select(*_new.c.values(), _new["due_at"].label("ready_at"), literal(RunState.WAITING.value), NOW),
    )
    .returning(runs.c.id)
)


def add_runs(tx: Transaction, new_runs: Sequence[NewRun]) -> list[int]:
    """Queue runs, and return their ids in the same order."""
    rows, gates = [], set()
    for route, due_at, trigger_id, variables, event, overlap_gate, behind_overlap, started_by in new_runs:
        gate, capacity = gate_or_none(route, variables, event) if route.concurrency else (None, None)
        if behind_overlap:
            stage = Stage.BEHIND_OVERLAP
        elif due_at > tx.now:
            stage = Stage.DELAYED
        elif gate is None:
            stage = Stage.READY
        else:
            stage = Stage.BEHIND_LIMIT
            gates.add(gate)
        place = (-route.priority, trigger_id, stage, due_at, overlap_gate, gate, capacity)
        rows.append((*route[:4], *place, variables, event, started_by))
    ids = _in_order(tx.rows(_ADD_RUNS, rows, now=tx.now))
    carrying = ((run_id, run) for run_id, run in zip(ids, new_runs, strict=True) if run.variables or run.event)
    link_run_files(tx, ((run_id, run.route.workspace_id, run.variables, run.event) for run_id, run in carrying))
    admit(tx, limit_gates=gates)
    if ids:
        tx.hint()
    return ids


def gate_or_none(route: Route, variables: str | None, event: str | None) -> tuple[str | None, int | None]:
    try:
        return limit_gate(route, variables, event)
    except StepError:
        # The worker fails such a run before its first step, so it is reported like any other failure.
        return None, None


def _in_order(returned: Iterable[tuple[Any, ...]]) -> list[int]:
    # RETURNING promises no order, but ids rise in the order of insertion.
    return sorted(run_id for (run_id,) in returned)


_key = Batch(workflow_id=BigInteger, key=Text, run_id=BigInteger)
_IS_KEY = (run_keys.c.workflow_id == _key["workflow_id"]) & (run_keys.c.key == _key["key"])
_KEYED_RUNS = Prepared(_key.select(run_keys.c.workflow_id, run_keys.c.key, run_keys.c.run_id).join(run_keys, _IS_KEY))
_KEEP_KEYS = Prepared(insert(run_keys).from_select(list(_key.c), _key.select()))


def add_runs_once(tx: Transaction, keyed: Sequence[tuple[str, NewRun]]) -> list[tuple[int, bool]]:
    """Queue the runs whose keys are new to their workflow. Gives each key's run, and whether it was made now."""
    # The gate lock, which adding may take anyway, keeps two transactions from both finding a key new.
    lock_gates(tx)
    wanted = [(run.route.workflow_id, key) for key, run in keyed]
    known = {(workflow_id, key): run_id for workflow_id, key, run_id in tx.rows(_KEYED_RUNS, wanted)}
    first_at: dict[tuple[int, str], int] = {}
    for index, identity in enumerate(wanted):
        if identity not in known:
            first_at.setdefault(identity, index)
    added = dict(zip(first_at, add_runs(tx, [keyed[index][1] for index in first_at.values()]), strict=True))
    tx.rows(_KEEP_KEYS, [(*identity, run_id) for identity, run_id in added.items()])
    known |= added
    return [(known[identity], first_at.get(identity) == index) for index, identity in enumerate(wanted)]


_gap = Batch(
    **_ROUTE,
    trigger_id=BigInteger,
    state=Text,
    cause=Text,
    reason=Text,
    due_at=BigInteger,
    last_due_at=BigInteger,
    count=BigInteger,
    event=Text,
)
_ADD_GAPS = Prepared(
    insert(runs)
    .from_select([*_gap.c, "created_at", "finished_at"], _gap.select(*_gap.c.values(), NOW, NOW.label("finished_at")))
    .returning(runs.c.id)
)


def add_gaps(tx: Transaction, gaps: Sequence[tuple[Route, int, Gap]]) -> list[int]:
    """Record what never became work, each with its route and trigger. Returns the records' ids in the same order."""
    rows = [(*route[:3], trigger_id, *gap._replace(reason=fit_reason(gap.reason))) for route, trigger_id, gap in gaps]
    ids = _in_order(tx.rows(_ADD_GAPS, rows, now=tx.now))
    added = zip(ids, gaps, strict=True)
    link_run_files(tx, ((gap_id, route.workspace_id, None, gap.event) for gap_id, (route, _, gap) in added))
    return ids


_longer = Batch(id=BigInteger, last_due_at=BigInteger, more=BigInteger)
_EXTEND_GAPS = Prepared(
    update(runs)
    .where(runs.c.id == _longer["id"])
    .values(count=runs.c["count"] + _longer["more"], last_due_at=_longer["last_due_at"], finished_at=NOW)
    .returning(runs.c.id)
)


def extend_gaps(tx: Transaction, gaps: Sequence[tuple[int, Gap]]) -> set[int]:
    """Add each gap to the record with that id. Returns the ids that were still there."""
    rows = [(run_id, gap.last_due_at, gap.size) for run_id, gap in gaps]
    return {run_id for (run_id,) in tx.rows(_EXTEND_GAPS, rows, now=tx.now)}


def fit_reason(reason: str) -> str:
    return storable(shorten(reason, MAX_REASON_CHARACTERS))


_fallen_due = (
    select(runs.c.id)
    .where(at_stage(Stage.DELAYED), runs.c.ready_at <= NOW)
    .order_by(runs.c.ready_at)
    .limit(RELEASED_PER_TURN)
    .with_for_update(skip_locked=True)
)
_FALLEN_DUE = Prepared(_fallen_due)
_ids = Batch(id=BigInteger)
_RELEASE = Prepared(
    update(runs).where(runs.c.id == _ids["id"]).values(stage=TOWARDS_LIMIT).returning(runs.c.limit_gate)
)


def release_delayed(tx: Transaction) -> int:
    """Move on the delayed runs and retries whose time has come."""
    released = tx.rows(_RELEASE, tx.rows(_FALLEN_DUE, now=tx.now))
    admit(tx, limit_gates=[gate for (gate,) in released])
    if released:
        tx.hint()
    return len(released)
