"""Carries an edit over to the runs that are already queued or running."""

from collections.abc import Collection

from sqlalchemy import BigInteger, Integer, SmallInteger, Text, select, update

from tickwork.model.lanes import keep_machine
from tickwork.model.runs import BACKFILL_RANK, Stage
from tickwork.store.gates import TOWARDS_LIMIT, admit, lock_gates
from tickwork.store.positions import routes_of
from tickwork.store.queue import gate_or_none
from tickwork.store.sql import Batch, Prepared, among, at_stage
from tickwork.store.tables.runs import runs
from tickwork.store.transaction import Transaction

_routed = Batch(
    id=BigInteger, version_id=BigInteger, lane=Text, rank=Integer, limit_gate=Text, capacity=Integer, stage=SmallInteger
)
_REROUTE = Prepared(
    update(runs)
    .where(runs.c.id == _routed["id"])
    .values({name: value for name, value in _routed.c.items() if name != "id"})
)


def reroute_runs(tx: Transaction, workflow_ids: Collection[int]) -> None:
    """Runs that have not begun take the new version. All of them count towards the new concurrency limit."""
    lock_gates(tx)
    columns = ("id", "workflow_id", "version_id", "lane", "attempt", "stage", "limit_gate", "variables", "event")
    # Adding zero keeps the planner on the short queue, and off the workflows' long history.
    unfinished = select(runs.c.rank, *(runs.c[name] for name in columns)).where(
        runs.c.stage.is_not(None), among(runs.c.workflow_id + 0, workflow_ids)
    )
    found = tx.execute(unfinished.with_for_update(key_share=True)).all()
    routes = routes_of(tx, {run.workflow_id for run in found})
    rows, gates = [], set()
    for run in found:
        route = routes[run.workflow_id]
        gate, capacity = gate_or_none(route, run.variables, run.event)
        stage = run.stage
        if stage in (Stage.BEHIND_LIMIT, Stage.READY):
            stage = Stage.READY if gate is None else Stage.BEHIND_LIMIT
        version = (run.version_id, run.lane) if run.attempt else (route.version_id, keep_machine(run.lane, route.lane))
        rank = BACKFILL_RANK if run.rank == BACKFILL_RANK else -route.priority
        rows.append((run.id, *version, rank, gate, capacity, stage))
        gates |= {gate, run.limit_gate}
    tx.rows(_REROUTE, rows)
    admit(tx, limit_gates=gates)


def regate_overlap(tx: Transaction, trigger_id: int, gated: bool) -> None:
    """For a schedule whose overlap has changed to or from `allow`."""
    lock_gates(tx)
    unfinished = runs.c.stage.is_not(None)
    if gated:
        tx.execute(update(runs).where(unfinished, runs.c.trigger_id + 0 == trigger_id).values(overlap_gate=trigger_id))
        return
    in_gate = runs.c.overlap_gate == trigger_id
    freed = update(runs).where(in_gate, at_stage(Stage.BEHIND_OVERLAP)).values(stage=TOWARDS_LIMIT, ready_at=tx.now)
    gates = tx.execute(freed.returning(runs.c.limit_gate)).scalars().all()
    tx.execute(update(runs).where(in_gate, unfinished).values(overlap_gate=None))
    admit(tx, limit_gates=gates)


def move_overlap(tx: Transaction, old_trigger_id: int, new_trigger_id: int) -> None:
    """Put a schedule's unfinished runs in the gate of the one that has taken its place."""
    lock_gates(tx)
    its_own = (runs.c.overlap_gate == old_trigger_id) | (runs.c.trigger_id + 0 == old_trigger_id)
    tx.execute(update(runs).where(runs.c.stage.is_not(None), its_own).values(overlap_gate=new_trigger_id))
