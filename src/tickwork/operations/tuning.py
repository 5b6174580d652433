"""Operators' overrides: the period, timeout, batches and overlap of any workflow, whoever owns it."""

import json

from pydantic import ConfigDict, Field

from tickwork.definitions.overrides import ALL_SCHEDULES, PERIODS, batched_steps
from tickwork.definitions.schedule import Overlap, Schedule
from tickwork.definitions.workflow import Workflow
from tickwork.model.durations import Duration
from tickwork.model.errors import InvalidInputError
from tickwork.model.roles import Role
from tickwork.model.spec import Spec
from tickwork.model.values import Json
from tickwork.model.workflows import StoredWorkflow
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_workflow
from tickwork.operations.saving import definition_of, save_again
from tickwork.operations.workflows import WorkflowView, view_workflows
from tickwork.store.gates import lock_gates
from tickwork.store.transaction import Transaction

MAX_BATCH_SIZE = 1_000_000


class Tuning(Spec):
    """What is left out stays as it is."""

    # FastAPI cannot take a model that is not yet built as a body.
    model_config = ConfigDict(defer_build=False)

    every: Duration | None = None
    cron: str | None = Field(default=None, min_length=1, max_length=1000)
    overlap: Overlap | None = None
    trigger: str | None = Field(default=None, description="The schedule that every, cron and overlap are for.")
    timeout: Duration | None = None
    batch_size: int | None = Field(default=None, ge=1, le=MAX_BATCH_SIZE, strict=True)
    batch_timeout: Duration | None = None


def tune_workflow(caller: Caller, name: str, tuning: Tuning, *, reset: bool = False) -> WorkflowView:
    """With `reset`, the earlier tuning goes first."""
    caller.require(Role.OPERATOR)
    if tuning.trigger is not None and not (tuning.every or tuning.cron or tuning.overlap):
        raise InvalidInputError("trigger says which schedule every, cron or overlap is for; give one", "trigger")

    def work(tx: Transaction) -> WorkflowView:
        lock_gates(tx)
        workflow = find_workflow(tx, caller, name)
        if (tuning.batch_size or tuning.batch_timeout) and not batched_steps(json.loads(workflow.version.definition)):
            field = "batch_size" if tuning.batch_size else "batch_timeout"
            raise InvalidInputError(f'{field}: the workflow "{name}" has no step with items to make batches of', field)
        apply_tuning(tx, caller, workflow, tuning, reset=reset)
        return view_workflows(tx, [find_workflow(tx, caller, name)])[0]

    return caller.database.transact(work)


def apply_tuning(
    tx: Transaction,
    caller: Caller,
    stored: StoredWorkflow,
    tuning: Tuning,
    *,
    reset: bool = False,
    workflow: Workflow | None = None,
) -> None:
    """The caller holds the gate lock since it read `stored`. `workflow` replaces the definition at the same time."""
    declared = workflow or definition_of(stored)
    overrides = {} if reset else json.loads(stored.version.overrides or "{}")
    changes = tuning.model_dump(mode="json", exclude_none=True)
    _tune_work(overrides, changes, declared)
    for key in (*PERIODS, "overlap"):
        if key in changes:
            _tune_schedule(overrides.setdefault("schedules", {}), key, changes[key], declared, tuning.trigger)
    text = json.dumps(overrides, sort_keys=True) if overrides else None
    if text != stored.version.overrides or workflow is not None:
        save_again(tx, caller, stored, text, declared)
    if text != stored.version.overrides:
        caller.audit(tx, "workflow.tune", stored.name, text or "reset")


def _tune_work(overrides: dict[str, Json], changes: dict[str, Json], declared: Workflow) -> None:
    if changes.keys() & {"timeout", "batch_timeout"} and not any(step.has_items for step in declared.steps):
        # Here both mean the same, and the later one holds.
        overrides.pop("timeout", None)
        overrides.pop("batch_timeout", None)
    overrides |= {key: changes[key] for key in ("timeout", "batch_size", "batch_timeout") if key in changes}


def _tune_schedule(
    schedules: dict[str, dict[str, Json]], key: str, value: Json, declared: Workflow, trigger: str | None
) -> None:
    periodic = [each for each in declared.triggers if isinstance(each, Schedule) and each.kind in PERIODS]
    fitting = [each for each in periodic if key in (each.kind, "overlap")]
    chosen = [each for each in fitting if trigger in (None, each.name)]
    names = ", ".join(each.name for each in fitting[:20])
    if not chosen:
        kind = "cron or interval schedule" if key == "overlap" else f'schedule with "{key}"'
        which = f' named "{trigger}"; it has {names}' if fitting else ""
        raise InvalidInputError(f'the workflow "{declared.id}" has no {kind}{which}', "trigger" if fitting else key)
    if len(chosen) > 1 and key != "overlap":
        raise InvalidInputError(f"say with trigger which schedule is meant: {names}", "trigger")
    # A schedule without an id is renamed when its owner changes its timing, and the tuning should outlast that.
    if len(chosen) > 1 or (len(periodic) == 1 and chosen[0].id is None):
        for name in list(schedules):
            schedules[name].pop(key, None)
            if not schedules[name]:
                del schedules[name]
        schedules.setdefault(ALL_SCHEDULES, {})[key] = value
    else:
        schedules.setdefault(chosen[0].name, {})[key] = value
