"""The filters that format and move times. A time is ISO 8601 text, so it is a JSON value like any other."""

import calendar
import re
from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta

from tickwork.schedules import zones
from tickwork.schedules.dates import parse_date_and_time


def date_filters(run_zone: Callable[[], str | None]) -> dict[str, Callable[..., object]]:
    """`run_zone` names the zone of the run for which a template is being rendered."""

    def read(value: object) -> datetime:
        moment = _parse(value)
        zone = zones.zone(run_zone() or "UTC")
        if moment.tzinfo is None:
            return moment.replace(tzinfo=zone)
        # Text keeps only an offset. Where that is the run's, the zone's rules say what it is on other days.
        local = moment.astimezone(zone)
        return local if local.utcoffset() == moment.utcoffset() or not isinstance(value, str) else moment

    def format_date(value: object, pattern: str = "%Y-%m-%d") -> str:
        moment = read(value)
        # The C library would work out %s in the machine's zone.
        seconds = str(int(moment.timestamp()))
        return moment.strftime(re.sub("%.", lambda code: seconds if code[0] == "%s" else code[0], pattern))

    def shift(
        value: object,
        *,
        years: int = 0,
        months: int = 0,
        weeks: int = 0,
        days: int = 0,
        hours: float = 0,
        minutes: float = 0,
        seconds: float = 0,
    ) -> str:
        moment = read(value)
        if years or months or weeks or days:
            moment = _add_months(moment, 12 * years + months) + timedelta(weeks=weeks, days=days)
        elapsed = timedelta(hours=hours, minutes=minutes, seconds=seconds)
        moment = (moment.astimezone(UTC) + elapsed).astimezone(moment.tzinfo)
        return _write(moment, as_date=_is_date(value) and not elapsed)

    def start_of(value: object, period: str) -> str:
        return _write(_bounds(read(value), period)[0], as_date=_is_date(value))

    def end_of(value: object, period: str) -> str:
        following = _bounds(read(value), period)[1]
        last_second = (following.astimezone(UTC) - timedelta(seconds=1)).astimezone(following.tzinfo)
        return _write(last_second, as_date=_is_date(value))

    def in_zone(value: object, zone: str) -> str:
        return read(value).astimezone(zones.zone(zone)).isoformat()

    def timestamp(value: object) -> int:
        return int(read(value).timestamp())

    return {
        "date": format_date,
        "shift": shift,
        "start_of": start_of,
        "end_of": end_of,
        "in_zone": in_zone,
        "timestamp": timestamp,
    }


def _parse(value: object) -> datetime:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return datetime.fromtimestamp(value, UTC)
    if value is None:
        raise ValueError("a missing or null value is not a time")
    day, clock = parse_date_and_time(str(value))
    return datetime.combine(day, clock or time())


def _is_date(value: object) -> bool:
    return isinstance(value, str) and parse_date_and_time(value)[1] is None


def _write(moment: datetime, *, as_date: bool) -> str:
    # The trip through UTC moves a time that daylight saving skips to one that exists.
    real = moment.astimezone(UTC).astimezone(moment.tzinfo)
    return (real.date() if as_date else real).isoformat()


def _add_months(moment: datetime, months: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year=year, month=month + 1, day=min(moment.day, calendar.monthrange(year, month + 1)[1]))


def _bounds(moment: datetime, period: str) -> tuple[datetime, datetime]:
    """When the period around `moment` starts, and when the next one does."""
    day = datetime(moment.year, moment.month, moment.day, tzinfo=moment.tzinfo)
    if period == "hour":
        start = moment.replace(minute=0, second=0, microsecond=0)
        return start, (start.astimezone(UTC) + timedelta(hours=1)).astimezone(moment.tzinfo)
    if period == "day":
        return day, day + timedelta(days=1)
    if period == "week":
        monday = day - timedelta(days=day.weekday())
        return monday, monday + timedelta(weeks=1)
    if months := {"month": 1, "quarter": 3, "year": 12}.get(period):
        start = day.replace(month=day.month - (day.month - 1) % months, day=1)
        return start, _add_months(start, months)
    raise ValueError(f'"{period}" is not one of hour, day, week, month, quarter and year')
