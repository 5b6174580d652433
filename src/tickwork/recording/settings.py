"""What people write to define recorders, channels and plans."""

import json
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, StrictBool, model_validator

from tickwork.definitions.fields import check_storable
from tickwork.model.errors import InvalidInputError
from tickwork.model.spec import Spec
from tickwork.model.templates import Template, TemplateError, TemplateTree, render, render_value
from tickwork.model.values import Json, storable
from tickwork.network.syntax import climbs
from tickwork.steps.http import Method

MAX_CHANNELS_A_PLAN = 50_000
MAX_STREAM_CHARACTERS = 255

RecorderKind = Literal["mediamtx", "zlmediakit", "http"]
Actual = Literal["recording", "no_signal", "stopped", "unknown"]
Name = Annotated[str, AfterValidator(storable)]


class _Body(Spec):
    model_config = ConfigDict(defer_build=False)


class Call(_Body):
    """A request to a recorder. Its templates see `stream`."""

    method: Method = "POST"
    path: Template = Field(pattern="^/", max_length=2000, description="Under the connection's URL, with any query.")
    json_body: TemplateTree = Field(default=None, alias="json")

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_storable([self.path, self.json_body])
        try:
            one, other = ((render(self.path, scope), render_value(self.json_body, scope)) for scope in _SAMPLES)
        except TemplateError as error:
            raise InvalidInputError(str(error)) from None
        if one == other:
            raise InvalidInputError("the request must say which channel it is about, with {{ stream }}")
        return self


_SAMPLES = ({"stream": "one/one"}, {"stream": "two/two"})


class RecorderSettings(_Body):
    kind: RecorderKind
    start: Call | None = None
    stop: Call | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind == "http" and not (self.start and self.stop):
            raise InvalidInputError("a recorder of kind http needs both start and stop")
        if self.kind != "http" and (self.start or self.stop):
            raise InvalidInputError(f"start and stop are for recorders of kind http, not {self.kind}")
        return self


class Channel(_Body):
    recorder: Name
    stream: Name


class PlanSettings(_Body):
    """What is left out stays as it is. A new plan needs `hours`."""

    hours: str | list[str] | None = Field(
        default=None, description="168 characters of 0 and 1 from Monday 00:00, or windows: MON-FRI 22:00-06:00."
    )
    timezone: Name | None = Field(default=None, description="For a new plan, by default the machine's.")
    enabled: StrictBool | None = None
    channels: list[Channel] | None = Field(default=None, max_length=MAX_CHANNELS_A_PLAN)


def read_call(line: str) -> dict[str, Json]:
    """The fields of a Call, from `POST /path {"a": "JSON body"}`. The method and the body are optional."""
    if not (match := re.fullmatch(r"\s*(?:([A-Za-z]+)\s+)?(/(?:\{\{.*?\}\}|\S)*+)\s*(.*)", line, re.DOTALL)):
        raise InvalidInputError(f'"{line[:60]}": write a request like POST /record/{{{{ stream }}}}')
    try:
        return {"method": match[1] or "POST", "path": match[2], "json": json.loads(match[3] or "null")}
    except ValueError as error:
        raise InvalidInputError(f"what follows the path must be a JSON body: {error}") from None


def check_plan_name(name: str) -> str:
    if not re.fullmatch(r"[^/\x00-\x1f\x7f\ufffd]{1,100}", name) or name != name.strip() or not name.strip("."):
        raise InvalidInputError('the name of a plan is 1-100 characters on one line, without "/"', "name")
    return name


def check_stream(stream: str, kind: RecorderKind) -> str:
    if not 0 < len(stream) <= MAX_STREAM_CHARACTERS or re.search(r"[\x00-\x1f\x7f\ufffd]", stream):
        why = f"must be 1-{MAX_STREAM_CHARACTERS} characters on one line"
    elif climbs(stream) or not all(stream.split("/")):
        why = 'cannot have a part between slashes that is empty, "." or ".."'
    elif kind == "mediamtx" and (stream in ("all", "all_others") or stream.startswith("~")):
        why = "stands for many paths in MediaMTX; name one"
    elif kind == "mediamtx" and not re.fullmatch(r"[\w./~:-]+", stream, re.ASCII):
        why = "is no path for MediaMTX, which allows ASCII letters, digits and _ - . / ~ :"
    else:
        return stream
    raise InvalidInputError(f'the stream "{stream[:60]}" {why}', "stream")
