"""Why a workflow did or did not start."""

from typing import Annotated

from fastapi import Query

from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.operations import why
from tickwork.operations.views import Language

router = new_router("why")


@router.get("/workflows/{workflow_id}/why")
def explain_workflow(
    caller: CurrentCaller,
    workflow_id: str,
    at: Annotated[str | None, Query(description="A day, a minute or a second. Without it: the present.")] = None,
    trigger: str | None = None,
    lang: Language = "en",
    timezone: Annotated[str | None, Query(description="Default: the schedule's.")] = None,
) -> why.Why:
    """Why the workflow did or did not start at a time, or what it waits for now."""
    return why.why(caller, workflow_id, at, trigger=trigger, lang=lang, timezone=timezone)
