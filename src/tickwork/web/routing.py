"""Routers whose routes know the visitor, and check the session and the CSRF token, before an endpoint runs."""

import hmac
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from tickwork.model.errors import ForbiddenError, UnauthenticatedError
from tickwork.web.forms import Form
from tickwork.web.language import current_language
from tickwork.web.visit import Visit, current_visit

MAX_FORM_FIELDS = 10_000


def new_router() -> APIRouter:
    return APIRouter(route_class=PageRoute, include_in_schema=False)


async def begin_visit(request: Request) -> Visit:
    visit = request.state.visit = Visit(request)
    current_visit.set(visit)
    try:
        await run_in_threadpool(visit.identify)
    finally:
        current_language.set(visit.language)
    return visit


async def _anyone() -> Visit:
    return current_visit.get()


async def _signed_in() -> Visit:
    return current_visit.get()


Anyone = Annotated[Visit, Depends(_anyone)]
SignedIn = Annotated[Visit, Depends(_signed_in)]


class PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        is_open = any(each.call is _anyone for each in self.dependant.dependencies)

        async def handle_visit(request: Request) -> Response:
            visit = await begin_visit(request)
            if visit.user is None and not is_open:
                raise UnauthenticatedError("the session has ended: sign in again")
            if request.method == "GET":
                return await handle(request)
            async with request.form(max_fields=MAX_FORM_FIELDS) as data:
                visit.form = Form(data)
                _check_csrf(visit)
                return await handle(request)

        return handle_visit


def _check_csrf(visit: Visit) -> None:
    headers = visit.request.headers
    given = visit.form.text("csrf") or headers.get("x-csrf-token", "")
    from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if from_elsewhere or not hmac.compare_digest(given.encode(), visit.csrf_token.encode()):
        raise ForbiddenError("this form has expired or came from another site: load the page again")
