"""JSON values on their way into the template engine and back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tickwork.model.errors import StepError
from tickwork.model.template_allowance import ALLOWANCE
from tickwork.model.values import Json


class _MapView(Mapping[str, Json]):
    """MiniJinja falls back on attributes, so on a dict a missing `order.items` would be a method, not an error."""

    def __init__(self, data: Mapping[str, Json], methods: frozenset[str]) -> None:
        self._data = data
        self._methods = methods
        self._missed_items = False

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("_"):
            return object.__getattribute__(self, name)
        # The engine knows a map by its `items`, so that one is hidden only when asked for in place of a key.
        missed, self._missed_items = self._missed_items, False
        if name in self._methods or (name == "items" and not missed):
            return object.__getattribute__(self, name)
        raise AttributeError(name)

    def __getitem__(self, key: str) -> Json:
        self._missed_items = key == "items" and key not in self._data
        try:
            return view(self._data[key], self._methods)
        except StepError as error:
            ALLOWANCE.refusal = error
            raise

    def __iter__(self) -> Iterator[str]:
        ALLOWANCE.left -= len(self._data)
        return iter(self._data if ALLOWANCE.left >= 0 else ())

    def __len__(self) -> int:
        return len(self._data)

    def __repr__(self) -> str:
        return as_text(self)


class _ListView(Sequence[Json]):
    def __init__(self, data: Sequence[Json], methods: frozenset[str]) -> None:
        self._data = data
        self._methods = methods

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("_"):
            return object.__getattribute__(self, name)
        raise AttributeError(name)

    def __getitem__(self, index: Any) -> Json:
        ALLOWANCE.left -= 1
        if ALLOWANCE.left < 0:
            # The engine swallows any other error. So the data runs dry, and the render fails as it ends.
            raise IndexError(index)
        return view(self._data[index], self._methods)

    def __len__(self) -> int:
        return len(self._data)

    def __repr__(self) -> str:
        return as_text(self)


def view(value: Json, methods: frozenset[str]) -> Json:
    """A read-only face on a value. Its parts are wrapped only when they are read."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return _MapView(value, methods)
    if isinstance(value, list | tuple):
        return _ListView(value, methods)
    return str(value)


def plain(value: Any) -> Json:
    """The JSON value behind what the engine hands back."""
    if isinstance(value, str):
        return str(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, _MapView | _ListView):
        return value._data
    if isinstance(value, dict):
        return {as_text(key): plain(each) for key, each in value.items()}
    return [plain(each) for each in value]


def as_text(value: Any) -> str:
    value = plain(value)
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False, default=dict)
