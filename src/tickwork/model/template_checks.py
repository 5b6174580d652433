"""What a rewritten template calls, in places where the engine would give a wrong answer without a word."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from tickwork.model.template_values import as_text, plain

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class _Absent:
    """Stands for a missing value on its way to a filter of ours, which would otherwise be given null."""


def _text(value: Any) -> str:
    if isinstance(value, _Absent):
        raise ValueError("a filter gave no value, as `first` does for an empty list")
    return as_text(value)


def _each_has(values: Any, *, attribute: object, **options: object) -> Any:
    for index, value in enumerate(() if "default" in options else plain(values)):
        for key in str(attribute).split("."):
            keys = {str(number): each for number, each in enumerate(value)} if isinstance(value, list) else value
            if not isinstance(keys, Mapping) or key not in keys:
                raise ValueError(f'"{attribute}" is missing from item {index + 1} of the list')
            value = keys[key]
    return values


def _factor(value: Any) -> Any:
    """The engine repeats a list for free, and then takes no fuel for comparing or printing it."""
    if value is not None and not isinstance(value, int | float | str):
        raise ValueError("only numbers and text can be multiplied")
    return value


def _in_order(*chain: Any) -> bool:
    """`a, "<", b, "<=", c`. To the engine, any text is greater than any number."""
    values = [plain(each) for each in chain[::2]]
    if None in values:
        return False
    if any(isinstance(each, int | float) for each in values):
        values = [_number(each) for each in values]
    return all(_ORDERS[sign](*values[index : index + 2]) for index, sign in enumerate(chain[1::2]))


def _number(value: Any) -> float:
    if isinstance(value, int | float):
        return value
    if isinstance(value, str) and (found := re.fullmatch(r"\s*[-+]?\d+(\.\d+)?\s*", value)):
        return float(value) if found[1] else int(value)
    raise ValueError(f'"{as_text(value)[:60]}" is compared with a number, and is not one')


FILTERS: dict[str, Callable[..., object]] = {"_text": _text, "_each_has": _each_has, "_factor": _factor}
GLOBALS = {"_absent": _Absent(), "_in_order": _in_order}
