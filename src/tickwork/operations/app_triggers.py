"""How app triggers and webhooks are doing, and polling one out of turn."""

from collections.abc import Sequence
from typing import Literal

from tickwork.model.errors import ConflictError, InvalidInputError
from tickwork.model.roles import Role
from tickwork.model.values import storable
from tickwork.model.workflows import StoredTrigger, StoredWorkflow
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_trigger, find_workflow
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Moment, Page, View, moment
from tickwork.store.polls import StoredPoll, ask_for_poll, polls_of
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import declared_triggers
from tickwork.store.webhooks import StoredWebhook, webhooks_of
from tickwork.store.workflows import list_workflows

# A poll this late has no node to make it.
STALLED_MS = 60_000

State = Literal["starting", "active", "failing", "stalled", "paused", "disabled"]


class TriggerHealth(View):
    workflow: str
    id: str
    kind: str
    state: State
    """`starting` until the first good poll; `stalled` when a poll is long overdue, because no node is up."""
    last_good_at: Moment | None
    """The last good poll, or the last accepted delivery."""
    next_poll_at: Moment | None
    """None while a poll is under way."""
    backlog: int
    """About how many items wait at the source; for a webhook, the deliveries held through a pause."""
    failures: int
    """Polls that have failed since the last good one."""
    last_error: str | None
    """It stays after the trigger has recovered."""
    last_error_at: Moment | None
    since: Moment | None
    """Older items start nothing."""


def list_trigger_health(
    caller: Caller, cursor: str | None = None, limit: int = DEFAULT_PAGE_SIZE, *, workflow: str | None = None
) -> Page[TriggerHealth]:
    """A page holds all the app triggers and webhooks of `limit` workflows, so it may be empty and not the last."""
    with caller.database.read() as tx:
        if workflow is not None:
            return Page(items=view_health(tx, [find_workflow(tx, caller, workflow)]))
        found = list_workflows(tx, caller.workspace.id, after=storable(cursor or ""), limit=limit)
        return Page(items=view_health(tx, found), next=found[-1].name if len(found) == limit else None)


def get_trigger_health(caller: Caller, workflow: str, trigger: str) -> TriggerHealth:
    with caller.database.read() as tx:
        stored = find_workflow(tx, caller, workflow)
        return _health_of(tx, stored, find_trigger(tx, stored, trigger))


def poll_now(caller: Caller, workflow: str, trigger: str) -> TriggerHealth:
    """Cuts a back-off short, but not a wait that the source asked for. A node makes the poll within a second."""
    caller.require(Role.OPERATOR)

    def work(tx: Transaction) -> TriggerHealth:
        stored = find_workflow(tx, caller, workflow)
        found = find_trigger(tx, stored, trigger)
        if found.kind == "webhook":
            raise InvalidInputError("a webhook is delivered to, not polled", "trigger")
        if (state := _health_of(tx, stored, found).state) in ("paused", "disabled"):
            raise ConflictError(f'the trigger "{found.name}" is {state}')
        ask_for_poll(tx, found.id)
        caller.audit(tx, "trigger.poll", stored.name, found.name)
        return _health_of(tx, stored, found)

    return caller.database.transact(work)


def view_health(tx: Transaction, workflows: Sequence[StoredWorkflow]) -> list[TriggerHealth]:
    places = {workflow.id: place for place, workflow in enumerate(workflows)}
    rows: dict[int, StoredPoll | StoredWebhook] = {each.trigger_id: each for each in polls_of(tx, places)}
    rows |= {each.trigger_id: each for each in webhooks_of(tx, places) if not each.is_gone}
    triggers = sorted(declared_triggers(tx, places), key=lambda trigger: places[trigger.workflow_id])
    return [
        _view(workflows[places[trigger.workflow_id]], trigger, rows[trigger.id], tx.now)
        for trigger in triggers
        if trigger.id in rows
    ]


def _health_of(tx: Transaction, workflow: StoredWorkflow, trigger: StoredTrigger) -> TriggerHealth:
    for health in view_health(tx, [workflow]):
        if health.id == trigger.name:
            return health
    raise InvalidInputError(f'"{trigger.name}" is a schedule, not an app trigger or a webhook', "trigger")


def _view(workflow: StoredWorkflow, trigger: StoredTrigger, row: StoredPoll | StoredWebhook, now: int) -> TriggerHealth:
    poll = row if isinstance(row, StoredPoll) else None
    state = _state(workflow, trigger, poll, now)
    return TriggerHealth(
        workflow=workflow.name,
        id=trigger.name,
        kind=trigger.kind,
        state=state,
        last_good_at=moment(row.last_good_at),
        next_poll_at=moment(poll.poll_at) if poll and not poll.token and state not in ("paused", "disabled") else None,
        backlog=row.backlog if isinstance(row, StoredPoll) else row.held,
        failures=poll.failures if poll else 0,
        last_error=row.last_error,
        last_error_at=moment(row.last_error_at),
        since=moment(poll.since) if poll else None,
    )


def _state(workflow: StoredWorkflow, trigger: StoredTrigger, poll: StoredPoll | None, now: int) -> State:
    if not workflow.active:
        return "disabled"
    if workflow.paused_by or trigger.paused_by:
        return "paused"
    if poll is None:
        return "active"
    # A resume leaves the poll due since before the pause.
    if now - max(poll.poll_at, workflow.updated_at) > STALLED_MS:
        return "stalled"
    return "failing" if poll.failures else "starting" if poll.last_good_at is None else "active"
