"""Weekly windows on the clock, such as `MON-FRI 22:00-06:00`, for blackouts and recording plans."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

from tickwork.schedules.days import DAY_MS, WEEKDAY_NAMES, runs
from tickwork.schedules.errors import ScheduleError, quoted
from tickwork.schedules.offsets import offsets
from tickwork.schedules.typed_text import plain
from tickwork.schedules.zones import zone

MAX_LENGTH = 10_000

_DAY = 1440
_WEEK = 7 * _DAY
_WEEK_MS = 7 * DAY_MS
_SHORT_NAMES = [name[:3].upper() for name in WEEKDAY_NAMES]
_WEEKDAYS = {
    form: number
    for number, (name, ja, zh) in enumerate(zip(WEEKDAY_NAMES, "月火水木金土日", "一二三四五六日", strict=True))
    for form in (name.upper(), name[:3].upper(), ja, f"{ja}曜", f"{ja}曜日", f"周{zh}", f"星期{zh}")
} | {"星期天": 6}
_WINDOW = re.compile(r"([^\d]*?) ?(?:(\d\d?):(\d\d)-(\d\d?):(\d\d))?")


@dataclass(frozen=True, slots=True)
class Windows:
    """Minutes of the week, from Monday 00:00. `edges` ascend: open, close, open, close; a close is outside."""

    edges: tuple[int, ...] = ()

    def contains(self, ms: int, zone_name: str) -> bool:
        return bisect_right(self.edges, _into_week(offsets(zone(zone_name)).wall(ms)) // 60_000) % 2 == 1

    def next_change(self, ms: int, zone_name: str) -> int | None:
        """Return the first later instant at which `contains` gives the other answer; None if it never does."""
        if self.edges in ((), (0, _WEEK)):
            return None
        inside = self.contains(ms, zone_name)
        while self.contains(ms, zone_name) == inside:
            stretch = offsets(zone(zone_name)).at(ms // 1000)
            position = _into_week(ms + stretch.offset * 1000)
            edge = (*self.edges, self.edges[0] + _WEEK)[bisect_right(self.edges, position // 60_000)]
            ms = min(ms + edge * 60_000 - position, stretch.stop * 1000)
        return ms

    def __str__(self) -> str:
        """The one spelling of these minutes, which `parse_windows` reads back."""
        spans = list(zip(self.edges[::2], self.edges[1::2], strict=True))
        if len(spans) > 1 and spans[0][0] == 0 and spans[-1][1] == _WEEK:
            spans = [*spans[1:-1], (spans[-1][0], _WEEK + spans[0][1])]
        days_by_hours: dict[str, list[int]] = {}
        for start, stop in spans:
            while start < stop:
                end = stop if stop - start < _DAY else (start // _DAY + 1) * _DAY
                hours = f"{_clock(start % _DAY)}-{_clock(end % _DAY or _DAY)}"
                days_by_hours.setdefault(hours, []).append(start // _DAY % 7)
                start = end
        return "; ".join(f"{_day_list(days)} {hours}" for hours, days in days_by_hours.items())


def parse_windows(text: str | Iterable[str]) -> Windows:
    """Read windows, given as a list or parted by `;`, commas or lines; or 168 hours as 0 and 1 from Monday 00:00.

    Days alone mean whole days, and hours alone every day. Hours that pass midnight belong to the day they start on.
    """
    whole = text if isinstance(text, str) else ";".join(text)
    if len(whole) > MAX_LENGTH:
        raise ScheduleError(f"windows {quoted(whole)}: longer than {MAX_LENGTH} characters", "windows")
    if re.fullmatch("[01]+", hours := plain(whole).replace(" ", "")):
        if len(hours) != 168:
            raise ScheduleError(f"a week of hours needs 168 characters of 0 and 1, not {len(hours)}", "windows")
        return _merged((hour * 60, hour * 60 + 60) for hour, flag in enumerate(hours) if flag == "1")
    spans: list[tuple[int, int]] = []
    for line in re.sub(" ?(?:[-~至]|から| TO ) ?", "-", plain(whole.replace("\n", ";"))).split(";"):
        days = list(range(7))
        for window in filter(None, re.split(r"(?<=\d)[, ]+", line.strip())):
            try:
                days, start, length = _window(window, days)
            except ValueError as error:
                raise ScheduleError(f"window {quoted(window)}: {error}", "windows") from None
            for day in days:
                opens = day * _DAY + start
                spans += [(opens, min(opens + length, _WEEK)), (0, opens + length - _WEEK)]
    return _merged(spans)


def _window(text: str, days_before: list[int]) -> tuple[list[int], int, int]:
    match = _WINDOW.fullmatch(text)
    if not match:
        raise ValueError("write it like MON-FRI 22:00-06:00")
    days = _days(match[1]) if match[1] else days_before
    if match[2] is None:
        return days, 0, _DAY
    start, stop = _minute(match[2], match[3]), _minute(match[4], match[5])
    if start in (stop, _DAY):
        raise ValueError("it could be empty or last a whole day; a whole day is 00:00-24:00")
    return days, start, (stop - start) % _DAY or _DAY


def _days(text: str) -> list[int]:
    days: list[int] = []
    for term in re.split("[, ・]+", text.strip(", ")):
        names = ("MON-SUN" if term in ("*", "DAILY", "毎日", "每天") else term).split("-", 1)
        for name in names:
            if name not in _WEEKDAYS:
                raise ValueError(f"{quoted(name)} is not a weekday such as MON")
        first, last = _WEEKDAYS[names[0]], _WEEKDAYS[names[-1]]
        days += [(first + step) % 7 for step in range((last - first) % 7 + 1)]
    return days


def _minute(hour: str, minute: str) -> int:
    total = int(hour) * 60 + int(minute)
    if int(minute) > 59 or total > _DAY:
        raise ValueError(f"{hour}:{minute} is outside 00:00-24:00")
    return total


def _merged(spans: Iterable[tuple[int, int]]) -> Windows:
    edges: list[int] = []
    for start, stop in sorted(span for span in spans if span[0] < span[1]):
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], stop)
        else:
            edges += [start, stop]
    return Windows(tuple(edges))


def _into_week(wall_ms: int) -> int:
    return (wall_ms + 3 * DAY_MS) % _WEEK_MS  # 1970 began on a Thursday


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"


def _day_list(days: list[int]) -> str:
    names = _SHORT_NAMES
    return ",".join(names[a] if a == b else f"{names[a]}-{names[b]}" for a, b in runs(sorted(days)))
