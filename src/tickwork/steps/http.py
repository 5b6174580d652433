"""The `http` step: one request, whose server is fixed by the workflow and whose values stay data."""

import html
import json
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self
from urllib.parse import quote

from pydantic import BeforeValidator, Field, model_validator

from tickwork.model.durations import Duration
from tickwork.model.errors import InvalidInputError, StepError
from tickwork.model.spec import Spec
from tickwork.model.templates import Expression, Template, TemplateTree, is_template, render, render_value
from tickwork.model.values import Json
from tickwork.network.errors import NetworkError
from tickwork.network.syntax import check_headers, check_url, climbs
from tickwork.steps.base import Host, Step, StepContext
from tickwork.steps.file_values import files_named

if TYPE_CHECKING:
    from tickwork.network.http import Options, Pools, Reply

Method = Annotated[
    Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"],
    BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value),
]


class HttpRequest(Spec):
    url: Template = Field(description="The address, or a /path under the connection's URL.")
    method: Method | None = Field(default=None, description="By default POST if there is a body, else GET.")
    query: dict[str, TemplateTree] = Field(default={}, description="Parameters to add to the URL.")
    headers: dict[str, Template | int] = Field(default={}, description="Request headers.")
    json_body: TemplateTree = Field(default=None, alias="json", description="A body to send as JSON.")
    form: dict[str, TemplateTree] | None = Field(default=None, description="Fields to send as a form.")
    body: Template | None = Field(default=None, description="Text to send as the body.")
    files: dict[str, Expression] | None = Field(default=None, description="Files to upload, by form field.")
    file: Expression | None = Field(default=None, description="A file to send as the whole body.")
    connection: str | None = Field(default=None, description="The connection that signs the request.")
    timeout: Duration = Field(default=60.0, description="The time allowed for the whole request.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_server()
        check_headers(self.headers)
        if len(self._bodies) > 1 and self._bodies != ["form", "files"]:
            raise InvalidInputError(f"a request has one body, but this one has {' and '.join(self._bodies)}")
        if self._body_mixes_in_values and (syntax := re.search("json|form", self._content_type)):
            raise InvalidInputError(f"a value could break out of this body; write it under `{syntax[0]}:` instead")
        return self

    def _check_server(self) -> None:
        if self.url.startswith("/") and self.connection:
            return
        server = re.match(r"[^/?#]*(?://[^/?#]*)?", self.url)
        assert server is not None
        # Not even the workflow's own variables: whoever starts a run may replace those.
        if "{" in server[0]:
            raise InvalidInputError(
                "a variable cannot choose the scheme, host or port; write them out, followed by a slash, "
                "or name a `connection` that has the URL and give a path such as /orders/{{ id }}"
            )
        check_url(server[0])

    @property
    def _bodies(self) -> list[str]:
        given = {"json": self.json_body, "form": self.form, "files": self.files, "body": self.body, "file": self.file}
        return [name for name, value in given.items() if value is not None]

    @property
    def _content_type(self) -> str:
        return next((str(value).lower() for name, value in self.headers.items() if name.lower() == "content-type"), "")

    @property
    def _body_mixes_in_values(self) -> bool:
        body = (self.body or "").strip()
        return is_template(body) and not re.fullmatch(r"\{\{[^{}]*\}\}", body)

    @property
    def verb(self) -> str:
        return self.method or ("POST" if self._bodies else "GET")

    def render_url(self, scope: Mapping[str, Json], base: str | None) -> str:
        url = render(self.url, scope, escape=lambda value: quote(value, safe="", errors="replace"))
        # Encoding the dots would not help: servers decode them before they resolve the path.
        if is_template(self.url) and climbs(re.split("[?#]", url)[0]):
            raise StepError('a value would put "." or ".." into the path of the URL')
        if not url.startswith("/"):
            return url
        if not base:
            raise StepError(f'connection "{self.connection}" has no url for the path to go under')
        return base.rstrip("/") + url

    async def render_options(self, context: StepContext) -> "Options":
        scope = context.scope
        headers = {name: render(str(value), scope) for name, value in self.headers.items()}
        options: Options = {
            "trusted": context.trusted,
            "timeout": self.timeout,
            "headers": headers,
            "params": _fields(self.query, scope),
            "json": render_value(self.json_body, scope),
        }
        media_type = None
        if self.form is not None:
            options["data"] = _fields(self.form, scope)
        if self.files is not None:
            options["files"] = [
                (field, (file["name"], await context.read_file(file["file"]), file["type"]))
                for field, expression in self.files.items()
                for file in files_named(expression, scope)
            ]
        if self.body is not None:
            is_markup = self._body_mixes_in_values and re.search("xml|html", self._content_type)
            options["data"] = render(self.body, scope, escape=html.escape if is_markup else None)
            media_type = "text/plain; charset=utf-8"
        if self.file is not None:
            files = files_named(self.file, scope)
            if len(files) != 1:
                raise StepError(f"`file` takes one file, but {self.file} gives {len(files)}")
            options["data"], media_type = await context.read_file(files[0]["file"]), files[0]["type"]
        if media_type and not self._content_type:
            headers["Content-Type"] = media_type
        return options


def _from_shorthand(value: object) -> object:
    return {"url": value} if isinstance(value, str) else value


class HttpStep(Step):
    kind: ClassVar[str] = "http"

    http: Annotated[HttpRequest, BeforeValidator(_from_shorthand, json_schema_input_type=str | HttpRequest)]

    async def run(self, context: StepContext) -> Json:
        from tickwork.network.http import afetch

        request = self.http
        connection = await context.connection(request.connection) if request.connection else None
        url = request.render_url(context.scope, connection.url if connection else None)
        options = await request.render_options(context)
        options["connection"], options["connections"] = connection, context.connections
        started = time.monotonic()
        try:
            reply = await afetch(request.verb, url, pools=context.host.resource(_pools), **options)
            took = f"{len(reply.content):,} bytes in {time.monotonic() - started:.2f} s"
            context.write(f"{request.verb} {_without_secrets(url)}: {reply.status}, {took}\n")
            return _result(reply.raise_for_status())
        except NetworkError as error:
            raise StepError(str(error)) from None

    @property
    def addresses(self) -> Iterable[str]:
        return [] if self.http.url.startswith("/") else [self.http.url]

    @property
    def connection_names(self) -> Iterable[str]:
        return [self.http.connection] if self.http.connection else []


def _pools(_: Host) -> "Pools":
    from tickwork.network.http import Pools

    return Pools()


def _fields(templates: Mapping[str, Json], scope: Mapping[str, Json]) -> dict[str, Json]:
    """A list repeats its field, and anything deeper is sent as JSON text."""

    def flat(value: Json) -> Json:
        return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value

    values = render_value(templates, scope).items()
    return {name: list(map(flat, value)) if isinstance(value, list) else flat(value) for name, value in values}


def _without_secrets(url: str) -> str:
    return re.sub("//[^/]*@", "//", re.split("[?#]", url)[0], count=1)


def _result(reply: "Reply") -> Json:
    reply = reply.without_tokens()
    if reply.media_type.endswith(("/json", "+json")):
        # The server has done the work, so a mislabelled body is no reason to fail and have it done again.
        with suppress(NetworkError):
            return reply.json()
    return reply.text
