"""Looking at workflows, and pausing and resuming them."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from tickwork.engine.attempt import zone_of
from tickwork.model.errors import ConflictError
from tickwork.model.roles import Role
from tickwork.model.runs import RunState
from tickwork.model.values import Json, storable
from tickwork.model.workflows import OwnerKind, StoredTrigger, StoredWorkflow
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_workflow
from tickwork.operations.saving import definition_of
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Moment, Page, View, moment
from tickwork.schedules.timetable import timetable
from tickwork.schedules.timing import Timing
from tickwork.schedules.wording import describe
from tickwork.store import workflows as store
from tickwork.store.backups_pausing import PAUSED_BY, release_held
from tickwork.store.gates import lock_gates
from tickwork.store.history import latest_runs
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import declared_triggers, keyed_schedule_counts, reset_positions


class TriggerView(View):
    id: str
    kind: str
    schedule: str | None
    """In plain words."""
    timezone: str | None
    overlap: str | None
    catchup: str | None
    next_due_at: Moment | None
    paused_by: str | None
    problem: str | None


class LastRun(View):
    id: int
    state: RunState
    started_at: Moment | None


class WorkflowView(View):
    id: str
    title: str | None
    state: Literal["active", "paused", "disabled", "dormant", "retired"]
    paused_by: str | None
    readonly: bool
    owner_kind: OwnerKind
    owner: str | None
    version: int
    overrides: dict[str, Json]
    triggers: list[TriggerView]
    keyed_schedules: int
    """How many schedules programs have added, besides the declared triggers."""
    next_due_at: Moment | None
    last_run: LastRun | None
    updated_at: Moment


class WorkflowDetail(WorkflowView):
    definition: dict[str, Json]


def list_workflows(
    caller: Caller,
    cursor: str | None = None,
    limit: int = DEFAULT_PAGE_SIZE,
    *,
    search: str = "",
    retired: bool = False,
) -> Page[WorkflowView]:
    with caller.database.read() as tx:
        found = store.list_workflows(
            tx, caller.workspace.id, retired=retired, search=storable(search), after=storable(cursor or ""), limit=limit
        )
        return Page(items=view_workflows(tx, found), next=found[-1].name if len(found) == limit else None)


def get_workflow(caller: Caller, name: str) -> WorkflowDetail:
    with caller.database.read() as tx:
        workflow = find_workflow(tx, caller, name)
        return WorkflowDetail(
            **dict(view_workflows(tx, [workflow])[0]), definition=json.loads(workflow.version.definition)
        )


def export_workflows(caller: Caller, names: Sequence[str] = ()) -> list[dict[str, Json]]:
    """Definitions as their owners wrote them. Without names, all but Tickwork's own."""
    with caller.database.read() as tx:
        found = [find_workflow(tx, caller, name) for name in names] or [
            each for each in store.list_workflows(tx, caller.workspace.id) if each.owner.kind != OwnerKind.BUILT_IN
        ]
    return [json.loads(workflow.version.definition) for workflow in found]


def unheard_workflows(caller: Caller, names: Sequence[str]) -> list[str]:
    """Those of them that start by themselves, and whose failures reach nobody although they have not said so."""
    with caller.database.read() as tx:
        stored = store.workflows_by_name(tx, caller.workspace.id, names).values()
    workflows = (definition_of(each) for each in stored if each.active)
    return [each.id for each in workflows if each.triggers and each.notify.to is None and not each.collaborators]


def pause_workflow(caller: Caller, name: str) -> None:
    """Its due times are skipped until it is resumed. Runs that are already queued go on."""
    _switch(caller, name, paused=True)


def resume_workflow(caller: Caller, name: str) -> None:
    _switch(caller, name, paused=False)


def _switch(caller: Caller, name: str, paused: bool) -> None:
    caller.require(Role.OPERATOR)

    def work(tx: Transaction) -> None:
        lock_gates(tx)
        workflow = find_workflow(tx, caller, name)
        if not paused and workflow.paused_by is None and not workflow.enabled:
            raise ConflictError(f'the workflow "{name}" is not paused, but has "enabled: false" in {workflow.owner}')
        set_paused(tx, caller, workflow, paused)

    caller.database.transact(work)


def set_paused(tx: Transaction, caller: Caller, workflow: StoredWorkflow, paused: bool) -> None:
    """The caller has checked the role, and holds the gate lock since it read the workflow."""
    if paused != (workflow.paused_by is not None):
        store.pause_workflow(tx, workflow.id, caller.who if paused else None)
        if workflow.paused_by == PAUSED_BY:
            release_held(tx, [workflow.id])
        caller.audit(tx, "workflow.pause" if paused else "workflow.resume", workflow.name)


def reset_workflow(caller: Caller, name: str) -> None:
    """Start its schedules again from now, after a wrong clock has left them in the future."""
    caller.require(Role.OPERATOR)

    def work(tx: Transaction) -> None:
        reset_positions(tx, find_workflow(tx, caller, name).id)
        caller.audit(tx, "workflow.reset", name)

    caller.database.transact(work)


def view_workflows(tx: Transaction, workflows: Sequence[StoredWorkflow]) -> list[WorkflowView]:
    ids = [workflow.id for workflow in workflows]
    triggers = defaultdict(list)
    for trigger in declared_triggers(tx, ids):
        triggers[trigger.workflow_id].append(trigger)
    keyed, last_runs = keyed_schedule_counts(tx, ids), latest_runs(tx, ids)
    views = []
    for workflow in workflows:
        own = [view_trigger(trigger, workflow) for trigger in triggers[workflow.id]]
        keyed_count, keyed_due_at = keyed.get(workflow.id, (0, None))
        due_times = [trigger.next_due_at for trigger in own] + [None if workflow.paused_by else moment(keyed_due_at)]
        last = last_runs.get(workflow.id)
        view = WorkflowView(
            id=workflow.name,
            title=workflow.title,
            state=_state(workflow),
            paused_by=workflow.paused_by,
            readonly=workflow.readonly,
            owner_kind=workflow.owner.kind,
            owner=workflow.owner.name or None,
            version=workflow.version.number,
            overrides=json.loads(workflow.version.overrides or "{}"),
            triggers=own,
            keyed_schedules=keyed_count,
            next_due_at=min(filter(None, due_times), default=None),
            last_run=last and LastRun(id=last.id, state=RunState(last.state), started_at=moment(last.started_at)),
            updated_at=moment(workflow.updated_at),
        )
        views.append(view)
    return views


def view_trigger(trigger: StoredTrigger, workflow: StoredWorkflow) -> TriggerView:
    words = zone = due_at = None
    paused_by = workflow.paused_by or trigger.paused_by
    # One that cannot be evaluated has a `problem`, and must not take the list down with it.
    with suppress(ValueError):
        if trigger.timing is not None:
            words, zone = _describe(trigger.timing), zone_of(trigger.timing)
            if trigger.next_due_at is not None and paused_by is None:
                due_at = timetable(trigger.timing).next_run_after(trigger.next_due_at - 1)
    return TriggerView(
        id=trigger.name,
        kind=trigger.kind,
        schedule=words,
        timezone=zone,
        overlap=trigger.overlap,
        catchup=trigger.catchup,
        next_due_at=moment(due_at, zone),
        paused_by=paused_by,
        problem=trigger.problem,
    )


@lru_cache(maxsize=4096)
def _describe(timing: str) -> str:
    return describe(Timing.from_text(timing), "en")


def _state(workflow: StoredWorkflow) -> Literal["active", "paused", "disabled", "dormant", "retired"]:
    if workflow.retired_at is not None:
        return "retired"
    if not workflow.enabled:
        return "disabled"
    return "paused" if workflow.paused_by else "dormant" if workflow.dormant else "active"


def workflow_ids(caller: Caller) -> list[str]:
    with caller.database.read() as tx:
        return store.workflow_names(tx, caller.workspace.id)
