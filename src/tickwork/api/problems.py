"""Every failure as RFC 9457 problem details."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from tickwork.definitions.faults import explain
from tickwork.engine.masking import MASK
from tickwork.model import errors
from tickwork.model.values import storable
from tickwork.operations.editing import StaleVersionError
from tickwork.schedules.errors import ScheduleError

MEDIA_TYPE = "application/problem+json"
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")

log = logging.getLogger("tickwork")

_STATUSES: dict[type[Exception], int] = {
    errors.UnauthenticatedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    StaleVersionError: 412,
    errors.TooManyAttemptsError: 429,
    errors.SetupError: 503,
    errors.StoreUnavailableError: 503,
    errors.TickworkError: 422,
    ScheduleError: 422,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Problem(BaseModel):
    """What went wrong, as RFC 9457 describes it."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    field: str | None = Field(default=None, description="The value at fault, such as `steps[0].shell`.")
    line: int | None = Field(default=None, description="Its line, in a body of text.")


def problem(
    status: int,
    detail: str,
    field: str | None = None,
    line: int | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    # Messages quote what was sent, which may hold half a surrogate pair.
    body = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=storable(detail),
        field=field and storable(field),
        line=line,
    )
    all_headers = {**_HEADERS.get(status, {}), **(headers or {})}
    return Response(body.model_dump_json(exclude_none=True), status, all_headers, MEDIA_TYPE)


def status_of(error: Exception) -> int:
    """For a TickworkError or a ScheduleError."""
    return next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)


def answer_errors_as_problems(app: FastAPI) -> None:
    app.exception_handler(errors.TickworkError)(_refusal)
    app.exception_handler(ScheduleError)(_refusal)
    app.exception_handler(RequestValidationError)(_invalid_request)
    app.exception_handler(HTTPException)(_http_error)
    app.exception_handler(ClientDisconnect)(_disconnected)
    app.exception_handler(Exception)(_bug)


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, errors.StoreUnavailableError):
        # The cause names the database's host and user, and this caller may be anyone.
        log.debug("%s", error)
        return problem(503, "the database cannot be used just now; try again")
    headers = {"Retry-After": str(error.retry_after)} if isinstance(error, errors.TooManyAttemptsError) else None
    return problem(status_of(error), str(error), getattr(error, "field", None), getattr(error, "line", None), headers)


async def _invalid_request(request: Request, error: RequestValidationError) -> Response:
    part = error.errors()[0]["loc"][0]
    found: list[Any] = [{**each, "loc": each["loc"][1:]} for each in error.errors() if each["loc"][0] == part]
    if part != "body":
        data, model = {each["loc"][0]: each["input"] for each in found if each["loc"]}, None
    elif found[0]["type"] == "missing" and not found[0]["loc"]:
        return problem(422, "this request needs a body", "body")
    else:
        data, model = error.body, request.scope["route"].body_field.field_info.annotation
        # Any value of a body may be a secret, even under a wrong key, so a refusal names only its field.
        found = [{**each, "input": None if each["input"] is None else MASK} for each in found]
    fault = explain(found, data, lambda place: (model, place))
    return problem(422, str(fault).removesuffix(f', not "{MASK}"'), fault.field or part)


async def _http_error(request: Request, error: HTTPException) -> Response:
    if error.status_code == 405:
        allowed = ", ".join(_allowed_methods(request))
        return problem(405, f"this address takes {allowed}, not {request.method}", headers={"Allow": allowed})
    unrouted = error.status_code == 404 and "endpoint" not in request.scope
    detail = "there is nothing at this address; /openapi.json lists what there is" if unrouted else str(error.detail)
    return problem(error.status_code, detail, headers=error.headers)


def _allowed_methods(request: Request) -> list[str]:
    # The router itself names only the methods of the first route that has this path.
    scope = {key: request.scope[key] for key in ("type", "path", "root_path", "method", "headers")}
    routes = [route for route in iter_route_contexts(request.app.routes) if route.matches(scope)[0] != Match.NONE]
    allowed = {method for route in routes for method in route.methods or ()}
    return [method for method in METHODS if method in allowed or (method == "HEAD" and "GET" in allowed)]


async def _disconnected(request: Request, error: Exception) -> Response:
    return problem(400, "the connection closed before the body was complete")


async def _bug(request: Request, error: Exception) -> Response:
    return problem(500, "this is a fault in Tickwork; the server's log has the details")
