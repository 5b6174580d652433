"""A timing's coming runs, with whatever might surprise its author. The times come from the engine's `Timetable`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple

from tickwork.schedules.business_days import days_moving_to
from tickwork.schedules.calendars import working_days
from tickwork.schedules.cron import Cron
from tickwork.schedules.cron_days import days_are_ored
from tickwork.schedules.cron_series import CronSeries
from tickwork.schedules.days import DAY, DAY_MS, bits, day_date, month_length
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.offsets import offsets
from tickwork.schedules.phrases import Phrases
from tickwork.schedules.series import DIRECTIONS, series_of
from tickwork.schedules.timetable import Timetable
from tickwork.schedules.timing import Timing
from tickwork.schedules.wording import describe
from tickwork.schedules.zones import from_millis, zone

MAX_COUNT = 100_000


class Mark(NamedTuple):
    kind: Literal["daylight_saving", "holiday", "blackout", "unpublished"]
    text: str


class PreviewTime(NamedTuple):
    due: int
    moment: datetime
    label: str  # 2019-06-25 Tue 10:00
    marks: tuple[Mark, ...]


@dataclass(frozen=True, slots=True)
class Preview:
    description: str
    times: tuple[PreviewTime, ...]  # those that run
    skipped: tuple[PreviewTime, ...]  # the first of each stretch of skipped due times among them
    notes: tuple[str, ...]


def preview(timing: Timing, after: int, count: int = 10, lang: str = "en") -> Preview:
    if not 1 <= count <= MAX_COUNT:
        raise ScheduleError(f"count {count} is outside 1-{MAX_COUNT}", "count")
    table, say = Timetable(timing), Phrases(lang)
    cron = Cron(timing.cron, timing.timezone, timing.day_match) if timing.cron else None
    marker = _Marker(table, cron, say)
    times: list[PreviewTime] = []
    skipped: list[PreviewTime] = []
    position = after
    while len(times) < count and (due := table.next_after(position)) is not None:
        run = table.next_run_after(position)
        if run != due:
            skipped.append(marker.skipped(due, run))
        if run is None:
            break
        times.append(marker.running(run))
        position = run
    notes = _cron_notes(cron, say) if cron else _interval_notes(timing, after, say)
    return Preview(describe(timing, lang), tuple(times), tuple(skipped), tuple(notes))


class _Marker:
    def __init__(self, table: Timetable, cron: Cron | None, say: Phrases) -> None:
        self._table = table
        self._timing = timing = table.timing
        self._say = say
        self._clocks = offsets(zone(timing.timezone))
        self._series = series_of(timing)
        self._unmoved = series_of(replace(timing, on_holiday="skip"))
        self._fixed = cron is not None and cron.fields.fixed_time
        self._has_seconds = cron.fields.has_seconds if cron else (timing.every or 0) % 60_000 != 0

    def running(self, due: int) -> PreviewTime:
        return self._time(due, (*self._clock_marks(due), *self._calendar_marks(due)))

    def skipped(self, due: int, next_run: int | None) -> PreviewTime:
        reason = self._table.skip_reason(due)
        cause = reason.cause if reason else "blackout"
        text = self._say(cause)
        if cause == "holiday":
            text = self._with_holiday_name(text, self._table.day_of(due))
        if next_run is not None and (count := self._table.count(due - 1, next_run - 1)) > 1:
            text = self._say("times", text, count)
        return self._time(due, (Mark(cause, text),))

    def _time(self, due: int, marks: tuple[Mark, ...]) -> PreviewTime:
        moment = from_millis(due, self._timing.timezone)
        clock = moment.time().isoformat("seconds" if self._has_seconds or moment.second else "minutes")
        return PreviewTime(due, moment, f"{moment.date()} {self._say.short_weekday(moment.weekday())} {clock}", marks)

    def _clock_marks(self, due: int) -> Iterator[Mark]:
        if not isinstance(self._series, CronSeries):
            return
        second = (due - self._timing.offset) // 1000
        _, offset, changed_at, before = self._clocks.at(second)
        moment = from_millis(second * 1000, self._timing.timezone)
        if self._fixed and second == changed_at and before < offset:
            wall = self._series.first_wall_from(second + before)
            if wall is not None and wall < second + offset:
                yield Mark("daylight_saving", self._say("gap", f"{wall % DAY // 3600:02}:{wall // 60 % 60:02}"))
        elif moment.fold:
            yield Mark("daylight_saving", self._say("repeated again"))
        elif self._fixed and moment.replace(fold=1).utcoffset() != moment.utcoffset():
            yield Mark("daylight_saving", self._say("repeated once"))

    def _calendar_marks(self, due: int) -> Iterator[Mark]:
        calendar, direction = self._timing.calendar, DIRECTIONS[self._timing.on_holiday]
        if calendar is None:
            return
        today = self._table.day_of(due)
        closed = days_moving_to(today, working_days(calendar), direction) if direction else []
        if origins := [day for day in sorted(closed) if self._is_due_unmoved(day)]:
            named = self._say.listed([self._with_holiday_name(str(day_date(day)), day) for day in origins])
            yield Mark("holiday", self._say("merged" if self._is_due_unmoved(today) else "moved", named))
        for year in sorted({day_date(day).year for day in (today, *origins)}):
            if not calendar.is_published(year):
                yield Mark("unpublished", self._say("unpublished", year))

    def _is_due_unmoved(self, day: int) -> bool:
        start, stop = (self._clocks.first_showing(number * DAY_MS) for number in (day, day + 1))
        return self._unmoved.count(start - 1, stop - 1) > 0

    def _with_holiday_name(self, text: str, day: int) -> str:
        calendar = self._timing.calendar
        name = calendar.holiday_name(day_date(day), self._say.lang) if calendar else None
        return self._say("named day", text, name or self._say.weekday(day_date(day).weekday()))


def _cron_notes(cron: Cron, say: Phrases) -> Iterator[str]:
    fields = cron.fields
    if days_are_ored(fields, cron.day_match):
        yield say("ored")
    elif cron.day_match == "any" and not {fields.day.text, fields.weekday.text} & {"*", "?"}:
        yield say("anded")
    cycles = (("minute", 60), ("hour", 60), ("day", 24), ("month", 0), ("year", 12), ("week", 7))
    for field, (cycle, length) in zip(fields[:6], cycles, strict=True):
        step = int(match[1]) if (match := re.fullmatch(r"(?:\*|\d+)/(\d+)", field.text)) else 1
        if step > 1 and (length == 0 or length % step):
            yield say("uneven step", field.text, say(f"cycle {cycle}"))
    shortest = min(month_length(2023, month) for month in bits(fields.month.mask))
    lacking = [day for day in bits(fields.day.mask | fields.day.nearest) if day > shortest]
    if lacking and not fields.day.last and not re.search(r"[-*?/]", fields.day.text):
        yield say("short months", lacking[0])
    if fields.minute.text == "*" and fields.hour.text != "*" and not fields.has_seconds:
        yield say("star minute")


def _interval_notes(timing: Timing, after: int, say: Phrases) -> Iterator[str]:
    coming_year = {from_millis(after + month * 30 * DAY_MS, timing.timezone).utcoffset() for month in range(12)}
    if timing.every and timing.every % DAY_MS == 0 and len(coming_year) > 1:
        yield say("drifts")
