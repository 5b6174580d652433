"""`video-project`, the task that every workspace has. It is stored when it is first looked for, and starts dormant."""

from tickwork.definitions.drafting import draft_workflow
from tickwork.definitions.workflow import Workflow
from tickwork.model.workflows import Owner, OwnerKind, StoredWorkflow
from tickwork.operations.calendars import calendars_of
from tickwork.operations.caller import Caller
from tickwork.store.gates import lock_gates
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import route_of, save_workflows, set_dormant, workflows_by_name

BUILT_IN_APP = "built-in"
VIDEO_PROJECT = "video-project"

_DEFINITION = {
    "id": VIDEO_PROJECT,
    "title": "Recording plans",
    # A cycle is brief, and a window's edge should not wait behind a long queue.
    "priority": 1000,
    "triggers": [{"id": "schedule", "every": 1, "timezone": "UTC"}],
    "steps": [
        {
            "task": VIDEO_PROJECT,
            "app": BUILT_IN_APP,
            "items": True,
            "batch_size": 40,
            "batch_timeout": 10,
            # Side by side, so that no recorder's batches wait behind another's.
            "batch_concurrency": 1000,
        }
    ],
}


def ensure_built_in(caller: Caller) -> None:
    with caller.database.read() as tx:
        if route_of(tx, caller.workspace.id, VIDEO_PROJECT) is not None:
            return
    caller.database.transact(lambda tx: built_in_task(tx, caller.workspace.id))


def built_in_task(tx: Transaction, workspace_id: int) -> StoredWorkflow:
    """Takes the gate lock. A workflow of someone else's that already has the name is returned as it is."""
    lock_gates(tx)
    stored = workflows_by_name(tx, workspace_id, [VIDEO_PROJECT])
    if VIDEO_PROJECT in stored and stored[VIDEO_PROJECT].retired_at is None:
        return stored[VIDEO_PROJECT]
    draft = draft_workflow(
        Workflow.from_data(_DEFINITION),
        owner=Owner(OwnerKind.BUILT_IN),
        folder=None,
        trusted=False,
        overrides=None,
        calendars=calendars_of(tx, workspace_id),
        default_zones={},
    )
    set_dormant(tx, list(save_workflows(tx, workspace_id, [draft], stored, "Tickwork").values()), True)
    return workflows_by_name(tx, workspace_id, [VIDEO_PROJECT])[VIDEO_PROJECT]
