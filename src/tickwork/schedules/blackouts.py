"""Stretches of time in which a schedule's due times are skipped."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from tickwork.schedules.dates import looks_like_date, parse_date_and_time
from tickwork.schedules.days import DAY_MS, LAST_DAY
from tickwork.schedules.errors import ScheduleError, quoted
from tickwork.schedules.typed_text import plain
from tickwork.schedules.windows import Windows, parse_windows
from tickwork.schedules.zones import from_millis, parse_instant, start_of_day
from tickwork.schedules.zones import zone as named_zone

_SEPARATOR = re.compile(r"\.\.|~|から|至| TO | - |/ ?(?=\d{4}-)")


@dataclass(frozen=True, slots=True)
class Blackout:
    """Either the instants in [start, end), or weekly `windows` on the clocks of `timezone`."""

    start: int = 0
    end: int = 0
    windows: Windows | None = None
    timezone: str = "UTC"

    @classmethod
    def parse(cls, text: str | tuple[str, str], zone: str) -> Self:
        """Read `MON-FRI 22:00-06:00`, one date, `START..END`, or a (start, end) pair.

        An end with a time is outside the blackout; an end that is only a date takes in that whole day.
        """
        zone = named_zone(zone).key
        if isinstance(text, str) and not looks_like_date(text):
            windows = parse_windows(text)
            if not windows.edges:
                raise ScheduleError(f"blackout {quoted(text)} is empty", "blackouts")
            return cls(windows=windows, timezone=zone)
        parts = _SEPARATOR.split(plain(text), maxsplit=1) if isinstance(text, str) else text
        start = parse_instant(parts[0], zone)
        last_day, time = parse_date_and_time(parts[-1])
        end = start_of_day(last_day + timedelta(1), zone) if time is None else parse_instant(parts[-1], zone)
        if end <= start:
            raise ScheduleError(f"blackout {quoted('..'.join(parts))} needs an end after its start", "blackouts")
        return cls(start, end, timezone=zone)

    def covers_until(self, ms: int) -> int | None:
        """Return when the blackout ends, if it holds this instant."""
        if self.windows is None:
            return self.end if self.start <= ms < self.end else None
        if not self.windows.contains(ms, self.timezone):
            return None
        return self.windows.next_change(ms, self.timezone) or LAST_DAY * DAY_MS

    def to_data(self) -> list[Any]:
        return [self.timezone, self.start, self.end] if self.windows is None else [self.timezone, str(self.windows)]

    @classmethod
    def from_data(cls, data: list[Any]) -> Self:
        if len(data) == 2:
            return cls(windows=parse_windows(data[1]), timezone=data[0])
        return cls(data[1], data[2], timezone=data[0])

    def __str__(self) -> str:
        """Text that `parse` reads back."""
        if self.windows is not None:
            return str(self.windows)
        return "..".join(from_millis(ms, self.timezone).isoformat(" ") for ms in (self.start, self.end))
