"""MiniJinja, set up so that a template can read its data and do nothing else. Imported on first use."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode

import minijinja

from tickwork.model.template_dates import date_filters
from tickwork.model.values import Json

# Enough to loop over, or encode, the largest variables that a run may have.
FUEL = 3_000_000
DICT_METHODS = frozenset({"get", "items", "keys", "values"})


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
        return view(self._data[key], self._methods)

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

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


class Engine(threading.local):
    """One for each thread, because the filters and the finalizer need to know about the render under way."""

    def __init__(self) -> None:
        self._zone: str | None = None
        self._insert: Callable[[Any], str] = as_text
        self._encoded: dict[str, str] = {}
        self.environment = minijinja.Environment(
            fuel=FUEL,
            undefined_behavior="strict",
            keep_trailing_newline=True,
            finalizer=lambda value: self._insert(value),
            filters={**date_filters(lambda: self._zone), "string": as_text, "urlencode": self._urlencode},
        )
        self.environment.remove_global("debug")
        # With it a loop can build a value that is endlessly deep, and printing that ends the process.
        self.environment.remove_global("namespace")

    def render(
        self, source: str, values: dict[str, Json], zone: str | None, escape: Callable[[str], str] | None
    ) -> str:
        return self._run(source, values, zone, as_text if escape is None else lambda each: self._escaped(each, escape))

    def evaluate(self, source: str, values: dict[str, Json], zone: str | None) -> Json:
        """The value of a template that is one `{{ expression }}`. `eval_expr` would turn a missing one into null."""
        results: list[Json] = []

        def keep(value: Any) -> str:
            results.append(plain(value))
            return ""

        self._run(source, values, zone, keep)
        return results[-1]

    def _run(self, source: str, values: dict[str, Json], zone: str | None, insert: Callable[[Any], str]) -> str:
        self._zone, self._insert = zone, insert
        try:
            return self.environment.render_str(source, **values)
        finally:
            self._insert = as_text
            self._encoded.clear()

    def _urlencode(self, value: Any) -> str:
        value = plain(value)
        if isinstance(value, Mapping):
            return urlencode({key: as_text(each) for key, each in value.items()}, quote_via=quote)
        encoded = quote(text := as_text(value), safe="")
        self._encoded[encoded] = text
        return encoded

    def _escaped(self, value: Any, escape: Callable[[str], str]) -> str:
        text = as_text(value)
        # Out of habit, people write `| urlencode` in a URL, where values are encoded anyway. Once is enough.
        if text in self._encoded and escape(self._encoded[text]) == text:
            return text
        return escape(text)


ENGINE = Engine()
