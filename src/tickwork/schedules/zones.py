"""Time zones by name, and instants to and from int milliseconds since the epoch."""

from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from tickwork.schedules.days import DAY_MS, day_number
from tickwork.schedules.errors import ScheduleError, quoted
from tickwork.schedules.offsets import offsets
from tickwork.schedules.typed_text import plain

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
# What people type that is spelled nothing like the zone they mean.
_HINTS = {
    "JST": "Asia/Tokyo",
    "KST": "Asia/Seoul",
    "BEIJING": "Asia/Shanghai",
    "PST": "America/Los_Angeles",
    "PDT": "America/Los_Angeles",
    "EDT": "America/New_York",
}


@lru_cache(maxsize=1024)
def zone(name: str) -> ZoneInfo:
    """Return the IANA zone of this name, in any letter case."""
    # zoneinfo imports a package for each part of the name, which fails in odd ways. No real name is this long.
    name = name[:100]
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, TypeError, OSError):
        known = {key.upper(): key for key in sorted(available_timezones())}
    wanted = plain(name).replace(" ", "_")
    if wanted in known:
        return ZoneInfo(known[wanted])

    from difflib import get_close_matches

    cities = {key.rpartition("/")[2]: value for key, value in known.items()} | _HINTS
    nearest = [cities[key] for key in get_close_matches(wanted.rpartition("/")[2], cities, 1, 0.8)]
    # "UTC+9" is close to Etc/GMT+9, which lies nine hours the other way.
    is_offset = any(character.isdigit() for character in wanted)
    hint = f"did you mean {nearest[0]}?" if nearest and not is_offset else "use a name such as Asia/Tokyo or UTC"
    raise ScheduleError(f"unknown time zone {quoted(name)}; {hint}", "timezone")


def machine_zone_name() -> str:
    import tzlocal

    try:
        return zone(tzlocal.get_localzone_name() or "UTC").key
    except (LookupError, ValueError) as error:
        raise ScheduleError(
            f"this machine's time zone has no usable name ({error}); name a zone such as Asia/Tokyo, or set TZ to one",
            "timezone",
        ) from None


def to_millis(moment: datetime) -> int:
    if moment.tzinfo is None:
        raise ScheduleError(f"{moment} has no time zone; pass an aware datetime", "time")
    return (moment - _EPOCH) // _MILLISECOND


def from_millis(ms: int, zone_name: str) -> datetime:
    return (_EPOCH + ms * _MILLISECOND).astimezone(zone(zone_name))


def start_of_day(day: date, zone_name: str) -> int:
    """Return a day's first instant, which is not 00:00 where the clocks skip midnight."""
    return offsets(zone(zone_name)).first_showing(day_number(day) * DAY_MS)


def parse_instant(text: str, zone_name: str) -> int:
    """Read a date and time as people type them. With no offset it is in this zone; a date alone is its start."""
    from tickwork.schedules.dates import parse_date_and_time

    day, time = parse_date_and_time(text)
    if time is None:
        return start_of_day(day, zone_name)
    moment = datetime.combine(day, time)
    if moment.tzinfo is None:
        moment, other = (moment.replace(tzinfo=zone(zone_name), fold=fold) for fold in (0, 1))
        if moment.utcoffset() != other.utcoffset():
            why = "happens twice" if to_millis(moment) < to_millis(other) else "does not exist"
            raise ScheduleError(
                f"{quoted(text)} {why} in {zone_name}, because the clocks change; "
                f"write {moment.isoformat()} or {other.isoformat()}",
                "time",
            )
    return to_millis(moment)
