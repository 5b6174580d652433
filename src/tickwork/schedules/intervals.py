"""The instants of an interval or of a single time."""

from collections.abc import Iterator

from tickwork.schedules.business_days import days_moving_to, moved_day
from tickwork.schedules.days import DAY_MS, HORIZON_DAYS, DaySet
from tickwork.schedules.offsets import Offsets


class IntervalSeries:
    """The multiples of `every` since `origin`, up to `last`."""

    __slots__ = ("_every", "_last", "_origin")

    def __init__(self, origin: int, every: int, last: int) -> None:
        self._origin = origin
        self._every = every
        self._last = last

    def next_after(self, ms: int) -> int | None:
        due = self._origin if ms < self._origin else ms + self._every - (ms - self._origin) % self._every
        return due if due <= self._last else None

    def count(self, after: int, until: int) -> int:
        first = self.next_after(after)
        return 0 if first is None else max(0, (min(until, self._last) - first) // self._every + 1)


class KeptSeries:
    """Those times of an interval that fall on working days."""

    def __init__(self, series: IntervalSeries, working: DaySet, offsets: Offsets) -> None:
        self._series = series
        self._working = working
        self._offsets = offsets

    def next_after(self, ms: int) -> int | None:
        due = self._series.next_after(ms)
        limit = (due or 0) + HORIZON_DAYS * DAY_MS
        while due is not None and due < limit:
            today = self._offsets.wall(due) // DAY_MS
            day = self._working.first_from(today)
            if day is None:
                break
            if day == today:
                return due
            # Clocks that go back over midnight show a day's start twice.
            due = self._series.next_after(max(due, self._offsets.first_showing(day * DAY_MS) - 1))
        return None


class MovedSeries:
    """An interval of a day or more whose times move to working days, keeping their time on the clock."""

    def __init__(self, series: IntervalSeries, working: DaySet, direction: int, offsets: Offsets) -> None:
        self._series = series
        self._working = working
        self._direction = direction
        self._offsets = offsets

    def next_after(self, ms: int) -> int | None:
        # Times on closed days just behind may move ahead of `ms`, and those just ahead may overtake one another.
        today = self._day(ms)
        behind = len(days_moving_to(today, self._working, 1)) if self._direction > 0 else 0
        best: int | None = None
        stop = ms
        for time in self._times(ms - (behind + 2) * DAY_MS):
            if best is not None and time > stop:
                break
            due = self._moved(time)
            if due is not None and due > ms and (best is None or due < best):
                best = due
                stop = due + (len(days_moving_to(self._day(due), self._working, self._direction)) + 2) * DAY_MS
        return best

    def count(self, after: int, until: int) -> int:
        # At most one a day, so walking is quick.
        total, due = 0, self.next_after(after)
        while due is not None and due <= until:
            total, due = total + 1, self.next_after(due)
        return total

    def _times(self, after: int) -> Iterator[int]:
        time = self._series.next_after(after)
        limit = (time or 0) + HORIZON_DAYS * DAY_MS
        while time is not None and time < limit:
            yield time
            time = self._series.next_after(time)

    def _moved(self, time: int) -> int | None:
        day = self._day(time)
        to = moved_day(day, self._working, self._direction)
        if to is None:
            return None
        return time if to == day else self._offsets.first_showing(self._offsets.wall(time) + (to - day) * DAY_MS)

    def _day(self, ms: int) -> int:
        return self._offsets.wall(ms) // DAY_MS
