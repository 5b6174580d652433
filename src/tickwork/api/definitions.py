"""Workflows over HTTP: bodies of JSON or YAML, and versions as entity tags."""

import re
from typing import Annotated, Any

from fastapi import Depends, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from tickwork.api.bodies import is_json, media_type, read_json, read_text
from tickwork.definitions.workflow import Workflow
from tickwork.definitions.writing import to_yaml
from tickwork.model.errors import InvalidInputError
from tickwork.model.values import Json
from tickwork.operations.editing import Written
from tickwork.operations.workflows import WorkflowDetail

YAML = "application/yaml"
_YAML_TYPES = (YAML, "application/x-yaml", "text/yaml", "text/x-yaml")
_EXAMPLE = {"id": "greeting", "triggers": [{"cron": "0 9 * * MON-FRI"}], "steps": [{"text": "Good morning"}]}

WORKFLOW_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            kind: {"schema": {"$ref": f"#/components/schemas/{Workflow.__name__}"}, "example": _EXAMPLE}
            for kind in ("application/json", YAML)
        },
    }
}


class YamlResponse(Response):
    media_type = f"{YAML}; charset=utf-8"

    def render(self, content: list[dict[str, Json]]) -> bytes:
        return to_yaml(content).encode()


async def _written(request: Request) -> Written:
    if media_type(request.headers) in _YAML_TYPES:
        return read_text(await request.body())
    if not is_json(request.headers):
        raise HTTPException(415, f'send the workflow with "Content-Type: application/json" or "{YAML}"')
    data = await run_in_threadpool(read_json, await request.body())
    if not isinstance(data, dict):
        raise InvalidInputError("a workflow is a JSON object", "body")
    return data


_IF_MATCH = Header(alias="If-Match", description='The version that was read, as its ETag gave it: "3". `*` is any.')


async def _seen_version(tag: Annotated[str | None, _IF_MATCH] = None) -> int | None:
    if tag is None or tag == "*":
        return None
    # A proxy that compresses replies makes their tags weak.
    if not (match := re.fullmatch(r'(?:W/)?("?)([0-9]{1,10})\1', tag)):
        raise InvalidInputError('If-Match: expected a version, such as "3", or *', "If-Match")
    return int(match[2])


async def _required_version(request: Request, version: Annotated[int | None, Depends(_seen_version)]) -> int | None:
    if "if-match" not in request.headers:
        raise HTTPException(
            428, 'send the version that you read, as in If-Match: "3", so that no other edit is lost; * overwrites any'
        )
    return version


def tag_version(response: Response, version: int) -> None:
    response.headers["ETag"] = f'"{version}"'


def tagged(response: Response, workflow: WorkflowDetail) -> WorkflowDetail:
    tag_version(response, workflow.version)
    return workflow


WrittenWorkflow = Annotated[Written, Depends(_written)]
SeenVersion = Annotated[int | None, Depends(_seen_version)]
RequiredVersion = Annotated[int | None, Depends(_required_version)]
