"""Cron expressions with Debian cron's meaning, evaluated in a time zone."""

from datetime import datetime
from math import floor
from zoneinfo import ZoneInfo

from tickwork.schedules.cron_days import cron_days, days_are_ored
from tickwork.schedules.cron_parser import canonical_cron, parse_cron
from tickwork.schedules.cron_series import CronSeries
from tickwork.schedules.errors import ScheduleError, quoted
from tickwork.schedules.offsets import offsets
from tickwork.schedules.zones import machine_zone_name, zone


class Cron:
    """A cron expression in a zone (default: the machine's). Bad text raises a ValueError.

    Two restricted day fields are ORed, unless `day_match` is "all".
    """

    __slots__ = ("day_match", "days", "expression", "fields", "series", "tz")

    def __init__(self, expression: str, tz: str | ZoneInfo | None = None, day_match: str = "any") -> None:
        if day_match not in ("any", "all"):
            raise ScheduleError(f'day_match {quoted(day_match)} is neither "any" nor "all"', "day_match")
        self.expression = canonical_cron(expression)
        self.fields = fields = parse_cron(self.expression)
        self.day_match = day_match
        self.tz = tz if isinstance(tz, ZoneInfo) else zone(machine_zone_name() if tz is None else str(tz))
        days = cron_days(fields.day, fields.month, fields.weekday, days_are_ored(fields, day_match))
        if days is None:
            raise ScheduleError(
                f"cron {quoted(self.expression)}: never fires, because no date has day-of-month {fields.day.text}, "
                f"month {fields.month.text} and day-of-week {fields.weekday.text}",
                "never",
            )
        self.days = days
        self.series = CronSeries(fields, days, offsets(self.tz))

    def next_after(self, moment: datetime) -> datetime:
        """Return the first firing strictly after this aware datetime, in the expression's zone."""
        if moment.tzinfo is None:
            raise ScheduleError(f"{moment} has no time zone; pass an aware datetime", "after")
        due = self.series.next_after(floor(moment.timestamp()) * 1000)
        if due is None:
            raise ScheduleError(f"cron {quoted(self.expression)}: never fires after {moment} in {self.tz}", "never")
        return datetime.fromtimestamp(due // 1000, self.tz)

    def __repr__(self) -> str:
        return f"Cron({self.expression!r}, tz={str(self.tz)!r}, day_match={self.day_match!r})"
