"""Cron text to bit masks. Bit n of a mask is set when the field allows the value n."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from tickwork.schedules.days import MONTH_NAMES, WEEKDAY_NAMES
from tickwork.schedules.errors import ScheduleError, quoted
from tickwork.schedules.typed_text import plain

MAX_LENGTH = 1000

_SHORTHANDS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


class Field(NamedTuple):
    """One field, read. Weekdays count from Sunday, 0."""

    text: str
    mask: int
    last: int = 0  # day-of-month: 1 for L; day-of-week: the mask of weekdays in 5L
    nearest: int = 0  # the days in 15W; bit 0 is LW
    nth: int = 0  # bit 7 * (n - 1) + weekday for MON#2

    @property
    def starred(self) -> bool:
        """As in Debian's cron, the first character alone makes a field a wildcard."""
        return self.text[0] in "*?"


class CronFields(NamedTuple):
    second: Field
    minute: Field
    hour: Field
    day: Field
    month: Field
    weekday: Field
    has_seconds: bool

    @property
    def fixed_time(self) -> bool:
        """Whether it names times on the clock, which daylight saving neither drops nor repeats."""
        return not (self.minute.starred or self.hour.starred)


class _Range(NamedTuple):
    low: int
    high: int
    names: Mapping[str, int]


def _numbered(names: tuple[str, ...]) -> dict[str, int]:
    return {form.upper(): number for number, name in enumerate(names, 1) for form in (name, name[:3])}


_RANGES = {
    "second": _Range(0, 59, {}),
    "minute": _Range(0, 59, {}),
    "hour": _Range(0, 23, {}),
    "day-of-month": _Range(1, 31, {}),
    "month": _Range(1, 12, _numbered(MONTH_NAMES)),
    "day-of-week": _Range(0, 7, {name: number % 7 for name, number in _numbered(WEEKDAY_NAMES).items()}),
}
_TERM = re.compile(r"(?:\*|([0-9A-Z]+)(?:-([0-9A-Z]+))?)(?:/([0-9]+))?")


def canonical_cron(expression: str) -> str:
    """Return the one spelling of expressions that differ only in case, spacing or width."""
    if len(expression) > MAX_LENGTH:
        raise ScheduleError(f"cron {quoted(expression)}: longer than {MAX_LENGTH} characters", "fields")
    text = plain(expression)
    return text.lower() if text.startswith("@") else text


def parse_cron(expression: str) -> CronFields:
    text = canonical_cron(expression)
    try:
        words = _words(text)
        has_seconds = len(words) == 6
        second, minute, hour, day, month, weekday = map(_field, _RANGES, words if has_seconds else ["0", *words])
    except ScheduleError as error:
        raise ScheduleError(f"cron {quoted(text)}: {error}", error.field) from None
    return CronFields(second, minute, hour, day, month, weekday, has_seconds)


def _words(text: str) -> list[str]:
    if text == "@reboot":
        raise ScheduleError("@reboot has no times; use a boot trigger", "fields")
    if text.startswith("@") and text not in _SHORTHANDS:
        raise ScheduleError(f"unknown shorthand; use one of {', '.join(_SHORTHANDS)}", "fields")
    words = _SHORTHANDS.get(text, text).split()
    if len(words) not in (5, 6):
        raise ScheduleError(
            f"expected 5 fields (minute hour day-of-month month day-of-week), or 6 with seconds first, "
            f"but found {len(words)}",
            "fields",
        )
    return words


@lru_cache(maxsize=4096)
def _field(name: str, text: str) -> Field:
    mask = last = nearest = nth = 0
    for term in ("*" if text == "?" and name.startswith("day") else text).split(","):
        if name == "day-of-month" and term == "L":
            last = 1
        elif name == "day-of-month" and (match := re.fullmatch(r"(L|[0-9]+)W", term)):
            nearest |= 1 if match[1] == "L" else 1 << _value(name, match[1])
        elif name == "day-of-week" and (match := re.fullmatch(r"([0-9A-Z]+)L", term)):
            last |= 1 << _value(name, match[1]) % 7
        elif name == "day-of-week" and (match := re.fullmatch(r"([0-9A-Z]+)#([0-9]+)", term)):
            if not 1 <= int(match[2]) <= 5:
                raise ScheduleError(f"{name} {term}: the number after # is outside 1-5", name)
            nth |= 1 << 7 * (int(match[2]) - 1) + _value(name, match[1]) % 7
        elif term:
            mask |= _term(name, term)
        else:
            raise ScheduleError(f"{name} {quoted(text)} has an empty item in its list", name)
    return Field(text, mask, last, nearest, nth)


def _term(name: str, term: str) -> int:
    match = _TERM.fullmatch(term)
    if not match:
        hint = "; ? belongs alone in a day field" if "?" in term else ""
        raise ScheduleError(f"{name} {quoted(term)} is not a value, a range (1-5) or a step (*/5){hint}", name)
    low, high, _ = _RANGES[name]
    step = int(match[3] or 1)
    if step == 0:
        raise ScheduleError(f"{name} {term}: a step must be at least 1", name)
    first = _value(name, match[1]) if match[1] else low
    final = _value(name, match[2]) if match[2] else first if match[1] and not match[3] else high
    cycle = 7 if name == "day-of-week" else high - low + 1
    if final < first:
        final += cycle
    return sum({1 << (value - low) % cycle + low for value in range(first, final + 1, step)})


def _value(name: str, word: str) -> int:
    low, high, names = _RANGES[name]
    if word in names:
        return names[word]
    if not word.isdecimal():
        hint = f" or a name such as {min(names, key=len)}" if names else ""
        raise ScheduleError(f"{name} {quoted(word)} is not a number from {low} to {high}{hint}", name)
    if not low <= int(word) <= high:
        raise ScheduleError(f"{name} {word} is outside {low}-{high}", name)
    return int(word)
