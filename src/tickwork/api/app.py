"""The API as an ASGI application, made of every router in `routes`."""

import importlib
import pkgutil
import threading
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.constants import REF_TEMPLATE
from pydantic.json_schema import models_json_schema

from tickwork.api import routes
from tickwork.api.bodies import BodyLimit
from tickwork.api.problems import MEDIA_TYPE, Problem, answer_errors_as_problems
from tickwork.definitions.workflow import Workflow
from tickwork.engine.node import Node
from tickwork.operations.installation import Installation

_PROBLEM = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is not None:
            return self.openapi_schema
        document = super().openapi()
        # No endpoint's signature names these.
        unnamed = [(model, "validation") for model in (Problem, Workflow)]
        schemas = models_json_schema(unnamed, ref_template=REF_TEMPLATE)[1]["$defs"]  # type: ignore[arg-type]
        document["components"]["schemas"] |= schemas
        return document


def create_api(installation: Installation, node: Node | None = None) -> FastAPI:
    """`node` is the one that this is served beside, if any."""
    app = _Api(
        title="Tickwork",
        version=version("tickwork"),
        # FastAPI's own pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        # A redirect would name the address that a proxy used, not the one that the client did.
        redirect_slashes=False,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        responses={
            "4XX": {"description": "Refused. Nothing was changed.", "content": _PROBLEM},
            "503": {"description": "The database or the installation is not fit for this now.", "content": _PROBLEM},
        },
    )
    app.state.installation = installation
    app.state.node = node
    app.state.watchers = node.options.watchers if node else ()
    # Set by the server as it stops, for replies that would otherwise never end.
    app.state.closing = threading.Event()
    app.add_middleware(BodyLimit)
    answer_errors_as_problems(app)
    for found in pkgutil.iter_modules(routes.__path__):
        module = importlib.import_module(f"{routes.__name__}.{found.name}")
        if hasattr(module, "router"):
            app.include_router(module.router)
    return app
