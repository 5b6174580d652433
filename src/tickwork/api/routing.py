"""Routers whose routes check the token before they read a body, and read JSON strictly."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from tickwork.api.bodies import is_json, read_json
from tickwork.api.dependencies import current_caller, identify
from tickwork.model.values import Json

API_PREFIX = "/api/v1"


def new_router(tag: str, prefix: str = API_PREFIX) -> APIRouter:
    """`tag` groups the routes in the OpenAPI document. Endpoints are plain `def`, since operations block."""
    return APIRouter(prefix=prefix, tags=[tag], route_class=StrictRoute)


class _StrictRequest(Request):
    async def json(self) -> Json:
        return await run_in_threadpool(read_json, await self.body())


class StrictRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        needs_token = _needs_token(self.dependant)
        takes_json = self.body_field and getattr(self.body_field.field_info, "media_type", "") == "application/json"

        async def handle_strictly(request: Request) -> Response:
            request = _StrictRequest(request.scope, request.receive)
            if needs_token:
                await identify(request)
            if takes_json and not is_json(request.headers) and await request.body():
                raise HTTPException(415, 'the body must be JSON, sent with "Content-Type: application/json"')
            return await handle(request)

        return handle_strictly


def _needs_token(dependant: Dependant) -> bool:
    return dependant.call is current_caller or any(map(_needs_token, dependant.dependencies))
