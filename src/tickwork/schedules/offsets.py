"""A zone's history as stretches of constant UTC offset, so that hot paths need only integers."""

from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tickwork.schedules.days import DAY, FIRST_DAY, LAST_DAY

_PAGE_BITS = 24  # 194 days
_SECOND = timedelta(seconds=1)


class Stretch(NamedTuple):
    """Seconds during which the offset stays the same."""

    stop: int
    offset: int
    changed_at: int  # when the clocks last changed
    offset_before: int  # equals `offset` when that was too long ago to matter


class Offsets:
    def __init__(self, zone: ZoneInfo) -> None:
        self._zone = zone
        self._pages: dict[int, list[Stretch]] = {}

    def at(self, second: int) -> Stretch:
        """Return the stretch that holds this second since the epoch."""
        for stretch in self._pages.get(second >> _PAGE_BITS) or self._scan(second >> _PAGE_BITS):
            if second < stretch[0]:
                break
        return stretch

    def wall(self, ms: int) -> int:
        """Return what the zone's clocks show, in milliseconds since their 1970-01-01 00:00."""
        return ms + self.at(ms // 1000)[1] * 1000

    def first_showing(self, wall_ms: int) -> int:
        """Return the first instant when the clocks show this time or later: in a gap, the gap's end."""
        ms = wall_ms - DAY * 1000
        while True:
            stretch = self.at(ms // 1000)
            found = max(ms, wall_ms - stretch.offset * 1000)
            if found < stretch.stop * 1000:
                return found
            ms = stretch.stop * 1000

    def _scan(self, page: int) -> list[Stretch]:
        # zoneinfo does not list its changes, so probe daily and bisect. No zone has changed twice in one day.
        # The scan starts early because a repeated hour may reach into the page.
        start, stop = page << _PAGE_BITS, page + 1 << _PAGE_BITS
        changed_at = low = start - 2 * DAY
        offset = before = self._offset(low)
        stretches = []
        while low < stop - 1:
            high = min(low + DAY, stop - 1)
            if self._offset(high) != offset:
                while high - low > 1:
                    middle = (low + high) // 2
                    low, high = (middle, high) if self._offset(middle) == offset else (low, middle)
                stretches.append(Stretch(high, offset, changed_at, before))
                changed_at, before, offset = high, offset, self._offset(high)
            low = high
        stretches.append(Stretch(stop, offset, changed_at, before))
        self._pages[page] = stretches
        return stretches

    def _offset(self, second: int) -> int:
        moment = datetime.fromtimestamp(min(max(second, FIRST_DAY * DAY), LAST_DAY * DAY), self._zone)
        return (moment.utcoffset() or timedelta()) // _SECOND


@lru_cache(maxsize=1024)
def offsets(zone: ZoneInfo) -> Offsets:
    return Offsets(zone)
