"""Recorders, recording plans and their channels."""

from typing import Annotated

from fastapi import Body, Depends, Query, Request

from tickwork.api.bodies import body_limit
from tickwork.api.dependencies import CurrentCaller, Cursor, Limit
from tickwork.api.routing import API_PREFIX, new_router
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Page
from tickwork.recording import channels, plans, recorders
from tickwork.recording.channels import MAX_CSV_BYTES, ChannelChanges, ChannelView
from tickwork.recording.plans import PlanView
from tickwork.recording.recorders import RecorderView
from tickwork.recording.settings import MAX_CHANNELS_A_PLAN, Channel, PlanSettings, RecorderSettings

router = new_router("recording", prefix=f"{API_PREFIX}/recording")

_CSV_BODY = {"requestBody": {"required": True, "content": {"text/csv": {"schema": {"type": "string"}}}}}


@router.get("/recorders")
def list_recorders(caller: CurrentCaller) -> Page[RecorderView]:
    return Page(items=recorders.list_recorders(caller))


@router.get("/recorders/{name}")
def get_recorder(caller: CurrentCaller, name: str) -> RecorderView:
    return recorders.get_recorder(caller, name)


@router.put("/recorders/{name}")
def save_recorder(caller: CurrentCaller, name: str, body: RecorderSettings) -> RecorderView:
    """Make the connection of this name a recorder. Only a caller with host access can put it on a private address."""
    return recorders.save_recorder(caller, name, body)


@router.delete("/recorders/{name}", status_code=204)
def delete_recorder(
    caller: CurrentCaller,
    name: str,
    force: Annotated[bool, Query(description="Forget its channels, without stopping them.")] = False,
) -> None:
    recorders.delete_recorder(caller, name, force=force)


@router.get("/plans")
def list_recording_plans(caller: CurrentCaller) -> Page[PlanView]:
    return Page(items=plans.list_plans(caller))


@router.get("/plans/{name}")
def get_recording_plan(caller: CurrentCaller, name: str) -> PlanView:
    return plans.get_plan(caller, name)


@router.put("/plans/{name}")
@body_limit(MAX_CSV_BYTES)
def save_recording_plan(caller: CurrentCaller, name: str, body: PlanSettings) -> PlanView:
    """Make a plan, or change the fields that are given. An operator may send `enabled` alone."""
    return plans.save_plan(caller, name, body)


@router.delete("/plans/{name}", status_code=204)
def delete_recording_plan(caller: CurrentCaller, name: str) -> None:
    """Its channels are stopped, unless another plan wants them."""
    plans.delete_plan(caller, name)


@router.post("/plans/{name}/channels")
@body_limit(MAX_CSV_BYTES)
def add_channels(
    caller: CurrentCaller, name: str, body: Annotated[list[Channel], Body(max_length=MAX_CHANNELS_A_PLAN)]
) -> ChannelChanges:
    return channels.add_channels(caller, name, body)


@router.delete("/plans/{name}/channels")
def remove_channels(
    caller: CurrentCaller, name: str, recorder: str, stream: Annotated[list[str], Query()]
) -> ChannelChanges:
    return channels.remove_channels(caller, name, [Channel(recorder=recorder, stream=each) for each in stream])


async def _content(request: Request) -> bytes:
    return await request.body()


@router.post("/plans/{name}/import", openapi_extra=_CSV_BODY)
@body_limit(MAX_CSV_BYTES)
def import_channels(
    caller: CurrentCaller,
    name: str,
    content: Annotated[bytes, Depends(_content)],
    encoding: str = "utf-8",
    replace: Annotated[bool, Query(description="Remove the channels that the file omits.")] = False,
) -> ChannelChanges:
    """CSV with the columns `recorder` and `stream`. All or nothing."""
    return channels.import_channels(caller, name, content, encoding=encoding, replace=replace)


@router.get("/channels")
def list_channels(
    caller: CurrentCaller,
    plan: str | None = None,
    recorder: str | None = None,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_PAGE_SIZE,
) -> Page[ChannelView]:
    """Each with its wanted and its actual state."""
    return channels.list_channels(caller, cursor, limit, plan=plan, recorder=recorder)
