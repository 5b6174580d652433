"""A trigger that goes by the clock, and the timing that it stands for."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from tickwork.definitions.faults import FaultError
from tickwork.definitions.fields import Address, Many, Time, last_instant
from tickwork.definitions.trigger_base import Trigger
from tickwork.model.durations import Duration, format_duration, millis
from tickwork.schedules.blackouts import Blackout
from tickwork.schedules.calendars import Calendar
from tickwork.schedules.cron import Cron
from tickwork.schedules.cron_parser import canonical_cron
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.timetable import timetable
from tickwork.schedules.timing import Timing
from tickwork.schedules.zones import parse_instant, zone

ScheduleKind = Literal["cron", "every", "at", "boot"]
Overlap = Literal["queue", "skip", "allow", "replace"]

SCHEDULE_KINDS: tuple[ScheduleKind, ...] = ("cron", "every", "at", "boot")

# What tells two unnamed schedules of one kind apart. A change here renames stored schedules.
_NAMING_KEYS = ("timezone", "day_match", "start", "end", "calendar", "on_holiday", "business_day")
_CLOCK_KEYS = ("start", "end", "calendar", "on_holiday", "business_day", "blackout", "spread")
_UNUSED_KEYS = {
    "cron": (),
    "every": ("day_match",),
    "at": ("day_match",),
    "boot": ("day_match", "overlap", "max_waiting", "catchup", *_CLOCK_KEYS),
}


class Schedule(Trigger):
    cron: str | None = None
    every: Duration | None = None
    at: Time | None = None
    boot: bool = False
    timezone: str | None = None
    day_match: Literal["any", "all"] = "any"
    start: Time | None = None
    end: Time | None = None
    max_runs: int | None = Field(default=None, ge=1, le=2_000_000_000)
    calendar: str | None = Field(default=None, min_length=1, max_length=100)
    on_holiday: Literal["skip", "previous", "next"] = "skip"
    business_day: int | None = None
    blackout: Many[str] = Field(default_factory=list, max_length=1000)
    overlap: Overlap | None = None
    max_waiting: int = Field(default=100, ge=1, le=1_000_000)
    catchup: Literal["latest", "all", "none"] = "latest"
    spread: Duration | None = None
    notify_delay: Many[Address] = Field(default_factory=list)

    @property
    def kind(self) -> ScheduleKind:
        if self.cron is not None:
            return "cron"
        if self.every is not None:
            return "every"
        return "boot" if self.at is None else "at"

    @property
    def overlap_policy(self) -> Overlap:
        return self.overlap or ("queue" if self.every is None else "skip")

    @property
    def name(self) -> str:
        if self.id is not None:
            return self.id
        details = {key: getattr(self, key) for key in _NAMING_KEYS if self._has(key)}
        if self.cron is not None:
            details["cron"] = canonical_cron(self.cron)
            words = details["cron"].lower().rstrip("*? ").replace("*/", "every").replace("*", "x")
        elif self.at is not None:
            details["at"] = self.at
            words = self.at[: len("2027-04-01T09:00")].replace(":", "")
        else:
            words = "" if self.every is None else format_duration(self.every)
        readable = "-".join([self.kind, *re.findall("[A-Za-z0-9]+", words)])[:31].rstrip("-")
        if not details:
            return readable
        return f"{readable}-{hashlib.sha256(json.dumps([self.every, details]).encode()).hexdigest()[:8]}"

    def timing(self, default_zone: str, calendars: Callable[[str], Calendar], seed: str) -> Timing | None:
        """None for a boot trigger. `seed` fixes the offset within `spread`.

        Raises InvalidInputError, with the key as its `field`, for what only this zone and calendar can show.
        """
        if self.boot:
            return None
        with _blaming("calendar"):
            calendar = None if self.calendar is None else calendars(self.calendar)
        timing = self._timing(self.timezone or default_zone, calendar, self._offset(seed))
        with _blaming(self.kind):
            timetable(timing.to_text())
        return timing

    def _timing(self, zone_name: str, calendar: Calendar | None, offset: int) -> Timing:
        instants = {}
        for key, read in (("at", parse_instant), ("start", parse_instant), ("end", last_instant)):
            if (time := getattr(self, key)) is not None:
                with _blaming(key):
                    instants[key] = read(time, zone_name)
        blackouts = []
        for index, text in enumerate(self.blackout):
            with _blaming("blackout", index):
                blackouts.append(Blackout.parse(text, zone_name))
        return Timing(
            cron=self.cron,
            every=None if self.every is None else millis(self.every),
            at=instants.get("at"),
            timezone=zone_name,
            day_match=self.day_match,
            start=instants.get("start"),
            end=instants.get("end"),
            offset=offset,
            calendar=calendar,
            on_holiday=self.on_holiday,
            business_day=self.business_day,
            blackouts=tuple(blackouts),
        )

    def _offset(self, seed: str) -> int:
        if self.spread is None:
            return 0
        offset = int.from_bytes(hashlib.sha256(seed.encode()).digest()[:8]) % millis(self.spread)
        # Whole seconds read better, wherever the span has enough of them.
        return offset - offset % 1000 if self.spread >= 60 else offset

    def _has(self, key: str) -> bool:
        return key in self.model_fields_set and getattr(self, key) not in (None, [], Schedule.model_fields[key].default)

    @field_validator("timezone")
    @classmethod
    def _check_zone(cls, name: str | None) -> str | None:
        return None if name is None else zone(name).key

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(self._has(kind) for kind in SCHEDULE_KINDS) != 1:
            raise FaultError('a schedule needs exactly one of cron, every, at and "boot: true"')
        for key in filter(self._has, _UNUSED_KEYS[self.kind]):
            raise FaultError(f'{key} does not apply to a schedule with "{self.kind}"', key)
        if self.boot:
            return self
        # The calendar may be a workspace's, and the zone the machine's. What depends on them is left to `timing`.
        stand_in = None if self.calendar is None else Calendar(self.calendar)
        timing = self._timing(self.timezone or "UTC", stand_in, 0)
        has_offsets = any(datetime.fromisoformat(time).tzinfo for time in (self.at, self.start, self.end) if time)
        with _blaming(self.kind):
            try:
                timetable(timing.to_text())
            except ScheduleError as error:
                if error.field != "never" or not (stand_in or (has_offsets and self.timezone is None)):
                    raise
                if self.cron is not None:
                    Cron(self.cron, "UTC", self.day_match)
        return self


@contextmanager
def _blaming(*place: str | int) -> Iterator[None]:
    """Give an error of the schedules package a place: the key that it names, else this one."""
    try:
        yield
    except ScheduleError as error:
        if error.field is not None and error.field in Schedule.model_fields:
            place = (error.field,)
        raise FaultError(str(error), *place) from None
