"""A typed time as the stretch that it spells: a day, a minute or a second."""

import re
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from tickwork.schedules.dates import looks_like_date, parse_date_and_time
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.offsets import offsets
from tickwork.schedules.typed_text import plain
from tickwork.schedules.zones import from_millis, start_of_day, to_millis, zone


class Spans(NamedTuple):
    ranges: list[tuple[int, int]]
    """Each (after, until]. Two where the clocks show the time twice; where they skip it, from the gap's end."""
    clocks: Literal["gap", "repeat"] | None = None
    clock: str = ""


def parse_spans(text: str, zone_name: str, now: int) -> Spans:
    """A time of day alone is today's."""
    if not looks_like_date(text) and re.search(r"\d[:時时点]|\d ?[AP]M", plain(text)):
        try:
            return parse_spans(f"{from_millis(now, zone_name).date()} {text[:100]}", zone_name, now)
        except ScheduleError:
            # The error below quotes the text as it was typed.
            pass
    day, time = parse_date_and_time(text)
    if time is None:
        return Spans([(start_of_day(day, zone_name) - 1, start_of_day(day + timedelta(1), zone_name) - 1)])
    length = 1000 if time.second or re.search(r"(?<![-+\d])\d\d?:\d\d:\d\d|秒", plain(text)) else 60_000
    moment = datetime.combine(day, time.replace(microsecond=0))
    first, second = (to_millis(moment.replace(tzinfo=time.tzinfo or zone(zone_name), fold=fold)) for fold in (0, 1))
    if first > second:
        end = offsets(zone(zone_name)).at(first // 1000).changed_at * 1000
        return Spans([(end - 1, end - 1 + length)], "gap", f"{time:%H:%M}")
    ranges = [(start - 1, start - 1 + length) for start in sorted({first, second})]
    return Spans(ranges, "repeat" if first < second else None, f"{time:%H:%M}")
