"""The instants at which a cron's times of day fall on a set of days, in a zone."""

from functools import lru_cache

from tickwork.schedules.cron_parser import CronFields
from tickwork.schedules.days import DAY, HORIZON_DAYS, DaySet
from tickwork.schedules.offsets import Offsets


@lru_cache(maxsize=4096)
def _jumps(mask: int) -> tuple[int, ...]:
    """For each value, the first allowed one from there on; -1 when none is left."""
    return tuple(value + (ahead & -ahead).bit_length() - 1 if (ahead := mask >> value) else -1 for value in range(61))


class CronSeries:
    """Works in milliseconds outside, and in whole seconds inside. A `wall` second is what the clock shows."""

    __slots__ = ("_days", "_first", "_fixed", "_hours", "_masks", "_minutes", "_offsets", "_seconds")

    def __init__(self, fields: CronFields, days: DaySet, offsets: Offsets) -> None:
        self._days = days
        self._offsets = offsets
        self._fixed = fields.fixed_time
        self._masks = (fields.hour.mask, fields.minute.mask, fields.second.mask)
        self._hours, self._minutes, self._seconds = map(_jumps, self._masks)
        self._first = self._hours[0] * 3600 + self._minutes[0] * 60 + self._seconds[0]

    def next_after(self, ms: int) -> int | None:
        second = origin = ms // 1000 + 1
        while True:
            stop, offset, changed_at, before = self._offsets.at(second)
            wall = second + offset
            if self._fixed and (second == changed_at or wall < changed_at + before):
                # Carry on from where the clock left off: past a repeated hour, or through a gap.
                wall = changed_at + before
            found = self.first_wall_from(wall)
            if found is None:
                return None
            due = found - offset
            if due < stop:
                return (due if due > second else second) * 1000
            if second - origin > HORIZON_DAYS * DAY:
                return None
            # The clocks may change first. Leap to just before the match, unless they could go back over this time.
            second = stop if stop - second < 2 * DAY else max(stop, due - 2 * DAY)

    def count(self, after: int, until: int) -> int:
        second, end = after // 1000 + 1, until // 1000 + 1
        total = 0
        while second < end:
            stop, offset, changed_at, before = self._offsets.at(second)
            stop = min(stop, end)
            wall = second + offset
            if self._fixed and wall < changed_at + before:
                wall = changed_at + before
            elif self._fixed and second == changed_at:
                # All the times in a gap, and the one at its end, are a single due time.
                total += min(1, self._count_walls(changed_at + before, wall + 1))
                wall += 1
            total += self._count_walls(wall, stop + offset)
            second = stop
        return total

    def first_wall_from(self, wall: int) -> int | None:
        """Return the first matching clock reading from this one on, whether or not the zone ever shows it."""
        today = wall // DAY
        time = wall % DAY
        if time > self._first:
            time = self._first_time_from(time)
            if time < 0:
                today += 1
                time = self._first
        else:
            time = self._first
        day = self._days.first_from(today)
        if day is None:
            return None
        return day * DAY + (time if day == today else self._first)

    def _first_time_from(self, time: int) -> int:
        hour = time // 3600
        if self._hours[hour] == hour:
            minute = time // 60 % 60
            if self._minutes[minute] == minute and (second := self._seconds[time % 60]) >= 0:
                return time - time % 60 + second
            minute = self._minutes[minute + 1]
            if minute >= 0:
                return hour * 3600 + minute * 60 + self._seconds[0]
        hour = self._hours[hour + 1]
        return hour * 3600 + self._first % 3600 if hour >= 0 else -1

    def _count_walls(self, start: int, stop: int) -> int:
        if start >= stop:
            return 0
        whole_days = self._days.mask(start // DAY, stop // DAY - start // DAY).bit_count() * self._times_before(DAY)
        return whole_days - self._earlier_that_day(start) + self._earlier_that_day(stop)

    def _earlier_that_day(self, wall: int) -> int:
        return self._times_before(wall % DAY) if wall // DAY in self._days else 0

    def _times_before(self, time: int) -> int:
        total, on_match = 0, True
        for mask, value in zip(self._masks, (time // 3600, time // 60 % 60, time % 60), strict=True):
            total = total * mask.bit_count() + ((mask & (1 << value) - 1).bit_count() if on_match else 0)
            on_match = on_match and mask >> value & 1 == 1
        return total
