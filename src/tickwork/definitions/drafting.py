"""From a definition and its overrides to the flat records that the store keeps and the engine reads."""

import json
from collections.abc import Callable, Mapping

from tickwork.definitions.overrides import tune_schedules, tune_work
from tickwork.definitions.triggers import Schedule, Trigger
from tickwork.definitions.workflow import Workflow
from tickwork.model.concurrency import Limit
from tickwork.model.durations import millis
from tickwork.model.errors import InvalidInputError
from tickwork.model.lanes import app_tag, lane_of
from tickwork.model.succession import successors
from tickwork.model.values import MAX_VARIABLES_BYTES, to_json
from tickwork.model.workflows import Owner, TriggerDraft, WorkflowDraft
from tickwork.schedules.calendars import Calendar
from tickwork.schedules.zones import machine_zone_name
from tickwork.steps.task import TaskStep

MAX_DEFINITION_BYTES = 8 * 1024 * 1024

Calendars = Callable[[str], Calendar]


def definition_text(workflow: Workflow) -> str:
    return to_json(workflow.to_data(), "the workflow", MAX_DEFINITION_BYTES)


def tuned(workflow: Workflow, overrides: str | None) -> Workflow:
    """The workflow as it runs. Its triggers are in the same order, and go by the declared ones' names."""
    if not overrides:
        return workflow
    changes = json.loads(overrides)
    return Workflow.from_data(tune_schedules(tune_work(workflow.to_data(), changes), workflow.trigger_names, changes))


def draft_workflow(
    declared: Workflow,
    *,
    owner: Owner,
    folder: str | None,
    trusted: bool,
    overrides: str | None,
    calendars: Calendars,
    default_zones: Mapping[str, str | None],
) -> WorkflowDraft:
    """`default_zones` names every stored trigger, with the zone that it was given when first saved if it names none."""
    if renamed := successors(default_zones, {each.name: each.kind for each in declared.triggers}):
        default_zones = {renamed.get(name, name): zone for name, zone in default_zones.items()}
        overrides = _follow_renaming(overrides, renamed)
    workflow = tuned(declared, overrides)
    triggers = []
    for index, (name, trigger) in enumerate(zip(declared.trigger_names, workflow.triggers, strict=True)):
        try:
            triggers.append(draft_trigger(workflow.id, name, trigger, calendars, default_zones.get(name)))
        except InvalidInputError as error:
            raise InvalidInputError(str(error), f"triggers[{index}].{error.field or trigger.kind}") from None
    tasks = [step for step in workflow.steps if isinstance(step, TaskStep)]
    limit = workflow.concurrency
    return WorkflowDraft(
        name=workflow.id,
        title=workflow.title,
        owner=owner,
        definition=definition_text(declared),
        overrides=overrides,
        folder=folder,
        trusted=trusted,
        enabled=workflow.enabled,
        lane=lane_of([*workflow.labels, *(app_tag(step.app) for step in tasks)]),
        priority=workflow.priority,
        concurrency=Limit(limit.limit, limit.key, workflow.variables if limit.key else {}).to_text() if limit else None,
        expect_success_within=millis(workflow.expect_success_within) if workflow.expect_success_within else None,
        retries=workflow.retries,
        retry_delay=millis(workflow.retry_delay),
        tasks=frozenset(step.task for step in tasks),
        triggers=tuple(triggers),
    )


def _follow_renaming(overrides: str | None, renamed: Mapping[str, str]) -> str | None:
    changes = json.loads(overrides or "{}")
    schedules = changes.get("schedules", {})
    if not (moved := {new: schedules.pop(old) for old, new in renamed.items() if old in schedules}):
        return overrides
    return json.dumps({**changes, "schedules": schedules | moved}, sort_keys=True)


def draft_trigger(
    workflow_id: str, name: str, trigger: Trigger, calendars: Calendars, default_zone: str | None = None
) -> TriggerDraft:
    variables = to_json(trigger.variables, "variables", MAX_VARIABLES_BYTES) if trigger.variables else None
    if not isinstance(trigger, Schedule):
        return TriggerDraft(name, trigger.kind, variables)
    default_zone = None if trigger.timezone else default_zone or machine_zone_name()
    timing = trigger.timing(default_zone or "UTC", calendars, f"{workflow_id}/{name}")
    return TriggerDraft(
        name=name,
        kind=trigger.kind,
        variables=variables,
        timing=timing.to_text() if timing else None,
        default_zone=default_zone,
        calendar=timing.calendar.name if timing and timing.calendar else None,
        overlap=trigger.overlap_policy,
        catchup=trigger.catchup,
        max_waiting=trigger.max_waiting,
        max_runs=trigger.max_runs,
    )
