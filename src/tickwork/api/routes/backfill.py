"""Runs for past due times."""

from pydantic import Field

from tickwork.api.bodies import RequestBody
from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.operations import backfill

router = new_router("backfill")


class BackfillRequest(RequestBody):
    first: str = Field(alias="from")
    """In the schedule's zone, if it has no offset."""
    last: str = Field(alias="to")
    """A date alone means through that day."""
    trigger: str | None = None
    dry_run: bool = False
    force: bool = False
    """Also run the due times whose history has been pruned."""


@router.post("/workflows/{workflow_id}/backfill")
def backfill_workflow(caller: CurrentCaller, workflow_id: str, body: BackfillRequest) -> backfill.Backfill:
    """Queue runs for the past due times that have none."""
    return backfill.backfill(
        caller, workflow_id, body.first, body.last, trigger=body.trigger, dry_run=body.dry_run, force=body.force
    )


@router.delete("/workflows/{workflow_id}/backfill")
def cancel_backfill(caller: CurrentCaller, workflow_id: str) -> backfill.Withdrawn:
    """Cancel the backfilled runs that have not begun."""
    return backfill.cancel_backfill(caller, workflow_id)
