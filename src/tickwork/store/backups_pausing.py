"""Stills a restored database, and lets it go on.

The installation lived on after its backup, so whatever the backup was about to do may have been done.
"""

from typing import NamedTuple

from sqlalchemy import ColumnElement, case, delete, select, true, update

from tickwork.model.nodes import NodeState
from tickwork.model.runs import Cause, RunState, Stage
from tickwork.model.workflows import OwnerKind
from tickwork.store.alert_records import DeliveryState
from tickwork.store.arrivals import Arrival, record_arrivals
from tickwork.store.attempts import reopen_run
from tickwork.store.gates import lock_gates
from tickwork.store.polls import IS_RUNNING, WITH_WORKFLOWS
from tickwork.store.positions import routes_of
from tickwork.store.sql import among, at_stage
from tickwork.store.tables.accounts import links, sessions
from tickwork.store.tables.alerts import deliveries, incidents, watched_runs
from tickwork.store.tables.nodes import nodes
from tickwork.store.tables.polls import polls, watches
from tickwork.store.tables.runs import runs
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.transaction import Transaction
from tickwork.store.webhooks import releasable_webhooks, take_held
from tickwork.store.workflows import pause_workflow

# These two are also how `resume_restored` finds its own. No user's name has this form.
PAUSED_BY = "a restore from backup"
HELD = "set aside by a restore from backup, until `tickwork restore --resume`"
IN_DOUBT = "it was waiting when the backup was taken, and may have run since"
INTERRUPTED = "it was running when the backup was taken"
PASSED_OVER = "items that came between the backup and its restore were passed over, since they may have had their runs"


class Stilled(NamedTuple):
    paused_workflows: int
    held_runs: int
    cancelled_runs: int
    lost_runs: int
    restarted_polls: int
    unsent_alerts: int


class Resumed(NamedTuple):
    workflows: int
    runs: int


def still_restored(tx: Transaction, redo: bool) -> Stilled:
    """With `redo`, what is in doubt is kept for the resume. Without, it is recorded and given up."""
    lock_gates(tx)
    tx.execute(update(nodes).where(nodes.c.ended_at.is_(None)).values(state=NodeState.LOST.value, ended_at=tx.now))
    # A link that has been used, or a session that was ended, must not work again.
    for table in (links, sessions, watches, watched_runs):
        tx.execute(delete(table))
    tx.execute(update(triggers).where(triggers.c.kind == "boot").values(timed_at=tx.now))
    for hook in releasable_webhooks(tx):
        if hook.is_running and (events := take_held(tx, hook.trigger_id, hook.held)):
            record_arrivals(tx, hook.trigger_id, list(map(Arrival, events)))
    lost = _end_runs(tx, at_stage(Stage.RUNNING), RunState.LOST, INTERRUPTED)
    # Nothing starts early, so a run whose time is still to come has not run.
    held = _end_runs(tx, true() if redo else runs.c.due_at > tx.now, RunState.CANCELLED, HELD)
    cancelled = _end_runs(tx, true(), RunState.CANCELLED, IN_DOUBT)
    restarted = 0 if redo else _restart_polls(tx)
    # Tickwork's own task is shown nowhere, and has nothing to repeat, until it is used.
    unused = (workflows.c.owner_kind == OwnerKind.BUILT_IN.value) & workflows.c.dormant
    pausing = update(workflows).where(workflows.c.paused_by.is_(None), workflows.c.retired_at.is_(None), ~unused)
    paused = tx.execute(pausing.values(paused_by=PAUSED_BY, paused_at=tx.now)).rowcount
    return Stilled(paused, held, cancelled, lost, restarted, _silence_alerts(tx))


def _end_runs(tx: Transaction, which: ColumnElement[bool], state: RunState, reason: str) -> int:
    statement = update(runs).where(runs.c.stage.is_not(None), which)
    ended = statement.values(state=state.value, reason=reason, stage=None, stop=None, finished_at=tx.now)
    return tx.execute(ended).rowcount


def _restart_polls(tx: Transaction) -> int:
    """From now, as a new trigger does, but with its seen keys."""
    running = tx.execute(select(polls.c.trigger_id).select_from(WITH_WORKFLOWS).where(IS_RUNNING)).scalars().all()
    since = case((polls.c.since > tx.now, polls.c.since), else_=tx.now)
    statement = update(polls).where(among(polls.c.trigger_id, running))
    tx.execute(statement.values(cursor=None, since=since, token=None, backlog=0, poll_at=tx.now, moved_at=tx.now))
    for trigger_id in running:
        record_arrivals(tx, trigger_id, [Arrival(None, Cause.PAUSE, PASSED_OVER)])
    return len(running)


def _silence_alerts(tx: Transaction) -> int:
    tx.execute(update(incidents).values(untold=0, told_ongoing=incidents.c.ongoing, told_at=tx.now))
    waiting = update(deliveries).where(deliveries.c.next_at.is_not(None))
    error = "it was waiting when the backup was taken, and may have been sent since"
    return tx.execute(waiting.values(state=DeliveryState.UNSENT.value, next_at=None, error=error)).rowcount


def resume_restored(tx: Transaction) -> Resumed:
    lock_gates(tx)
    paused = tx.execute(select(workflows.c.id).where(workflows.c.paused_by == PAUSED_BY)).scalars().all()
    for workflow_id in paused:
        pause_workflow(tx, workflow_id, None)
    query = (
        select(runs.c.id, runs.c.workflow_id)
        .join(workflows, workflows.c.id == runs.c.workflow_id)
        .where(runs.c.state == RunState.CANCELLED.value, runs.c.reason == HELD, workflows.c.retired_at.is_(None))
    )
    held = tx.execute(query.order_by(runs.c.due_at, runs.c.id)).all()
    routes = routes_of(tx, {workflow_id for _, workflow_id in held})
    return Resumed(len(paused), sum(reopen_run(tx, run_id, routes[workflow_id]) for run_id, workflow_id in held))
