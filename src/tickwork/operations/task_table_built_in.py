"""`video-project`, the task that every workspace has. It is stored with the workspace, and starts dormant."""

from tickwork.definitions.drafting import draft_workflow
from tickwork.definitions.workflow import Workflow
from tickwork.model.workflows import VIDEO_PROJECT, Owner, OwnerKind
from tickwork.operations.calendars import calendars_of
from tickwork.store.gates import lock_gates
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import route_of, save_workflows, set_dormant
from tickwork.store.workspaces import all_workspaces

BUILT_IN_APP = "built-in"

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


def store_built_in(tx: Transaction) -> None:
    """Give the task to each workspace that lacks it."""
    lock_gates(tx)
    for workspace in all_workspaces(tx):
        if route_of(tx, workspace.id, VIDEO_PROJECT) is None:
            draft = draft_workflow(
                Workflow.from_data(_DEFINITION),
                owner=Owner(OwnerKind.BUILT_IN),
                folder=None,
                trusted=False,
                overrides=None,
                calendars=calendars_of(tx, workspace.id),
                default_zones={},
            )
            set_dormant(tx, save_workflows(tx, workspace.id, [draft], {}, "Tickwork").values(), True)
