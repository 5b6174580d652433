"""Where a calendar moves due times, and where a schedule stands once its calendar has been edited.

An edit can move a due time across the present in either direction. Starting again from now would then run it twice or
never, so the position follows the due times on either side of it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from tickwork.schedules.business_days import days_moving_to, moved_day
from tickwork.schedules.calendars import working_days
from tickwork.schedules.days import DAY_MS, day_date, day_number, month_length
from tickwork.schedules.offsets import offsets
from tickwork.schedules.series import DIRECTIONS, LAST_MS, series_of
from tickwork.schedules.timetable import Timetable
from tickwork.schedules.timing import Timing
from tickwork.schedules.zones import zone

# Longer than any move, so that no earlier due time can land in the future.
_LOOK_BACK_MS = 800 * DAY_MS


class Move(NamedTuple):
    origin: int
    due: int


class Position(NamedTuple):
    next_due_at: int | None
    done: Move | None = None
    """A due time that has run, and the coming time that it has moved to, which the position passes over."""


def first_move(table: Timetable, after: int, until: int) -> Move | None:
    """Return the first time in the range that a closed day moves away, and the due time that it becomes."""
    timing = table.timing
    if timing.calendar is None or not (direction := DIRECTIONS[timing.on_holiday]) or timing.business_day:
        return None
    time = series_of(replace(timing, on_holiday="skip")).next_after(after - timing.offset)
    if time is None or (origin := time + timing.offset) > until:
        return None
    day = moved_day(table.day_of(origin), working_days(timing.calendar), direction)
    due = None if day in (None, table.day_of(origin)) else _same_time_on(table, origin, day)
    return None if due is None else Move(origin, due)


def carry_position(
    old: Timetable, new: Timetable, position: int | None, now: int, has_run: Callable[[int, int], bool]
) -> Position:
    """`position` is the first due time of `old` that is not accounted for. `has_run` asks about (after, until]."""
    if old.timing.on_holiday == "skip" and old.timing.business_day is None:
        return Position(position)
    accounted = LAST_MS if position is None else position - 1
    floor = min(now, accounted)
    last = old.last_due(floor - _LOOK_BACK_MS, accounted)
    done = None if last is None else _counterpart(old, new, last)
    # A time that was coming anyway has a claim of its own.
    returns = done is not None and done > floor and not (done > accounted and _is_due(old, done))
    if returns and last and done and has_run(_day_span(old.timing, old.day_of(last))[0], last):
        return Position(new.next_after(done), None if done == last else Move(last, done))
    owed = None if position is None else _counterpart(old, new, position)
    if owed is not None and owed <= floor and not _is_due(old, owed):
        # Going back must not pass a time that has run. The old time then stands.
        return Position(owed if done is None or done < owed else position)
    return Position(new.next_after(floor))


def _counterpart(old: Timetable, new: Timetable, due: int) -> int | None:
    """Return the due time of `new` that stands for this one of `old`."""
    timing, today = old.timing, old.day_of(due)
    if _is_due(new, due) or timing.calendar is None or new.timing.calendar is None:
        return due
    if timing.business_day is not None:
        first = day_date(today).replace(day=1)
        days: list[int | None] = [day_number(first) + n for n in range(month_length(first.year, first.month))]
    else:
        direction, unmoved = DIRECTIONS[timing.on_holiday], series_of(replace(timing, on_holiday="skip"))
        origins = sorted([today, *days_moving_to(today, working_days(timing.calendar), direction)])
        days = [
            moved_day(day, working_days(new.timing.calendar), direction)
            for day in origins
            if unmoved.count(*_day_span(replace(timing, offset=0), day))
        ]
    return next((time for day in days if day is not None and (time := _same_time_on(new, due, day))), None)


def _same_time_on(table: Timetable, time: int, day: int) -> int | None:
    """Return that day's due time at this time on the clock, or its nearest where the clocks have changed."""
    timing = table.timing
    clocks = offsets(zone(timing.timezone))
    after, until = _day_span(timing, day)
    same = clocks.first_showing(day * DAY_MS + clocks.wall(time - timing.offset) % DAY_MS) + timing.offset
    return table.last_due(after, same) or next(table.between(same, until), None)


def _day_span(timing: Timing, day: int) -> tuple[int, int]:
    clocks = offsets(zone(timing.timezone))
    after, until = (clocks.first_showing(each * DAY_MS) + timing.offset - 1 for each in (day, day + 1))
    return after, until


def _is_due(table: Timetable, time: int) -> bool:
    return table.next_after(time - 1) == time
