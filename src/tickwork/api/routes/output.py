"""A run's output, by asking again or as server-sent events."""

import asyncio
import re
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import format_sse_event

from tickwork.api.dependencies import CurrentCaller, identify
from tickwork.api.routing import new_router
from tickwork.model.errors import InvalidInputError, StoreUnavailableError, TickworkError
from tickwork.operations import runs
from tickwork.operations.runs import Output

router = new_router("runs")

FIRST_PAUSE_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 0.5
# Proxies close a connection that is silent for long.
KEEP_ALIVE_SECONDS = 15.0
EVENT_STREAM = "text/event-stream"

# Open streams read in turn, so that many of them slow each other, and neither the node nor other requests.
_reader = ThreadPoolExecutor(1, "tickwork-streams")

Attempt = Annotated[int, Query(ge=1, le=2**31 - 1)]
Position = Annotated[int, Query(ge=0, le=2**53)]


@router.get("/runs/{run_id}/output")
def get_output(caller: CurrentCaller, run_id: int, attempt: Attempt = 1, position: Position = 0) -> Output:
    """What has been written from this place on. Ask again with the reply's `attempt` and `position`."""
    return runs.get_output(caller, run_id, attempt, position)


@router.get("/runs/{run_id}/output/events", response_class=Response, responses={200: {"content": {EVENT_STREAM: {}}}})
def follow_output(
    caller: CurrentCaller,
    request: Request,
    run_id: int,
    attempt: Attempt = 1,
    position: Position = 0,
    last_event: Annotated[str | None, Header(alias="Last-Event-ID")] = None,
) -> Response:
    """An `output` event for each new piece of text or change of state, then one `end` event."""
    if last_event:
        if not (place := re.fullmatch(r"([0-9]{1,9}):([0-9]{1,15})", last_event)):
            raise InvalidInputError("Last-Event-ID is not one that this stream gave", "Last-Event-ID")
        attempt, position = int(place[1]), int(place[2])
    events = _events(request, run_id, runs.get_output(caller, run_id, attempt, position))
    return StreamingResponse(events, 200, {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}, EVENT_STREAM)


async def _events(request: Request, run_id: int, output: Output) -> AsyncIterator[bytes]:
    state, pause, checked_at = None, FIRST_PAUSE_SECONDS, time.monotonic()
    closing = False
    while True:
        if output.text or output.state != state:
            yield _event("output", output)
            state, pause = output.state, FIRST_PAUSE_SECONDS
        output = output.model_copy(update={"text": ""})
        if output.finished:
            yield _event("end", output)
            return
        if closing:
            return
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, LONGEST_PAUSE_SECONDS)
        # One more read, since the server stops just as its last run ends.
        closing = request.app.state.closing.is_set()
        if stale := time.monotonic() - checked_at >= KEEP_ALIVE_SECONDS:
            checked_at = time.monotonic()
            yield format_sse_event(comment="waiting")
        try:
            caller = await identify(request, afresh=stale)
            place = output.attempt, output.position
            output = await asyncio.get_running_loop().run_in_executor(_reader, runs.get_output, caller, run_id, *place)
        except StoreUnavailableError:
            continue
        except TickworkError:
            # The token was revoked. The client's next try is told so.
            return


def _event(name: str, output: Output) -> bytes:
    return format_sse_event(event=name, id=f"{output.attempt}:{output.position}", data_str=output.model_dump_json())
