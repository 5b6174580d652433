"""A workspace at a glance: what needs attention, and how its recent runs went."""

from collections import Counter
from collections.abc import Collection
from typing import Literal

from tickwork.model.errors import InvalidInputError
from tickwork.model.runs import RunState
from tickwork.operations.app_triggers import STALLED_MS, view_health
from tickwork.operations.caller import Caller
from tickwork.operations.run_views import RunView, view_runs
from tickwork.operations.views import Moment, View, moment
from tickwork.store import overview as store
from tickwork.store.alert_records import AlertKind
from tickwork.store.history import runs_by_id
from tickwork.store.nodes import busy_slots, live_nodes
from tickwork.store.transaction import Transaction

MAX_LISTED = 5
MAX_COUNTED_WAITING = 10_000
MAX_TALLIED_RUNS = 40_000
MAX_TITLES = 500
MAX_HOURS = 24
BUCKETS = 48
# A shorter wait is the ordinary work of the queue.
HELD_UP_MS = 60_000
LATENESS_EDGES_MS = (100, 1000, 10_000, 60_000, 600_000)


class FailingWorkflow(View):
    """It has not succeeded since it last failed."""

    workflow: str
    title: str | None
    run: int | None
    state: RunState
    reason: str | None
    at: Moment


class OverdueWorkflow(View):
    """Its `expect_success_within` has run out."""

    workflow: str
    title: str | None
    expected_at: Moment


class HeldUpWorkflow(View):
    first: RunView
    runs: int
    since: Moment


class SickTrigger(View):
    workflow: str
    title: str | None
    trigger: str
    state: Literal["failing", "stalled", "broken"]
    error: str | None


class Overview(View):
    """Each list holds the first few."""

    at: Moment
    workflows: int
    has_scheduler: bool
    slots: int
    busy_slots: int
    """With the work of every workspace."""
    running: int
    waiting: int
    """The runs that are due, as far as they are counted."""
    waiting_is_cut: bool
    failing: list[FailingWorkflow]
    failing_count: int
    overdue: list[OverdueWorkflow]
    overdue_count: int
    held_up: list[HeldUpWorkflow]
    held_up_count: int
    sick_triggers: list[SickTrigger]
    has_more_sick_triggers: bool


class ActivityBucket(View):
    starts_at: Moment
    states: dict[RunState, int]


class Activity(View):
    starts_at: Moment
    ends_at: Moment
    counted_from: Moment | None
    """Set if there were more runs than are tallied, so that those before this time are left out."""
    buckets: list[ActivityBucket]
    states: dict[RunState, int]
    lateness: list[int]
    """First attempts by their wait: under each of LATENESS_EDGES_MS, then the rest."""


def get_overview(caller: Caller) -> Overview:
    workspace_id = caller.workspace.id
    with caller.database.snapshot() as tx:
        nodes, busy = live_nodes(tx), busy_slots(tx)
        workers = [node for node in nodes if node.serves("")]
        failing, failing_count = store.open_incidents(tx, workspace_id, AlertKind.FAILURE, MAX_LISTED)
        overdue, overdue_count = store.open_incidents(tx, workspace_id, AlertKind.OVERDUE, MAX_LISTED)
        backlogs = store.backlogs(tx, workspace_id, MAX_COUNTED_WAITING)
        held_up = [each for each in backlogs if tx.now - each.since >= HELD_UP_MS]
        waiting, sick = sum(each.size for each in backlogs), _sick_triggers(tx, workspace_id)
        return Overview(
            at=moment(tx.now),
            workflows=store.count_workflows(tx, workspace_id),
            has_scheduler=any(node.fires_schedules for node in nodes),
            slots=sum(node.slots for node in workers),
            busy_slots=sum(busy.get(node.id, 0) for node in workers),
            running=store.count_running(tx, workspace_id),
            waiting=min(waiting, MAX_COUNTED_WAITING),
            waiting_is_cut=waiting >= MAX_COUNTED_WAITING,
            failing=list(map(_failing, failing)),
            failing_count=failing_count,
            overdue=list(map(_overdue, overdue)),
            overdue_count=overdue_count,
            held_up=_held_up(tx, held_up[:MAX_LISTED]),
            held_up_count=len(held_up),
            sick_triggers=sick[:MAX_LISTED],
            has_more_sick_triggers=len(sick) > MAX_LISTED,
        )


def get_activity(caller: Caller, hours: int) -> Activity:
    """The runs that fell due in the last `hours`."""
    if not 1 <= hours <= MAX_HOURS:
        raise InvalidInputError(f"hours: {hours} is outside 1-{MAX_HOURS}", "hours")
    width = hours * 3_600_000 // BUCKETS
    with caller.database.read() as tx:
        since = tx.now - width * BUCKETS
        after_id, floor_at = store.history_floor(tx, caller.workspace.id, MAX_TALLIED_RUNS) or (0, 0)
        tallies = store.tally_runs(tx, caller.workspace.id, after_id, since, width, LATENESS_EDGES_MS)
    buckets: list[Counter[RunState]] = [Counter() for _ in range(BUCKETS)]
    lateness = [0] * (len(LATENESS_EDGES_MS) + 1)
    for tally in tallies:
        buckets[min(tally.bucket, BUCKETS - 1)][RunState(tally.state)] += tally.size
        if tally.lateness is not None:
            lateness[tally.lateness] += tally.size
    return Activity(
        starts_at=moment(since),
        ends_at=moment(tx.now),
        counted_from=moment(floor_at) if floor_at >= since else None,
        buckets=[ActivityBucket(starts_at=moment(since + n * width), states=each) for n, each in enumerate(buckets)],
        states=sum(buckets, Counter()),
        lateness=lateness,
    )


def workflow_titles(caller: Caller, ids: Collection[str] | None = None) -> dict[str, str]:
    """Without `ids`, of the first workflows, for a person to pick from."""
    with caller.database.read() as tx:
        return store.workflow_titles(tx, caller.workspace.id, ids, MAX_TITLES)


def _failing(incident: store.OpenIncident) -> FailingWorkflow:
    facts = incident.facts
    return FailingWorkflow(
        workflow=incident.workflow,
        title=incident.title,
        run=facts.run_id,
        state=RunState(facts.state or RunState.FAILED),
        reason=facts.reason,
        at=moment(facts.at),
    )


def _overdue(incident: store.OpenIncident) -> OverdueWorkflow:
    expected_at = moment(incident.facts.due_at or incident.facts.at)
    return OverdueWorkflow(workflow=incident.workflow, title=incident.title, expected_at=expected_at)


def _held_up(tx: Transaction, backlogs: list[store.Backlog]) -> list[HeldUpWorkflow]:
    firsts = {run.id: run for run in view_runs(tx, list(runs_by_id(tx, [each.first_id for each in backlogs]).values()))}
    return [
        HeldUpWorkflow(first=firsts[each.first_id], runs=each.size, since=moment(each.since))
        for each in backlogs
        if each.first_id in firsts
    ]


def _sick_triggers(tx: Transaction, workspace_id: int) -> list[SickTrigger]:
    broken = [
        SickTrigger(workflow=each.workflow, title=each.title, trigger=each.trigger, state="broken", error=each.problem)
        for each in store.broken_triggers(tx, workspace_id, MAX_LISTED + 1)
    ]
    suspects = store.workflows_with_bad_polls(tx, workspace_id, tx.now - STALLED_MS, MAX_LISTED + 1)
    titles = {each.name: each.title for each in suspects}
    return broken + [
        SickTrigger(
            workflow=each.workflow,
            title=titles[each.workflow],
            trigger=each.id,
            state=each.state,
            error=each.last_error if each.failures else None,
        )
        for each in view_health(tx, suspects)
        if each.state == "failing" or each.state == "stalled"
    ]
