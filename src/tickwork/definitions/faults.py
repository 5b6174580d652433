"""Turns a failed validation into one plain message, with the place in the user's data that it is about."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from tickwork.model.errors import InvalidInputError
from tickwork.model.spelling import suggestion
from tickwork.model.values import Json

Place: TypeAlias = tuple[str | int, ...]
"""`("steps", 0, "shell")`"""

_EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "keys with values",
    "model_type": "keys with values",
}


class FaultError(InvalidInputError):
    """Something wrong at `place`. Raised by a validator, the place counts from the value that it was given."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message, field_of(place) or None)
        self.place = place


def field_of(place: Place) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).removeprefix(".")


def place_of(field: str) -> Place:
    return tuple(int(index) if index else key for index, key in re.findall(r"\[(\d+)\]|([^.\[]+)", field))


def unknown_key(key: object, known: Iterable[str]) -> str:
    known = list(known)
    hint = suggestion(str(key), known) or (f"; the keys here are {', '.join(known)}" if known else "")
    return f'unknown key "{str(key)[:60]}"{hint}'


def keys_of(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def find_place(error: ErrorDetails, data: Json) -> Place:
    """The error's place in `data`. Pydantic's own also names the branches of unions."""
    place: list[str | int] = []
    for part in error["loc"]:
        if _holds(data, part):
            place.append(part)
            data = data[part]
    return tuple(place)


def value_at(data: Json, place: Place) -> Json:
    for part in place:
        data = data[part] if _holds(data, part) else None
    return data


def _holds(data: Json, part: str | int) -> bool:
    return part in range(len(data)) if isinstance(data, list) else isinstance(data, dict) and part in data


def explain(errors: list[ErrorDetails], data: Json, model_at: Callable[[Place], tuple[Any, Place]]) -> FaultError:
    """`model_at` gives the nearest known model around a place, and the rest of the way from there."""
    placed = [(find_place(error, data), error) for error in errors]
    # A misspelt key also shows up as a missing one, and each branch of a union complains: take the most telling.
    first = next((place for place, error in placed if error["type"] != "missing"), placed[0][0])
    place, error = max(
        (each for each in placed if each[0][: len(first)] == first),
        key=lambda each: (each[1]["type"] == "extra_forbidden", len(each[0]), each[1]["type"] == "value_error"),
    )
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, FaultError):
        return FaultError(str(cause), *place, *cause.place)
    if error["type"] == "missing":
        return FaultError(f'"{error["loc"][-1]}" is required', *place, error["loc"][-1])
    if error["type"] == "extra_forbidden":
        return FaultError(unknown_key(place[-1], _keys_below(*model_at(place[:-1]))), *place)
    message = str(cause) if isinstance(cause, ValueError) else _complaint(error)
    key = next((part for part in reversed(place) if isinstance(part, str)), None)
    return FaultError(message if key is None or message.startswith(f"{key} ") else f"{key}: {message}", *place)


def _complaint(error: ErrorDetails) -> str:
    given = error["input"]
    if given is None:
        return "a value is needed"
    shown = json.dumps(given, ensure_ascii=False, default=str, skipkeys=True)
    shown = shown if len(shown) <= 60 else f"{shown[:57]}..."
    if expected := _EXPECTED.get(error["type"]):
        quoting = expected == "text" and isinstance(given, dict | list)
        hint = '; quote text that holds ": " or starts with a bracket' if quoting else ""
        return f"expected {expected}, not {shown}{hint}"
    rule = re.sub(r"^\w+ should| after validation.*", lambda m: "" if m[0][0] == " " else "must", error["msg"])
    return f"{rule}, not {shown}" if rule.startswith("must") else rule


def _keys_below(annotation: Any, place: Place) -> list[str]:
    models = list(_models_in(annotation))
    for part in place:
        fields = [
            field for model in models for name, field in model.model_fields.items() if part in (name, field.alias)
        ]
        if fields:
            models = [model for field in fields for model in _models_in(field.annotation)]
    return list(dict.fromkeys(key for model in models for key in keys_of(model)))


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
