"""Looking back and ahead: why, backfill and forecast."""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field

from tickwork.api.bodies import RequestBody
from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.model.durations import parse_duration
from tickwork.operations import backfill, forecast, why

router = new_router("outlook")


class BackfillRequest(RequestBody):
    first: str = Field(alias="from")
    """In the schedule's zone, if it has no offset."""
    last: str = Field(alias="to")
    """A date alone means through that day."""
    trigger: str | None = None
    dry_run: bool = False
    force: bool = False
    """Also run the due times whose history has been pruned."""


@router.get("/workflows/{workflow_id}/why")
def explain_workflow(
    caller: CurrentCaller,
    workflow_id: str,
    at: Annotated[str | None, Query(description="A day, a minute or a second. Without it: the present.")] = None,
    trigger: str | None = None,
    lang: Literal["en", "ja", "zh"] = "en",
    timezone: Annotated[str | None, Query(description="Default: the schedule's.")] = None,
) -> why.Why:
    """Why the workflow did or did not start at a time, or what it waits for now."""
    return why.why(caller, workflow_id, at, trigger=trigger, lang=lang, timezone=timezone)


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


@router.get("/forecast")
def get_forecast(
    caller: CurrentCaller,
    span: Annotated[str, Query(alias="for", description="A duration such as 6h, 1d or 7d.")] = "1d",
    slots: Annotated[int | None, Query(description="Suppose this many, in place of the live workers.")] = None,
    limit: Annotated[int, Query(description="How many runs to list as coming, and as waiting.")] = 100,
) -> forecast.Forecast:
    """The coming runs laid against the slots."""
    return forecast.forecast(caller, parse_duration(span), slots=slots, limit=limit)
