"""Days chosen or moved by a calendar. They are day sets like a cron's own, and so cost the same to search."""

from datetime import date
from functools import lru_cache

from tickwork.schedules.days import DaySet, day_number

# A due time moves across at most this many closed days.
MAX_MOVE = 366


def moved_day(day: int, working: DaySet, direction: int) -> int | None:
    """Return the first working day from this one, going back (-1) or forward (1)."""
    return next((to for to in range(day, day + direction * (MAX_MOVE + 1), direction) if to in working), None)


def days_moving_to(day: int, working: DaySet, direction: int) -> list[int]:
    """Return the closed days whose due times move to this working day."""
    found: list[int] = []
    while (day := day - direction) not in working and len(found) < MAX_MOVE:
        found.append(day)
    return found


@lru_cache(maxsize=4096)
def kept_days(days: DaySet, working: DaySet) -> DaySet:
    """Those of the days that are working days."""
    return DaySet(lambda first, length: days.mask(day_number(first), length) & working.mask(day_number(first), length))


@lru_cache(maxsize=4096)
def moved_days(days: DaySet, working: DaySet, direction: int) -> DaySet:
    def is_due(day: int) -> bool:
        return day in working and any(origin in days for origin in (day, *days_moving_to(day, working, direction)))

    return DaySet(lambda first, length: sum(is_due(day_number(first) + n) << n for n in range(length)))


@lru_cache(maxsize=4096)
def nth_working_days(months: int, working: DaySet, nth: int) -> DaySet:
    """The nth working day, or from the end when negative, of each month in the mask that has one."""

    def rule(first: date, length: int) -> int:
        if not months >> first.month & 1:
            return 0
        found = [n for n in range(length) if day_number(first) + n in working]
        return 1 << found[nth - 1 if nth > 0 else nth] if abs(nth) <= len(found) else 0

    return DaySet(rule)
