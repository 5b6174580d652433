"""The days that a cron expression's three date fields select."""

from datetime import date
from functools import lru_cache

from tickwork.schedules.cron_parser import CronFields, Field
from tickwork.schedules.days import DaySet, bits, month_length


def days_are_ored(fields: CronFields, day_match: str) -> bool:
    return day_match == "any" and not (fields.day.starred or fields.weekday.starred)


@lru_cache(maxsize=4096)
def cron_days(day: Field, month: Field, weekday: Field, ored: bool) -> DaySet | None:
    """Return the selected days, or None when no date can match."""

    def rule(first: date, length: int) -> int:
        return _month(day, weekday, ored, first.isoweekday() % 7, length) if month.mask >> first.month & 1 else 0

    # Sooner or later every month starts on every weekday, in leap years and in others.
    lengths = {month_length(year, number) for year in (2023, 2024) for number in bits(month.mask)}
    possible = any(_month(day, weekday, ored, start, length) for length in lengths for start in range(7))
    return DaySet(rule) if possible else None


@lru_cache(maxsize=4096)
def _month(day: Field, weekday: Field, ored: bool, first_weekday: int, length: int) -> int:
    by_date = day.mask >> 1 | day.last << length - 1
    for number in bits(day.nearest):
        if number <= length:
            by_date |= 1 << _nearest_weekday((number or length) - 1, first_weekday, length)
    by_weekday = 0
    for index in range(length):
        today = (first_weekday + index) % 7
        allowed = weekday.mask | weekday.nth >> index // 7 * 7 | (weekday.last if index + 7 >= length else 0)
        by_weekday |= (allowed >> today & 1) << index
    return (by_date | by_weekday if ored else by_date & by_weekday) & (1 << length) - 1


def _nearest_weekday(index: int, first_weekday: int, length: int) -> int:
    weekday = (first_weekday + index) % 7
    if weekday == 6:
        return index - 1 if index > 0 else index + 2
    if weekday == 0:
        return index + 1 if index + 1 < length else index - 2
    return index
