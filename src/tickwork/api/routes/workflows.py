"""Workflows and their versions."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from tickwork.api.definitions import (
    WORKFLOW_BODY,
    YAML,
    RequiredVersion,
    SeenVersion,
    WrittenWorkflow,
    YamlResponse,
    tag_version,
    tagged,
)
from tickwork.api.dependencies import CurrentCaller, Cursor, Limit
from tickwork.api.routing import API_PREFIX, new_router
from tickwork.operations import editing, workflows
from tickwork.operations.editing import VersionDetail, VersionView
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Page
from tickwork.operations.workflows import WorkflowDetail, WorkflowView

router = new_router("workflows")

# No schema can describe a stream of several documents.
_AS_YAML: dict[str, Any] = {"content": {YAML: {}}}


@router.get("/workflows")
def list_workflows(
    caller: CurrentCaller,
    search: Annotated[str, Query(max_length=200, description="Part of an id or a title.")] = "",
    retired: Annotated[bool, Query(description="Also those of which only the history is left.")] = False,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_PAGE_SIZE,
) -> Page[WorkflowView]:
    """In the order of their ids."""
    return workflows.list_workflows(caller, cursor, limit, search=search, retired=retired)


@router.post("/workflows", status_code=201, openapi_extra=WORKFLOW_BODY)
def create_workflow(
    caller: CurrentCaller, request: Request, response: Response, written: WrittenWorkflow
) -> WorkflowDetail:
    workflow = editing.create_workflow(caller, written)
    response.headers["Location"] = f"{request.scope['root_path']}{API_PREFIX}/workflows/{workflow.id}"
    return tagged(response, workflow)


@router.get("/export", response_class=Response, responses={200: _AS_YAML})
def export_workflows(caller: CurrentCaller, workflow: Annotated[list[str] | None, Query()] = None) -> Response:
    """These workflows, or all, as a file for `tickwork apply`."""
    return YamlResponse(workflows.export_workflows(caller, workflow or ()))


@router.get("/workflows/{workflow_id}")
def get_workflow(caller: CurrentCaller, response: Response, workflow_id: str) -> WorkflowDetail:
    return tagged(response, workflows.get_workflow(caller, workflow_id))


@router.get("/workflows/{workflow_id}/export", response_class=Response, responses={200: _AS_YAML})
def export_workflow(caller: CurrentCaller, workflow_id: str) -> Response:
    """The definition as YAML, with the ETag that replacing it takes."""
    workflow = workflows.get_workflow(caller, workflow_id)
    response = YamlResponse([workflow.definition])
    tag_version(response, workflow.version)
    return response


@router.put("/workflows/{workflow_id}", openapi_extra=WORKFLOW_BODY)
def replace_workflow(
    caller: CurrentCaller, response: Response, workflow_id: str, version: RequiredVersion, written: WrittenWorkflow
) -> WorkflowDetail:
    """Needs If-Match. An operator may change the schedules, and nothing else."""
    return tagged(response, editing.replace_workflow(caller, workflow_id, written, version))


@router.delete("/workflows/{workflow_id}", status_code=204)
def delete_workflow(caller: CurrentCaller, workflow_id: str, version: SeenVersion) -> None:
    """Its waiting runs are cancelled, what is running finishes, and its history stays."""
    editing.delete_workflow(caller, workflow_id, version)


@router.post("/workflows/{workflow_id}/pause")
def pause_workflow(caller: CurrentCaller, workflow_id: str) -> WorkflowDetail:
    """Its due times are skipped until it is resumed."""
    workflows.pause_workflow(caller, workflow_id)
    return workflows.get_workflow(caller, workflow_id)


@router.post("/workflows/{workflow_id}/resume")
def resume_workflow(caller: CurrentCaller, workflow_id: str) -> WorkflowDetail:
    workflows.resume_workflow(caller, workflow_id)
    return workflows.get_workflow(caller, workflow_id)


@router.post("/workflows/{workflow_id}/reset")
def reset_workflow(caller: CurrentCaller, workflow_id: str) -> WorkflowDetail:
    """Start its schedules again from now, after a wrong clock has left them in the future."""
    workflows.reset_workflow(caller, workflow_id)
    return workflows.get_workflow(caller, workflow_id)


@router.get("/workflows/{workflow_id}/versions")
def list_versions(
    caller: CurrentCaller, workflow_id: str, cursor: Cursor = None, limit: Limit = DEFAULT_PAGE_SIZE
) -> Page[VersionView]:
    """Newest first."""
    return editing.list_versions(caller, workflow_id, cursor, limit)


@router.get("/workflows/{workflow_id}/versions/{number}")
def get_version(caller: CurrentCaller, workflow_id: str, number: int) -> VersionDetail:
    return editing.get_version(caller, workflow_id, number)


@router.post("/workflows/{workflow_id}/versions/{number}/restore")
def restore_version(
    caller: CurrentCaller, response: Response, workflow_id: str, number: int, version: SeenVersion
) -> WorkflowDetail:
    """Save an earlier definition as a new version. This also brings back a deleted workflow."""
    return tagged(response, editing.restore_version(caller, workflow_id, number, version))
