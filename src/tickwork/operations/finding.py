"""From the names that people give to what is stored, within the caller's workspace and nowhere else."""

import unicodedata

from tickwork.model.errors import NotFoundError
from tickwork.model.spelling import suggestion
from tickwork.model.values import storable
from tickwork.model.workflows import StoredTrigger, StoredWorkflow
from tickwork.operations.caller import Caller
from tickwork.store.history import StoredRun, runs_by_id
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import declared_triggers, triggers_by_name
from tickwork.store.variable_sets import StoredVariableSet, variable_sets_of
from tickwork.store.workflows import workflow_names, workflows_by_name

MAX_ID = 2**63 - 1
_CONTROL_TO_SPACE = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")


def find_workflow(tx: Transaction, caller: Caller, name: str, retired: bool = False) -> StoredWorkflow:
    """With `retired`, also one of which only the history is left."""
    name = storable(name)
    workflow = workflows_by_name(tx, caller.workspace.id, [name]).get(name)
    if workflow is None:
        close = suggestion(name[:100], workflow_names(tx, caller.workspace.id))
        raise NotFoundError(f'there is no workflow "{name[:100]}"{close}')
    if workflow.retired_at is not None and not retired:
        raise NotFoundError(f'the workflow "{name}" has been retired')
    return workflow


def find_trigger(tx: Transaction, workflow: StoredWorkflow, name: str, retired: bool = False) -> StoredTrigger:
    key = workflow.id, storable(name)
    trigger = triggers_by_name(tx, [key]).get(key)
    if trigger is None or (trigger.retired_at is not None and not retired):
        known = ", ".join(each.name for each in declared_triggers(tx, [workflow.id])[:20]) or "none"
        raise NotFoundError(f'the workflow "{workflow.name}" has no trigger "{key[1][:100]}"; it declares {known}')
    return trigger


def find_run(tx: Transaction, caller: Caller, run_id: int) -> StoredRun:
    run = runs_by_id(tx, [run_id]).get(run_id) if 0 < run_id <= MAX_ID else None
    if run is None or run.workspace_id != caller.workspace.id:
        raise NotFoundError(f"there is no run {run_id}")
    return run


def find_variable_set(tx: Transaction, workflow_id: int, name: str) -> StoredVariableSet:
    sets, name = variable_sets_of(tx, workflow_id), tidy_set_name(name)
    if name not in sets:
        raise NotFoundError(f'the workflow has no variable set "{name[:100]}"; it has {", ".join(sets) or "none"}')
    return sets[name]


def tidy_set_name(name: str) -> str:
    """On one line, and composed, as it will be typed."""
    return unicodedata.normalize("NFC", storable(name)).translate(_CONTROL_TO_SPACE).strip()
