"""Every failure of a page as a page."""

from contextlib import suppress

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tickwork.api.problems import status_of
from tickwork.model.errors import TickworkError, UnauthenticatedError
from tickwork.web.forms import REFUSALS
from tickwork.web.language import N_, current_language, gettext
from tickwork.web.messages import error_text
from tickwork.web.routing import begin_visit
from tickwork.web.visit import Visit, current_visit

_HEADINGS = {
    403: N_("You may not do this"),
    404: N_("There is nothing here"),
    413: N_("That is too large to send"),
    500: N_("Something went wrong in Tickwork"),
    503: N_("Tickwork cannot do this just now"),
}


def answer_errors_as_pages(console: FastAPI) -> None:
    for kind in (*REFUSALS, HTTPException, RequestValidationError, ClientDisconnect, Exception):
        console.add_exception_handler(kind, _error_page)


async def _error_page(request: Request, error: Exception) -> Response:
    if not hasattr(request.state, "visit"):
        with suppress(TickworkError):
            await begin_visit(request)
    visit: Visit = request.state.visit
    current_visit.set(visit)
    current_language.set(visit.language)
    if isinstance(error, UnauthenticatedError) and not visit.is_background:
        return visit.redirect("/sign-in", back=visit.here if request.method == "GET" else None)
    visit.refusal, status = None, _status(error)
    heading = gettext(_HEADINGS.get(status, N_("That did not work")))
    detail = error_text(error) if isinstance(error, REFUSALS) else ""
    response = visit.render("error.html", status=status, heading=heading, detail=detail)
    response.status_code = status
    return response


def _status(error: Exception) -> int:
    if isinstance(error, REFUSALS):
        return status_of(error)
    if isinstance(error, HTTPException):
        return error.status_code
    if isinstance(error, RequestValidationError):
        return 404 if error.errors()[0]["loc"][0] == "path" else 422
    return 400 if isinstance(error, ClientDisconnect) else 500
