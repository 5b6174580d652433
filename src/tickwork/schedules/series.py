"""Checks a timing, and picks the series of instants that it stands for: before bounds, spread and skips."""

from typing import Protocol

from tickwork.schedules.business_days import kept_days, moved_days, nth_working_days
from tickwork.schedules.calendars import WEEKENDS, Calendar, working_days
from tickwork.schedules.cron import Cron
from tickwork.schedules.cron_series import CronSeries
from tickwork.schedules.days import DAY_MS, FIRST_DAY, LAST_DAY
from tickwork.schedules.errors import ScheduleError, quoted
from tickwork.schedules.intervals import IntervalSeries, KeptSeries, MovedSeries
from tickwork.schedules.offsets import offsets
from tickwork.schedules.timing import Timing
from tickwork.schedules.zones import zone

FIRST_MS, LAST_MS = FIRST_DAY * DAY_MS, LAST_DAY * DAY_MS
DIRECTIONS = {"skip": 0, "previous": -1, "next": 1}


class Series(Protocol):
    def next_after(self, ms: int) -> int | None: ...

    def count(self, after: int, until: int) -> int: ...


def series_of(timing: Timing) -> Series:
    check_timing(timing)
    direction = DIRECTIONS[timing.on_holiday]
    clocks = offsets(zone(timing.timezone))
    if timing.cron is not None:
        cron = Cron(timing.cron, timing.timezone, timing.day_match)
        if timing.business_day is not None:
            if not {cron.fields.day.text, cron.fields.weekday.text} <= {"*", "?"}:
                raise ScheduleError(
                    f"business_day picks the day, so both day fields of cron {quoted(timing.cron)} must be *",
                    "business_day",
                )
            working = working_days(timing.calendar or Calendar(WEEKENDS))
            return CronSeries(
                cron.fields, nth_working_days(cron.fields.month.mask, working, timing.business_day), clocks
            )
        if timing.calendar and direction:
            return CronSeries(cron.fields, moved_days(cron.days, working_days(timing.calendar), direction), clocks)
        return cron.series
    series = _interval(timing)
    if timing.calendar and direction:
        return MovedSeries(series, working_days(timing.calendar), direction, clocks)
    return series


def working_series_of(timing: Timing) -> CronSeries | KeptSeries | None:
    """Return the part of the series that falls on working days, or None when the timing skips no holidays."""
    if timing.calendar is None or timing.on_holiday != "skip" or timing.business_day is not None:
        return None
    working, clocks = working_days(timing.calendar), offsets(zone(timing.timezone))
    if timing.cron is None:
        return KeptSeries(_interval(timing), working, clocks)
    cron = Cron(timing.cron, timing.timezone, timing.day_match)
    return CronSeries(cron.fields, kept_days(cron.days, working), clocks)


def _interval(timing: Timing) -> IntervalSeries:
    if timing.at is not None:
        return IntervalSeries(timing.at, 1, timing.at)
    return IntervalSeries(timing.start or 0, timing.every or 1, LAST_MS)


def check_timing(timing: Timing) -> None:
    if (timing.cron, timing.every, timing.at).count(None) != 2:
        raise ScheduleError("a schedule needs exactly one of cron, every and at", "cron")
    if timing.every is not None and timing.every <= 0:
        raise ScheduleError("every must be at least a millisecond", "every")
    for name in ("at", "start", "end", "every", "offset"):
        if not FIRST_MS <= (getattr(timing, name) or 0) <= LAST_MS:
            raise ScheduleError(f"{name} reaches outside the years 3 to 9997", name)
    if timing.start is not None and timing.end is not None and timing.end < timing.start:
        raise ScheduleError("end is before start", "end")
    if timing.on_holiday not in DIRECTIONS:
        raise ScheduleError(f"on_holiday {quoted(timing.on_holiday)} is not skip, previous or next", "on_holiday")
    if timing.on_holiday != "skip" and timing.calendar is None:
        raise ScheduleError(f"on_holiday {timing.on_holiday} needs a calendar, such as JP or {WEEKENDS}", "on_holiday")
    if timing.on_holiday != "skip" and (timing.every or DAY_MS) < DAY_MS:
        raise ScheduleError(
            f"on_holiday {timing.on_holiday} needs an interval of a day or more; use skip", "on_holiday"
        )
    if timing.business_day is not None:
        if timing.cron is None:
            raise ScheduleError('business_day needs a cron for the time of day, such as "0 9 * * *"', "business_day")
        if not 1 <= abs(timing.business_day) <= 31:
            raise ScheduleError(
                f"business_day {timing.business_day} is outside 1 to 31, or -1 to -31 from the month's end",
                "business_day",
            )
