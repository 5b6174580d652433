"""Calendars say which days are working days. A calendar is a value: it needs no look-up to be used."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import Any, Self

from tickwork.schedules import public_holidays
from tickwork.schedules.blackouts import Blackout
from tickwork.schedules.days import DaySet
from tickwork.schedules.errors import ScheduleError, quoted
from tickwork.schedules.typed_text import plain

MAX_DAYS = 20_000
WEEKENDS = "weekends"


@dataclass(frozen=True, slots=True)
class Calendar:
    """The holidays of a code (None: only Saturdays and Sundays), overruled by its own closed and open days."""

    name: str
    holidays: str | None = None
    closed: tuple[date, ...] = ()
    open: tuple[date, ...] = ()
    blackouts: tuple[Blackout, ...] = ()

    def __post_init__(self) -> None:
        closed, opened = set(self.closed), set(self.open)
        if len(closed) + len(opened) > MAX_DAYS:
            raise ScheduleError(f"calendar {quoted(self.name)} has more than {MAX_DAYS} days of its own", "calendar")
        if both := closed & opened:
            raise ScheduleError(f"calendar {quoted(self.name)} has {min(both)} both closed and open", "calendar")
        object.__setattr__(self, "closed", tuple(sorted(closed)))
        object.__setattr__(self, "open", tuple(sorted(opened)))
        object.__setattr__(self, "blackouts", tuple(self.blackouts))

    @classmethod
    def builtin(cls, code: str) -> Self:
        """Return the calendar of a code such as JP:bank, or `weekends`, which has no holidays."""
        if plain(code).lower() == WEEKENDS:
            return cls(WEEKENDS)
        code = public_holidays.canonical_code(code)
        return cls(code, code)

    def holiday_name(self, day: date, lang: str = "en") -> str | None:
        return public_holidays.holiday_name(self.holidays, day, lang) if self.holidays else None

    def is_published(self, year: int) -> bool:
        """Whether the year's holidays are known. Open days of its own show that someone has entered the decree."""
        if self.holidays is None or any(day.year == year for day in self.open):
            return True
        return public_holidays.is_published(self.holidays, year)

    def to_data(self) -> dict[str, Any]:
        data = {
            "holidays": self.holidays,
            "closed": [day.isoformat() for day in self.closed],
            "open": [day.isoformat() for day in self.open],
            "blackouts": [blackout.to_data() for blackout in self.blackouts],
        }
        return {"name": self.name} | {key: value for key, value in data.items() if value}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls(
            data["name"],
            data.get("holidays"),
            tuple(map(date.fromisoformat, data.get("closed", ()))),
            tuple(map(date.fromisoformat, data.get("open", ()))),
            tuple(map(Blackout.from_data, data.get("blackouts", ()))),
        )


def unpublished_year(calendar: Calendar, first: date, last: date) -> int | None:
    """Return the first year between these days whose holidays are not known yet."""
    return next((year for year in range(first.year, last.year + 1) if not calendar.is_published(year)), None)


@lru_cache(maxsize=256)
def working_days(calendar: Calendar) -> DaySet:
    code = calendar.holidays and public_holidays.canonical_code(calendar.holidays)
    own = dict.fromkeys(calendar.closed, False) | dict.fromkeys(calendar.open, True)

    def is_working(day: date) -> bool:
        return own.get(day, public_holidays.is_working_day(code, day) if code else day.weekday() < 5)

    return DaySet(lambda first, length: sum(is_working(first + timedelta(n)) << n for n in range(length)))
