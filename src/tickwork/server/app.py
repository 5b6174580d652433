"""The one ASGI application."""

from urllib.parse import quote, unquote, urlsplit

from fastapi import FastAPI
from starlette.types import ASGIApp, Receive, Scope, Send

from tickwork.api.app import create_api
from tickwork.engine.node import Node
from tickwork.operations.installation import Installation
from tickwork.web import mount


def create_app(installation: Installation, node: Node | None = None) -> FastAPI:
    app = create_api(installation, node)
    mount(app, installation)
    if sub_path := unquote(urlsplit(installation.settings.url or "").path).rstrip("/"):
        app.add_middleware(_UnderSubPath, sub_path)
    return app


class _UnderSubPath:
    """Serves alike whether a proxy passes the sub-path on or strips it."""

    def __init__(self, app: ASGIApp, sub_path: str) -> None:
        self._app = app
        self._sub_path = sub_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["root_path"] = self._sub_path
            if scope["path"] == self._sub_path:
                scope["path"], scope["raw_path"] = scope["path"] + "/", scope["raw_path"] + b"/"
            elif not scope["path"].startswith(f"{self._sub_path}/"):
                scope["path"] = self._sub_path + scope["path"]
                scope["raw_path"] = quote(self._sub_path).encode() + scope["raw_path"]
        await self._app(scope, receive, send)
