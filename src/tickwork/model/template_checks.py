"""What a rewritten template calls, in places where the engine would give a wrong answer without a word."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from tickwork.model.template_allowance import ALLOWANCE
from tickwork.model.template_values import as_text, plain
from tickwork.model.values import Json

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
    # With any digit, so that "1,200" and "5 GB" are not repeated either.
    if isinstance(value, str) and re.search(r"\d", value):
        raise ValueError(f'"{value[:60]}" is text, which * would repeat; to multiply a number, write | int or | float')
    return value


def _compare(*chain: Any) -> bool:
    """`a, "<", b, "==", c`. To the engine, any text is greater than any number, and equal to none."""
    values = [plain(each) for each in chain[::2]]
    return all(_holds(values[index], sign, values[index + 1]) for index, sign in enumerate(chain[1::2]))


def _holds(left: Json, sign: str, right: Json) -> bool:
    if sign in ("==", "!="):
        return _equal(left, right) == (sign == "==")
    if sign in ("in", "not in"):
        return _is_in(left, right) == (sign == "in")
    if left is None or right is None:
        return False
    if isinstance(left, int | float) or isinstance(right, int | float):
        left, right = _number(left), _number(right)
    return bool(_ORDERS[sign](left, right))


def _equal(left: Json, right: Json) -> bool:
    for text, other in ((left, right), (right, left)):
        if isinstance(text, str) and isinstance(other, bool):
            return text.strip() == as_text(other)
        if isinstance(text, str) and isinstance(other, int | float):
            return _number_in(text) == other
    return bool(left == right)


def _is_in(value: Json, whole: Json) -> bool:
    if isinstance(whole, str | Mapping):
        return value is not None and as_text(value) in whole
    if not isinstance(whole, list | tuple):
        raise ValueError(f"`in` needs a list, a map or text, not {as_text(whole) or 'null'}")
    ALLOWANCE.left -= len(whole)
    ALLOWANCE.check()
    return any(_equal(value, each) for each in whole)


def _number_in(text: str) -> float | None:
    found = re.fullmatch(r"\s*[-+]?\d{1,4000}(\.\d+)?\s*", text)
    return None if found is None else float(text) if found[1] else int(text)


def _number(value: Json) -> float:
    number = _number_in(value) if isinstance(value, str) else value
    if not isinstance(number, int | float):
        raise ValueError(f'"{as_text(value)[:60]}" is compared with a number, and is not one')
    return number


def _formattable(*values: Any, **named: Any) -> list[Any]:
    """The arguments of `format`, which would spell `True` and `None`."""

    def spelt(value: Any) -> Any:
        return as_text(value) if value is None or isinstance(value, bool) else value

    return [{name: spelt(each) for name, each in named.items()}] if named else list(map(spelt, values))


FILTERS: dict[str, Callable[..., object]] = {"_text": _text, "_each_has": _each_has, "_factor": _factor}
FUNCTIONS: dict[str, Callable[..., object]] = {"_compare": _compare, "_formattable": _formattable}
GLOBALS = {"_absent": _Absent()}
