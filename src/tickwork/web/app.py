"""The console as an application of its own beside the API: its errors are pages, and it is not in OpenAPI."""

import importlib
import pkgutil
from pathlib import Path

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from starlette.datastructures import MutableHeaders
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tickwork.api.bodies import BodyLimit
from tickwork.operations.installation import Installation
from tickwork.web import pages
from tickwork.web.error_pages import answer_errors_as_pages

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # The address of an invitation is its secret.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def mount(app: FastAPI, installation: Installation) -> None:
    """Pages answer wherever the first part of the path is not one of the API's."""
    console = FastAPI(openapi_url=None, redirect_slashes=False)
    console.state = app.state
    app.state.installation, app.state.console = installation, console
    console.add_middleware(BodyLimit)
    answer_errors_as_pages(console)
    for found in pkgutil.iter_modules(pages.__path__):
        module = importlib.import_module(f"{pages.__name__}.{found.name}")
        if hasattr(module, "router"):
            console.include_router(module.router)
    console.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    api_parts = {_first_part(route.path or "") for route in iter_route_contexts(app.routes)}
    app.add_middleware(_PagesBesideApi, console, api_parts)


def _first_part(path: str) -> str:
    return path.removeprefix("/").partition("/")[0]


class _PagesBesideApi:
    def __init__(self, api: ASGIApp, console: ASGIApp, api_parts: set[str]) -> None:
        self._api = api
        self._console = console
        self._api_parts = api_parts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        root = scope.get("root_path", "")
        if scope["type"] != "http" or _first_part(scope["path"].removeprefix(root)) in self._api_parts:
            await self._api(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._console(scope, receive, send_guarded)
