"""Everything that decides when a schedule is due, as one value with one text form."""

import json
from dataclasses import dataclass, fields
from typing import Self

from tickwork.schedules.blackouts import Blackout
from tickwork.schedules.calendars import Calendar
from tickwork.schedules.cron_parser import canonical_cron
from tickwork.schedules.zones import zone


@dataclass(frozen=True, slots=True)
class Timing:
    """One of `cron`, `every` and `at`, with what modifies it. Times are milliseconds. `Timetable` checks it.

    `start`, `end` (both inclusive) and the calendar judge a time before `offset` is added, so that a spread never
    changes which times are due. Blackouts judge it afterwards, so that nothing is due inside one.
    """

    cron: str | None = None
    every: int | None = None
    at: int | None = None
    timezone: str = "UTC"
    day_match: str = "any"
    start: int | None = None
    end: int | None = None
    offset: int = 0
    calendar: Calendar | None = None
    on_holiday: str = "skip"
    business_day: int | None = None
    blackouts: tuple[Blackout, ...] = ()

    def __post_init__(self) -> None:
        if self.cron is not None:
            object.__setattr__(self, "cron", canonical_cron(self.cron))
        object.__setattr__(self, "timezone", zone(self.timezone).key)
        object.__setattr__(self, "blackouts", tuple(self.blackouts))

    def to_text(self) -> str:
        """Return compact JSON without the defaults. Equal timings give equal text."""
        return _encode({name: value for name, default in _DEFAULTS if (value := getattr(self, name)) != default})

    @classmethod
    def from_text(cls, text: str) -> Self:
        data = json.loads(text)
        if "calendar" in data:
            data["calendar"] = Calendar.from_data(data["calendar"])
        if "blackouts" in data:
            data["blackouts"] = tuple(map(Blackout.from_data, data["blackouts"]))
        return cls(**data)


_DEFAULTS = tuple((field.name, field.default) for field in fields(Timing))
_encode = json.JSONEncoder(separators=(",", ":"), default=lambda part: part.to_data()).encode
