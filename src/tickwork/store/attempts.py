"""How attempts and runs end: outcomes, retries, cancels, and giving a finished run another attempt."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Integer, Text, insert, select, update

from tickwork.model.lanes import keep_machine
from tickwork.model.runs import BACKFILL_RANK, FAILURES, Outcome, Route, RunState, Stage
from tickwork.store.claims import NODE
from tickwork.store.gates import GATES, admit, admit_after, lock_gates
from tickwork.store.queue import fit_reason, gate_or_none
from tickwork.store.sql import Batch, Prepared, among, at_stage, constant
from tickwork.store.tables.runs import attempts, runs
from tickwork.store.tables.workflows import triggers
from tickwork.store.transaction import Transaction

_ended = Batch(id=BigInteger, attempt=Integer, state=Text, at=BigInteger, result=Text, reason=Text)
# The claim token is in the WHERE clause: a worker declared lost may still report.
_IS_CLAIMED = (runs.c.id == _ended["id"], runs.c.attempt == _ended["attempt"], runs.c.node_id == NODE)
_FINISH = Prepared(
    update(runs)
    # If nothing has followed its loss, what the worker saw is the truth.
    .where(*_IS_CLAIMED, (runs.c.state == RunState.RUNNING.value) | (runs.c.state == RunState.LOST.value))
    .values(state=_ended["state"], finished_at=_ended["at"], result=_ended["result"], reason=_ended["reason"])
    .values(stage=None, stop=None)
    .returning(runs.c.id, *GATES)
)
_RETRY = Prepared(
    update(runs)
    .where(*_IS_CLAIMED, runs.c.state == RunState.RUNNING.value, runs.c.stop.is_(None))
    .values(state=RunState.WAITING.value, stage=constant(Stage.DELAYED), node_id=None)
    .values(ready_at=_ended["at"], reason=_ended["reason"])
    .returning(runs.c.id, runs.c.started_at, runs.c.limit_gate)
)


def finish_attempts(tx: Transaction, node_id: int, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Record outcomes and return those that their runs accepted. `retry_at` stays set where a retry will follow."""
    if any(outcome.claim.overlap_gate or outcome.claim.limit_gate for outcome in outcomes):
        lock_gates(tx)
    retried = _schedule_retries(tx, node_id, [outcome for outcome in outcomes if outcome.retry_at is not None])
    final = {outcome.claim[2:4]: outcome for outcome in outcomes if outcome.retry_at is None or outcome not in retried}
    rows = [
        (*token, outcome.state, outcome.finished_at, outcome.result, outcome.reason and fit_reason(outcome.reason))
        for token, outcome in final.items()
    ]
    finished = tx.rows(_FINISH, rows, node=node_id)
    admit_after(tx, finished)
    accepted = {row[0] for row in finished}
    return [
        *retried,
        *(
            outcome if outcome.retry_at is None else outcome._replace(retry_at=None)
            for outcome in final.values()
            if outcome.claim.run_id in accepted
        ),
    ]


def _schedule_retries(tx: Transaction, node_id: int, outcomes: Sequence[Outcome]) -> set[Outcome]:
    rows = [
        (outcome.claim.run_id, outcome.claim.attempt, None, outcome.retry_at, None, fit_reason(outcome.reason or ""))
        for outcome in outcomes
    ]
    delayed = tx.rows(_RETRY, rows, node=node_id)
    if not delayed:
        return set()
    started = {run_id: started_at for run_id, started_at, _ in delayed}
    retried = {outcome for outcome in outcomes if outcome.claim.run_id in started}
    earlier_attempts = [
        {
            "run_id": outcome.claim.run_id,
            "attempt": outcome.claim.attempt,
            "state": outcome.state.value,
            "reason": fit_reason(outcome.reason or ""),
            "node_id": node_id,
            "started_at": started[outcome.claim.run_id],
            "finished_at": outcome.finished_at,
        }
        for outcome in retried
    ]
    tx.execute(tx.upsert(attempts).on_conflict_do_nothing(), earlier_attempts)
    # A run that waits for its retry keeps its schedule's gate, but makes room under the concurrency limit.
    admit(tx, limit_gates=[gate for _, _, gate in delayed])
    tx.hint()
    return retried


def cancel_run(tx: Transaction, run_id: int, reason: str) -> None:
    _cancel(tx, runs.c.id == run_id, reason)


def cancel_runs(tx: Transaction, run_ids: Sequence[int], reason: str) -> None:
    _cancel(tx, among(runs.c.id, run_ids), reason)


def cancel_overlapping(tx: Transaction, trigger_ids: Sequence[int], reason: str) -> None:
    if trigger_ids:
        _cancel(tx, runs.c.overlap_gate.in_(trigger_ids) & (runs.c.rank != BACKFILL_RANK), reason)


def cancel_waiting(tx: Transaction, workflow_ids: Sequence[int], reason: str) -> None:
    _cancel(tx, among(runs.c.workflow_id, workflow_ids) & (runs.c.stage < Stage.RUNNING), reason)


def _cancel(tx: Transaction, which: ColumnElement[bool], reason: str) -> None:
    """Waiting runs end here. Running ones are asked to stop, and keep their slots and gates until they have."""
    lock_gates(tx)
    # In this order, so that a run which is claimed between the two statements is caught by the second.
    cancelled = tx.execute(
        update(runs)
        .where(which, runs.c.stage < Stage.RUNNING)
        .values(state=RunState.CANCELLED.value, stage=None, reason=reason, finished_at=tx.now)
        .returning(*GATES)
    ).all()
    tx.execute(update(runs).where(which, at_stage(Stage.RUNNING)).values(stop=reason))
    admit_after(tx, [tuple(row) for row in cancelled])
    tx.hint()


def reopen_run(tx: Transaction, run_id: int, route: Route) -> bool:
    """Queue a run that did not succeed for one more attempt. False if it is in no such state."""
    lock_gates(tx)
    reopenable = [state.value for state in (*FAILURES, RunState.CANCELLED)]
    overlap = select(triggers.c.overlap).where(triggers.c.id == runs.c.trigger_id).scalar_subquery()
    query = select(runs, overlap.label("overlap")).where(runs.c.id == run_id, runs.c.state.in_(reopenable))
    run = tx.execute(query.with_for_update(of=runs)).first()
    if run is None:
        return False
    if run.node_id is not None:
        kept = ("attempt", "state", "reason", "node_id", "started_at", "finished_at")
        tx.execute(insert(attempts).values(run_id=run_id, **{name: getattr(run, name) for name in kept}))
    gate, capacity = gate_or_none(route, run.variables, run.event)
    overlap_gate = None if run.overlap in (None, "allow") else run.trigger_id
    values: dict[str, Any] = {"node_id": None, "finished_at": None, "result": None, "reason": None}
    if run.due_at > tx.now or overlap_gate is None:
        values |= {"stage": Stage.DELAYED, "ready_at": max(run.due_at, tx.now)}
    else:
        values |= {"stage": Stage.BEHIND_OVERLAP}
    if run.attempt == 0:
        values |= {"version_id": route.version_id, "lane": keep_machine(run.lane, route.lane)}
    if run.rank != BACKFILL_RANK:
        values |= {"rank": -route.priority}
    values |= {"state": RunState.WAITING.value, "overlap_gate": overlap_gate, "limit_gate": gate, "capacity": capacity}
    tx.execute(update(runs).where(runs.c.id == run_id).values(values))
    admit(tx, [overlap_gate])
    tx.hint()
    return True
