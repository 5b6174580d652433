"""The kinds of value that workflows and triggers share."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Set
from datetime import date, datetime, timedelta
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator

from tickwork.definitions.faults import FaultError, Place
from tickwork.model.runs import RESERVED_NAMES
from tickwork.model.values import MAX_VALUE_DEPTH, MAX_VARIABLES_BYTES, Json, Variables, storable, to_json
from tickwork.schedules.dates import parse_date_and_time
from tickwork.schedules.zones import parse_instant, start_of_day

T = TypeVar("T")


_ADDRESS = re.compile(r"""[^\s@,;:<>()\[\]"\\\x00-\x1f]+@[\w-]+(?:\.[\w-]+)*""")


def _as_list(value: Any) -> Any:
    if isinstance(value, list | tuple | set | frozenset):
        return value
    return [] if value is None else [value]


def _check_id(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,40}", text) or not text.strip("."):
        raise ValueError(f'"{text[:60]}" must be 1-40 characters: ASCII letters, digits, "-", "_" and "."')
    return text


def check_label(text: str) -> str:
    if not re.fullmatch(r"[^,=\x00-\x1f]{1,100}", text := text.strip()):
        raise ValueError(f'the label "{text[:60]}" must be 1-100 characters, without "," or "="')
    return text


def check_address(text: str) -> str:
    address = unicodedata.normalize("NFKC", text).strip()
    if len(address) > 254 or not _ADDRESS.fullmatch(address):
        raise ValueError(f'"{text[:60]}" is not one mail address, such as ana@example.com')
    return address


def _check_variables(variables: Variables) -> Variables:
    for name in sorted(RESERVED_NAMES.intersection(variables)):
        raise FaultError(f'a variable cannot be named "{name}", which templates use already', name)
    copied: Variables = json.loads(to_json(variables, "variables", MAX_VARIABLES_BYTES))
    return copied


def check_storable(value: Json, place: Place = ()) -> None:
    """Refuse what could not be stored as it is, before any other check has to walk it."""
    if isinstance(value, str):
        if storable(value) != value:
            raise FaultError("text cannot hold NUL or half of a surrogate pair", *place)
    elif isinstance(value, float) and not math.isfinite(value):
        raise FaultError(f"{value} is not a number that JSON can hold", *place)
    elif isinstance(value, dict | list | tuple):
        if len(place) >= MAX_VALUE_DEPTH:
            raise FaultError(f"nested more than {MAX_VALUE_DEPTH} levels deep", *place[:2])
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            check_storable(each, (*place, key))


def with_text(data: Json, places: Set[Place], as_typed: Callable[[Place], str | None]) -> Json:
    """A copy in which the numbers, truth values and `~` at `places` are text."""
    on_the_way = {place[:length] for place in places for length in range(len(place) + 1)}

    def copy(value: Json, place: Place) -> Json:
        if place not in on_the_way:
            return value
        if isinstance(value, dict):
            return {key: copy(each, (*place, key)) for key, each in value.items()}
        if isinstance(value, list):
            return [copy(each, (*place, index)) for index, each in enumerate(value)]
        if isinstance(value, int | float):
            return as_typed(place) or json.dumps(value)
        return "~" if value is None and as_typed(place) == "~" else value

    return copy(data, ())


def check_time(value: object) -> str:
    """ISO 8601 text for a date, or for a time with or without an offset."""
    day, clock = parse_date_and_time(value.isoformat() if isinstance(value, date) else str(value))
    return (day if clock is None else datetime.combine(day, clock)).isoformat()


def last_instant(time: str, zone: str) -> int:
    """As the end of a span, a date includes its whole day."""
    day, clock = parse_date_and_time(time)
    return start_of_day(day + timedelta(days=1), zone) - 1 if clock is None else parse_instant(time, zone)


Many = Annotated[list[T], BeforeValidator(_as_list)]
"""A list, where a single value may be written without brackets."""
Id = Annotated[str, AfterValidator(_check_id)]
Label = Annotated[str, AfterValidator(check_label)]
Address = Annotated[str, AfterValidator(check_address)]
Time = Annotated[str, BeforeValidator(check_time)]
OwnVariables = Annotated[
    Variables, BeforeValidator(lambda value: {} if value is None else value), AfterValidator(_check_variables)
]
