"""A workflow's triggers one at a time, and the coming times of schedules."""

from typing import Annotated

from fastapi import Body, Query, Response

from tickwork.api.definitions import RequiredVersion, SeenVersion, tag_version, tagged
from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.model.values import Json
from tickwork.operations import editing, previews, workflows
from tickwork.operations.editing import TriggerDetail
from tickwork.operations.previews import DEFAULT_COUNT, MAX_COUNT, SchedulePreview
from tickwork.operations.views import Language, Page
from tickwork.operations.workflows import TriggerView, WorkflowDetail

router = new_router("triggers")

WrittenTrigger = Annotated[
    dict[str, Json],
    Body(description="As a workflow has it.", examples=[{"cron": "0 10 25 * *", "timezone": "Asia/Tokyo"}]),
]
After = Annotated[str | None, Query(description="ISO 8601, in the schedule's zone if it has no offset. Default: now.")]
Count = Annotated[int, Query(ge=1, le=MAX_COUNT)]


@router.post("/schedules/preview")
def preview_schedule(
    caller: CurrentCaller,
    schedule: WrittenTrigger,
    after: After = None,
    count: Count = DEFAULT_COUNT,
    lang: Language = "en",
    workflow: Annotated[str, Query(description="The id that decides the offset within `spread`.")] = "",
) -> SchedulePreview:
    """The coming times of a schedule that is not saved."""
    return previews.preview_schedule(caller, schedule, after=after, count=count, lang=lang, workflow=workflow)


@router.get("/workflows/{workflow_id}/triggers/{trigger_id}/preview")
def preview_trigger(
    caller: CurrentCaller,
    workflow_id: str,
    trigger_id: str,
    after: After = None,
    count: Count = DEFAULT_COUNT,
    lang: Language = "en",
) -> SchedulePreview:
    return previews.preview_trigger(caller, workflow_id, trigger_id, after=after, count=count, lang=lang)


@router.get("/workflows/{workflow_id}/triggers")
def list_workflow_triggers(caller: CurrentCaller, response: Response, workflow_id: str) -> Page[TriggerView]:
    """Those of its definition, on one page."""
    return Page(items=tagged(response, workflows.get_workflow(caller, workflow_id)).triggers)


@router.post("/workflows/{workflow_id}/triggers", status_code=201)
def add_trigger(
    caller: CurrentCaller, response: Response, workflow_id: str, trigger: WrittenTrigger, version: SeenVersion
) -> WorkflowDetail:
    """An operator may add a schedule; other triggers take an editor."""
    return tagged(response, editing.add_trigger(caller, workflow_id, trigger, version))


@router.get("/workflows/{workflow_id}/triggers/{trigger_id}")
def get_workflow_trigger(caller: CurrentCaller, response: Response, workflow_id: str, trigger_id: str) -> TriggerDetail:
    trigger = editing.get_trigger(caller, workflow_id, trigger_id)
    tag_version(response, trigger.version)
    return trigger


@router.put("/workflows/{workflow_id}/triggers/{trigger_id}")
def replace_trigger(
    caller: CurrentCaller,
    response: Response,
    workflow_id: str,
    trigger_id: str,
    trigger: WrittenTrigger,
    version: RequiredVersion,
) -> WorkflowDetail:
    """Needs If-Match, with the workflow's version."""
    return tagged(response, editing.replace_trigger(caller, workflow_id, trigger_id, trigger, version))


@router.delete("/workflows/{workflow_id}/triggers/{trigger_id}")
def delete_trigger(
    caller: CurrentCaller, response: Response, workflow_id: str, trigger_id: str, version: SeenVersion
) -> WorkflowDetail:
    return tagged(response, editing.delete_trigger(caller, workflow_id, trigger_id, version))
