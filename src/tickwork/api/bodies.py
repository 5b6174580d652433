"""Request bodies: how large they may be, and how JSON is read."""

import json
import math
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidatorFunctionWrapHandler, field_validator
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tickwork.model.json_objects import without_repeats
from tickwork.model.values import Json, to_json

MAX_BODY_BYTES = 1024 * 1024

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


def _read_time(given: Json) -> datetime:
    # Pydantic would take "2027" for seconds since 1970, and years that no zone can show.
    with suppress(TypeError, ValueError):
        if (time := datetime.fromisoformat(given)).tzinfo and 1970 <= time.year < 9999:
            return time
    raise ValueError("expected a time from 1970 to 9998 with its offset, such as 2027-04-01T09:00:00+09:00")


Time = Annotated[datetime, BeforeValidator(_read_time)]
Secret = Annotated[str, Field(json_schema_extra={"format": "password", "writeOnly": True})]


class RequestBody(BaseModel):
    """The base of every JSON body. An unknown key is an error, and 1 is not true."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @field_validator("*", mode="wrap")
    @classmethod
    def _keep_truth_values_apart(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        value = validate(given)
        if isinstance(value, bool) != isinstance(given, bool):
            raise ValueError("expected true or false" if isinstance(value, bool) else "cannot be true or false")
        return value


def body_limit(size: int) -> Callable[[Endpoint], Endpoint]:
    """Decorates an endpoint whose body may have `size` bytes instead of MAX_BODY_BYTES."""

    def decorate(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["body_limit"] = size
        return endpoint

    return decorate


class BodyLimit:
    """Refuses a body by its stated length before any is read, or else as soon as too much has come."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        def check(size: int) -> None:
            # Nothing reads the body before the router has chosen the endpoint.
            limit = getattr(scope.get("endpoint"), "body_limit", MAX_BODY_BYTES)
            if size > limit:
                raise HTTPException(413, f"the body is over the limit of {limit:,} bytes")

        async def receive_within_limit() -> Message:
            nonlocal received
            if not received and (stated := Headers(scope=scope).get("content-length", "")).isdecimal():
                check(int(stated))
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        await self._app(scope, receive_within_limit if scope["type"] == "http" else receive, send)


def media_type(headers: Headers) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def is_json(headers: Headers) -> bool:
    kind = media_type(headers)
    return kind == "application/json" or (kind.startswith("application/") and kind.endswith("+json"))


def read_text(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise HTTPException(400, f"the body is not UTF-8 text: see byte {error.start + 1}") from None


def read_json(content: bytes) -> Json:
    """Only what can be stored and shown again: no NaN, no repeated key, no endless nesting."""
    try:
        value = json.loads(
            read_text(content), object_pairs_hook=without_repeats, parse_float=_finite, parse_constant=_finite
        )
        to_json(value, "its content", sys.maxsize)
    except RecursionError:
        raise HTTPException(400, "the body cannot be read as JSON: it is nested too deeply") from None
    except ValueError as error:
        raise HTTPException(400, f"the body cannot be read as JSON: {error}") from None
    return value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:60]} is not a finite number")
    return number
