"""Operators' overrides. A workflow shows its own under `overrides`."""

from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.operations import tuning
from tickwork.operations.tuning import Tuning
from tickwork.operations.workflows import WorkflowView

router = new_router("workflows")


@router.patch("/workflows/{workflow_id}/overrides")
def tune_workflow(caller: CurrentCaller, workflow_id: str, body: Tuning) -> WorkflowView:
    """Works on readonly workflows too, and survives the next apply or restart."""
    return tuning.tune_workflow(caller, workflow_id, body)


@router.delete("/workflows/{workflow_id}/overrides")
def reset_tuning(caller: CurrentCaller, workflow_id: str) -> WorkflowView:
    """Back to what the workflow's owner wrote."""
    return tuning.tune_workflow(caller, workflow_id, Tuning(), reset=True)
