"""Stills a restored database, and lets it go on.

The installation lived on after its backup, so whatever the backup was about to do may have been done.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, select, true, update

from tickwork.model.nodes import NodeState
from tickwork.model.runs import Cause, Gap, RunState, Stage
from tickwork.model.workflows import OwnerKind
from tickwork.store.alert_records import DeliveryState
from tickwork.store.arrivals import Arrival, close_stretches, record_arrivals
from tickwork.store.attempts import reopen_run
from tickwork.store.gates import lock_gates
from tickwork.store.polls import IS_RUNNING, WITH_WORKFLOWS
from tickwork.store.positions import routes_of
from tickwork.store.queue import add_gaps
from tickwork.store.sql import among, at_stage
from tickwork.store.tables.accounts import links, sessions
from tickwork.store.tables.alerts import deliveries, incidents, watched_runs
from tickwork.store.tables.nodes import nodes
from tickwork.store.tables.polls import polls, watches
from tickwork.store.tables.runs import runs
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.tables.workspaces import workspaces
from tickwork.store.transaction import Transaction
from tickwork.store.webhooks import releasable_webhooks, take_held
from tickwork.store.workflows import pause_workflow

# These two are also how `resume_restored` finds its own. No user's name has this form.
PAUSED_BY = "a restore from backup"
HELD = "set aside by a restore from backup, until `tickwork restore --resume`"
IN_DOUBT = "it was waiting when the backup was taken, and may have run since"
INTERRUPTED = "it was running when the backup was taken"
RETIRED = "it was set aside by a restore from backup, and its workflow was retired before the resume"
# `tickwork why` reads what follows "paused by".
PASSED_OVER = f"paused by {PAUSED_BY}, which passed over an unknown number of items, since they may have had their runs"
IS_HELD = (runs.c.state == RunState.CANCELLED.value) & (runs.c.reason == HELD)


class GivenUp(NamedTuple):
    """One workflow's runs that may or may not have done their work."""

    workspace: str
    workflow: str
    state: RunState
    runs: list[int]


class PassedOver(NamedTuple):
    """An app trigger whose items from `since` on start no runs."""

    workspace: str
    workflow: str
    trigger: str
    since: int


class Stilled(NamedTuple):
    paused_workflows: int
    held_runs: int
    unsent_alerts: int
    given_up: list[GivenUp]
    passed_over: list[PassedOver]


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
    lost = _give_up(tx, at_stage(Stage.RUNNING), RunState.LOST, INTERRUPTED)
    # Nothing starts early, so a run whose time is still to come has not run.
    held = _end_runs(tx, true() if redo else runs.c.due_at > tx.now, RunState.CANCELLED, HELD)
    cancelled = _give_up(tx, true(), RunState.CANCELLED, IN_DOUBT)
    passed_over = [] if redo else _restart_polls(tx)
    # Tickwork's own task is shown nowhere, and has nothing to repeat, until it is used.
    unused = (workflows.c.owner_kind == OwnerKind.BUILT_IN.value) & workflows.c.dormant
    pausing = update(workflows).where(workflows.c.paused_by.is_(None), workflows.c.retired_at.is_(None), ~unused)
    paused = tx.execute(pausing.values(paused_by=PAUSED_BY, paused_at=tx.now)).rowcount
    return Stilled(paused, held, _silence_alerts(tx), lost + cancelled, passed_over)


def _end_runs(tx: Transaction, which: ColumnElement[bool], state: RunState, reason: str) -> int:
    statement = update(runs).where(runs.c.stage.is_not(None), which)
    ended = statement.values(state=state.value, reason=reason, stage=None, stop=None, finished_at=tx.now)
    return tx.execute(ended).rowcount


def _give_up(tx: Transaction, which: ColumnElement[bool], state: RunState, reason: str) -> list[GivenUp]:
    query = select(workspaces.c.name, workflows.c.name, runs.c.id).select_from(
        workflows.join(workspaces).join(runs, runs.c.workflow_id == workflows.c.id)
    )
    found = defaultdict(list)
    for workspace, workflow, run_id in tx.execute(query.where(runs.c.stage.is_not(None), which)):
        found[workspace, workflow].append(run_id)
    _end_runs(tx, which, state, reason)
    return [GivenUp(*names, state, sorted(ids)) for names, ids in sorted(found.items())]


def _restart_polls(tx: Transaction) -> list[PassedOver]:
    """From now, as a new trigger does, but with its seen keys."""
    read_until = func.coalesce(polls.c.last_good_at, polls.c.since, triggers.c.created_at)
    query = select(
        workflows.c.id, polls.c.trigger_id, workspaces.c.name, workflows.c.name, triggers.c.name, read_until
    ).select_from(WITH_WORKFLOWS.join(workspaces))
    # One whose start lies ahead has had no items.
    has_begun = polls.c.since.is_(None) | (polls.c.since <= tx.now)
    running = {(row[0], row[1]): PassedOver._make(row[2:]) for row in tx.execute(query.where(IS_RUNNING, has_begun))}
    statement = update(polls).where(among(polls.c.trigger_id, [trigger_id for _, trigger_id in running]))
    tx.execute(statement.values(cursor=None, since=tx.now, token=None, backlog=0, poll_at=tx.now, moved_at=tx.now))
    routes = routes_of(tx, {workflow_id for workflow_id, _ in running})
    for (workflow_id, trigger_id), each in running.items():
        gap = Gap(RunState.SKIPPED, Cause.PAUSE, PASSED_OVER, min(each.since, tx.now), tx.now)
        add_gaps(tx, [(routes[workflow_id], trigger_id, gap)])
    close_stretches(tx, [trigger_id for _, trigger_id in running])
    return sorted(running.values())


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
    present = tx.execute(select(workflows.c.id).where(workflows.c.retired_at.is_(None))).scalars().all()
    queued = release_held(tx, present)
    tx.execute(update(runs).where(IS_HELD).values(reason=RETIRED))
    return Resumed(len(paused), queued)


def release_held(tx: Transaction, workflow_ids: Collection[int]) -> int:
    """Queue these workflows' runs that a restore set aside, and return their number."""
    query = select(runs.c.id, runs.c.workflow_id).where(IS_HELD, among(runs.c.workflow_id, workflow_ids))
    held = tx.execute(query.order_by(runs.c.due_at, runs.c.id)).all()
    routes = routes_of(tx, {workflow_id for _, workflow_id in held})
    return sum(reopen_run(tx, run_id, routes[workflow_id]) for run_id, workflow_id in held)
