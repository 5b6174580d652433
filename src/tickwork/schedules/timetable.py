"""When a timing is due. The engine, the preview and the forecast all ask here. Times are int milliseconds.

A *due time* may be one that a calendar or a blackout skips, since those are recorded. Ranges are (after, until].
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from tickwork.schedules.calendars import unpublished_year
from tickwork.schedules.days import DAY_MS, HORIZON_DAYS, WEEKDAY_NAMES, day_date
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.offsets import offsets
from tickwork.schedules.series import FIRST_MS, LAST_MS, series_of, working_series_of
from tickwork.schedules.timing import Timing
from tickwork.schedules.zones import zone

# Whether a timing can fire is tried from 2025-01-01, so that the answer does not depend on the day it is asked.
_TRIAL_START = 1_735_689_600_000


class Skip(NamedTuple):
    cause: Literal["holiday", "blackout"]
    text: str


class Timetable:
    """Raises ScheduleError for a timing that is invalid or can never fire."""

    __slots__ = ("_blackouts", "_clocks", "_floor", "_last", "_offset", "_series", "_working", "may_skip", "timing")

    def __init__(self, timing: Timing) -> None:
        self.timing = timing
        self._series = series_of(timing)
        self._offset = timing.offset
        self._floor = FIRST_MS if timing.start is None else timing.start - 1
        self._last = LAST_MS if timing.end is None else timing.end
        self._clocks = offsets(zone(timing.timezone))
        self._working = working_series_of(timing)
        self._blackouts = timing.blackouts + (timing.calendar.blackouts if timing.calendar else ())
        self.may_skip = self._working is not None or bool(self._blackouts)
        self._refuse_never()

    def next_after(self, ms: int) -> int | None:
        """Return the next due time, skipped or not."""
        ms -= self._offset
        due = self._series.next_after(ms if ms > self._floor else self._floor)
        return None if due is None or due > self._last else due + self._offset

    def next_run_after(self, ms: int) -> int | None:
        """Return the next due time that is not skipped."""
        return self._next_run(ms, LAST_MS) if self.may_skip else self.next_after(ms)

    def skip_reason(self, due: int) -> Skip | None:
        """Say why this due time is skipped; None when it runs."""
        calendar = self.timing.calendar
        if calendar and self._falls_on_holiday(due - self._offset):
            day = day_date(self.day_of(due))
            name = calendar.holiday_name(day) or ("closed" if day in calendar.closed else WEEKDAY_NAMES[day.weekday()])
            return Skip("holiday", f"{day} is not a working day in calendar {calendar.name} ({name})")
        for blackout in self._blackouts:
            if blackout.covers_until(due) is not None:
                return Skip("blackout", f"inside the blackout {blackout}")
        return None

    def count(self, after: int, until: int) -> int:
        """Count the due times, skipped or not."""
        after, until = max(after - self._offset, self._floor), min(until - self._offset, self._last)
        return self._series.count(after, until) if after < until else 0

    def between(self, after: int, until: int) -> Iterator[int]:
        """Yield the due times, skipped or not."""
        due = self.next_after(after)
        while due is not None and due <= until:
            yield due
            due = self.next_after(due)

    def latest(self, after: int, until: int, n: int) -> list[int]:
        """Return the last n due times that are not skipped, ascending."""
        return list(islice(_backwards(self._next_run, after, until), n))[::-1]

    def last_due(self, after: int, until: int) -> int | None:
        """Return the last due time, skipped or not."""
        return next(_backwards(lambda ms, _: self.next_after(ms), after, until), None)

    def day_of(self, due: int) -> int:
        """Return the day that the calendar judges this due time by."""
        return self._clocks.wall(due - self._offset) // DAY_MS

    def unpublished_year(self, after: int, until: int) -> int | None:
        """Return the first year in the range whose holidays this schedule needs and nobody knows yet."""
        calendar = self.timing.calendar
        if calendar is None or self.next_after(after) is None:
            return None
        first, last = self.day_of(max(after, self._floor + 1)), self.day_of(min(until, self._last))
        return unpublished_year(calendar, day_date(first), day_date(last))

    def _falls_on_holiday(self, time: int) -> bool:
        # Asking the same series as `_next_run` keeps the two in step where a gap pushes a time past midnight.
        if self._working is None or self._working.next_after(time - 1) == time:
            return False
        return self._series.next_after(time - 1) == time

    def _next_run(self, ms: int, until: int) -> int | None:
        series = self._working or self._series
        while True:
            ms -= self._offset
            time = series.next_after(ms if ms > self._floor else self._floor)
            if time is None or time > self._last:
                return None
            due = time + self._offset
            for blackout in self._blackouts:
                if (end := blackout.covers_until(due)) is not None:
                    break
            else:
                return due
            until = min(until, due + HORIZON_DAYS * DAY_MS)
            if end > until:
                return None
            ms = end - 1

    def _refuse_never(self) -> None:
        timing = self.timing
        if timing.at is not None:
            after = timing.at - HORIZON_DAYS * DAY_MS
        elif timing.start is not None:
            after = self._floor
        else:
            after = min(_TRIAL_START, self._last - HORIZON_DAYS * DAY_MS)
        after = max(after, FIRST_MS) + self._offset
        if self.next_after(after) is None:
            bounded = timing.start is not None or timing.end is not None
            why = "no due time lies between its start and its end" if bounded else "no day and time match it"
            raise ScheduleError(f"the schedule never fires: {why}", "never")
        # A schedule that ends may lose all its times to a calendar edited later. Those are recorded as skipped.
        if self.may_skip and timing.at is None and timing.end is None and self.next_run_after(after) is None:
            raise ScheduleError("the schedule never fires: every due time is on a closed day or in a blackout", "never")


def _backwards(following: Callable[[int, int], int | None], after: int, until: int) -> Iterator[int]:
    """Yield a series from its end by halving the range: about two look-ups an item, however many come before."""
    pending: list[tuple[int, int] | int] = [(after, until)]
    while pending:
        item = pending.pop()
        if isinstance(item, int):
            yield item
        elif item[0] < item[1] and (first := following(*item)) is not None and first <= item[1]:
            middle = (first + item[1]) // 2
            pending += [first, (first, middle), (middle, item[1])]


@lru_cache(maxsize=20_000)
def timetable(text: str) -> Timetable:
    """Return the timetable of `Timing.to_text()`."""
    return Timetable(Timing.from_text(text))
