"""Runs, the queue and the workers."""

from typing import Annotated

from fastapi import Header, Query, Request, Response

from tickwork.api.bodies import RequestBody, Time, body_limit
from tickwork.api.dependencies import CurrentCaller, Cursor, Limit
from tickwork.api.routing import API_PREFIX, new_router
from tickwork.model.runs import RunState
from tickwork.model.values import MAX_VARIABLES_BYTES, Variables
from tickwork.operations import runs, starting, workers
from tickwork.operations.run_views import RunDetail, RunView
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Page
from tickwork.schedules.zones import to_millis

router = new_router("runs")


class RunRequest(RequestBody):
    variables: Variables | None = None
    variable_set: str | None = None
    """The name of a saved set, over which `variables` are laid."""
    at: Time | None = None
    """Not before this time."""


class RetryRequest(RequestBody):
    fresh: bool = False
    """A new run on today's definition, instead of one more attempt."""


@router.post("/workflows/{workflow_id}/runs", status_code=201, responses={200: {"model": RunDetail}})
@body_limit(2 * MAX_VARIABLES_BYTES)
def start_run(
    caller: CurrentCaller,
    request: Request,
    response: Response,
    workflow_id: str,
    body: RunRequest | None = None,
    key: Annotated[
        str | None, Header(alias="Idempotency-Key", min_length=1, max_length=starting.MAX_KEY_CHARACTERS)
    ] = None,
) -> RunDetail:
    """Queue a run. A key that this workflow has seen answers 200, with the run that it made then."""
    body = body or RunRequest()
    at = None if body.at is None else to_millis(body.at)
    started = starting.start_run(caller, workflow_id, body.variables, variable_set=body.variable_set, key=key, at=at)
    response.status_code = 201 if started.created else 200
    response.headers["Location"] = f"{request.scope['root_path']}{API_PREFIX}/runs/{started.id}"
    return runs.get_run(caller, started.id)


@router.get("/runs")
def list_runs(
    caller: CurrentCaller,
    workflow: str | None = None,
    trigger: Annotated[str | None, Query(description="Goes with `workflow`.")] = None,
    state: RunState | None = None,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_PAGE_SIZE,
) -> Page[RunView]:
    """Newest first."""
    return runs.list_runs(caller, cursor, limit, workflow=workflow, trigger=trigger, state=state)


@router.get("/workflows/{workflow_id}/runs")
def list_workflow_runs(
    caller: CurrentCaller,
    workflow_id: str,
    trigger: str | None = None,
    state: RunState | None = None,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_PAGE_SIZE,
) -> Page[RunView]:
    """Newest first."""
    return runs.list_runs(caller, cursor, limit, workflow=workflow_id, trigger=trigger, state=state)


@router.get("/runs/{run_id}")
def get_run(caller: CurrentCaller, run_id: int) -> RunDetail:
    return runs.get_run(caller, run_id)


@router.post("/runs/{run_id}/cancel")
def cancel_run(caller: CurrentCaller, run_id: int) -> RunDetail:
    """A waiting run is cancelled at once; a running one once its processes have ended."""
    return runs.cancel_run(caller, run_id)


@router.post("/runs/{run_id}/retry")
def retry_run(caller: CurrentCaller, run_id: int, body: RetryRequest | None = None) -> RunDetail:
    """One more attempt, which resumes where the run failed."""
    return runs.retry_run(caller, run_id, fresh=body is not None and body.fresh)


@router.get("/queue")
def list_queue(caller: CurrentCaller, cursor: Cursor = None, limit: Limit = DEFAULT_PAGE_SIZE) -> Page[RunView]:
    """The waiting runs, those that are next for a slot first."""
    return runs.list_queue(caller, cursor, limit)


@router.get("/workers")
def list_workers(caller: CurrentCaller) -> Page[workers.WorkerView]:
    """The nodes that are up, on one page."""
    return Page(items=workers.list_workers(caller))
