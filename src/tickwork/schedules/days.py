"""Sets of days, as bit masks. A day is a number: 0 is 1970-01-01."""

from collections.abc import Callable
from datetime import date

DAY = 86_400
DAY_MS = DAY * 1000
_EPOCH = date(1970, 1, 1).toordinal()
# A little inside what `datetime` holds, so that no offset or look-ahead overflows it.
FIRST_DAY = date(3, 1, 1).toordinal() - _EPOCH
LAST_DAY = date(9997, 12, 31).toordinal() - _EPOCH
# How far a search looks. The rarest date, 29 February on a given weekday, can be 40 years away.
HORIZON_DAYS = 50 * 366

MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def day_number(day: date) -> int:
    return day.toordinal() - _EPOCH


def day_date(number: int) -> date:
    return date.fromordinal(number + _EPOCH)


def month_length(year: int, month: int) -> int:
    return 31 if month == 12 else (date(year, month + 1, 1) - date(year, month, 1)).days


def bits(mask: int) -> list[int]:
    """Return the positions of the set bits, ascending."""
    return [position for position in range(mask.bit_length()) if mask >> position & 1]


def runs(values: list[int]) -> list[tuple[int, int]]:
    """Group ascending numbers into (first, last) pairs of consecutive ones."""
    found: list[tuple[int, int]] = []
    for value in values:
        if found and found[-1][1] == value - 1:
            found[-1] = (found[-1][0], value)
        else:
            found.append((value, value))
    return found


class DaySet:
    """An endless set of days, worked out 256 at a time from a rule for one month.

    The rule gets a month's first date and its length, and returns a mask whose bit 0 is the 1st.
    """

    __slots__ = ("_blocks", "_rule")

    def __init__(self, rule: Callable[[date, int], int]) -> None:
        self._rule = rule
        self._blocks: dict[int, int] = {}

    def __contains__(self, day: int) -> bool:
        return self._block(day >> 8) >> (day & 255) & 1 == 1

    def first_from(self, day: int) -> int | None:
        """Return the first member on or after this day."""
        limit = day + HORIZON_DAYS
        while day < limit:
            ahead = (self._blocks.get(day >> 8) or self._block(day >> 8)) >> (day & 255)
            if ahead:
                return day if ahead & 1 else day + (ahead & -ahead).bit_length() - 1
            day = (day | 255) + 1
        return None

    def mask(self, first: int, length: int) -> int:
        """Return the members among `length` days; bit 0 is the day `first`."""
        blocks = range(first >> 8, (first + length - 1 >> 8) + 1)
        joined = sum(self._block(index) << 256 * place for place, index in enumerate(blocks))
        return joined >> (first & 255) & (1 << length) - 1

    def _block(self, index: int) -> int:
        mask = self._blocks.get(index)
        if mask is None:
            mask = 0
            origin = index << 8
            day = max(origin, FIRST_DAY)
            while day < origin + 256 and day <= LAST_DAY:
                first = day_date(day).replace(day=1)
                length = month_length(first.year, first.month)
                shift = day_number(first) - origin
                month = self._rule(first, length)
                mask |= month << shift if shift >= 0 else month >> -shift
                day = origin + shift + length
            mask = self._blocks[index] = mask & (1 << 256) - 1
        return mask
