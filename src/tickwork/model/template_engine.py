"""MiniJinja, set up so that a template can read its data and do nothing else. Imported on first use."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote, urlencode

import minijinja

from tickwork.model import template_checks
from tickwork.model.template_allowance import ALLOWANCE, TOO_MUCH
from tickwork.model.template_dates import date_filters
from tickwork.model.template_values import as_text, plain
from tickwork.model.values import Json

# Enough to loop over, or encode, the largest variables that a run may have.
FUEL = 3_000_000
# A concurrency key is rendered inside the scheduler's transaction, where every workflow waits for it.
KEY_FUEL = 2000
# Fuel does not count what our own filters do, and a render holds up the worker's loop.
MAX_CPU_SECONDS = 1.0
DICT_METHODS = frozenset({"get", "items", "keys", "values"})
_CALLS_PER_LOOK = 16


def _join(values: Any, separator: Any = "") -> str:
    if values is None:
        raise ValueError("join needs a list, not null")
    between, texts = as_text(separator), []
    for value in values:
        texts.append(as_text(value))
        ALLOWANCE.spend_on_text(len(between) + len(texts[-1]))
    return between.join(texts)


class Engine(threading.local):
    """One for each thread, because the filters and the finalizer need to know about the render under way."""

    def __init__(self, fuel: int) -> None:
        self._fuel = fuel
        self._zone: str | None = None
        self._insert: Callable[[Any], str] = as_text
        self._encoded: dict[str, str] = {}
        self._calls = 0
        self._deadline = 0.0
        filters: dict[str, Callable[..., object]] = {
            **date_filters(lambda: self._zone),
            "string": as_text,
            "join": _join,
            "urlencode": self._urlencode,
            **template_checks.FILTERS,
        }
        functions = {name: self._timed(each) for name, each in template_checks.FUNCTIONS.items()}
        self.environment = minijinja.Environment(
            fuel=fuel,
            undefined_behavior="strict",
            keep_trailing_newline=True,
            finalizer=self._timed(lambda value: self._insert(value)),
            filters={name: self._timed(each) for name, each in filters.items()},
            globals=template_checks.GLOBALS | functions,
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
        self._zone, self._insert, self._calls = zone, insert, 0
        ALLOWANCE.left, ALLOWANCE.refusal = self._fuel, None
        try:
            return self.environment.render_str(source, **values)
        finally:
            self._insert = as_text
            self._encoded.clear()
            ALLOWANCE.check()

    def _timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            self._calls += 1
            # Most renders end before the clock is first read.
            if self._calls == _CALLS_PER_LOOK:
                self._deadline = time.thread_time() + MAX_CPU_SECONDS
            elif self._calls % _CALLS_PER_LOOK == 0 and time.thread_time() > self._deadline:
                raise ValueError(TOO_MUCH)
            result = function(*arguments, **options)
            if isinstance(result, str):
                ALLOWANCE.spend_on_text(len(result))
            return result

        return call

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


ENGINE = Engine(FUEL)
KEY_ENGINE = Engine(KEY_FUEL)
