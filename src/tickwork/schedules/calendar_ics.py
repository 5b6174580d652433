"""A calendar's own closed and open days, from the all-day events of an iCalendar file."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import chain, islice, takewhile
from typing import Any

from tickwork.schedules.calendar_csv import OwnDays
from tickwork.schedules.calendars import MAX_DAYS
from tickwork.schedules.errors import ScheduleError, quoted
from tickwork.schedules.typed_text import plain

MAX_CHARACTERS = 5_000_000
MAX_RULES = 200
MAX_RULE_CHARACTERS = 200
FIRST_REPEAT, LAST_REPEAT = date(1900, 1, 1), date(2099, 12, 31)

# dateutil seeks a rule's next day until the year 9999. The calendar repeats every 400 years, so a rule that is followed
# this much later gives the same days, and a search in vain ends soon.
_LATER = date(9600, 1, 1) - date(2000, 1, 1)
_OPEN = re.compile(
    r"^OPEN(?:$|:)|[(\[](?:OPEN|班)[)\]]|补班|補班|(?<!不)上班|(?<![非不])(?:営業日|出勤日)|臨時営業|振替出勤"
)


def read_ics_days(text: str) -> OwnDays:
    """Each event closes its days, or opens them if its title or category says so. An open day wins."""
    from icalendar import Calendar

    if len(text) > MAX_CHARACTERS:
        raise ScheduleError(f"the calendar file is longer than {MAX_CHARACTERS:,} characters", "file")
    lines = [line.rstrip() for line in text.removeprefix("\ufeff").strip().encode(errors="replace").splitlines()]
    try:
        # Bytes, because icalendar takes a string of one line for the path of a file to read.
        calendars: Any = Calendar.from_ical(b"\r\n".join(filter(None, lines)), multiple=True)
    except Exception as error:
        # Not only ValueError: icalendar passes on whatever zoneinfo raises for a bad TZID.
        raise ScheduleError(f"this is not an iCalendar file: {str(error)[:200]}", "file") from None
    if not calendars:
        raise ScheduleError("this is not a whole iCalendar file, from BEGIN:VCALENDAR to END:VCALENDAR", "file")
    events = [event for calendar in calendars for event in calendar.walk("VEVENT")]
    if sum(len(_all(event, "RRULE")) for event in events) > MAX_RULES:
        raise ScheduleError(f"the calendar file has more than {MAX_RULES} repeating events", "file")
    replaced: dict[str, set[date]] = {}
    closed: set[date] = set()
    opened: set[date] = set()
    counted = 0
    # Edited occurrences come first, so that their series can leave them out.
    for event in sorted(events, key=lambda event: "RECURRENCE-ID" not in event):
        title, uid = str(event.get("SUMMARY", "")), str(event.get("UID"))
        try:
            if event.errors:
                raise ValueError(": ".join(map(str, event.errors[0])))
            left_out = replaced.get(uid, set())
            if "RECURRENCE-ID" in event:
                replaced.setdefault(uid, set()).add(_day(event["RECURRENCE-ID"].dt))
                left_out = set()
            if str(event.get("STATUS", "")).upper() == "CANCELLED":
                continue
            labels = [title, *(str(name) for group in _all(event, "CATEGORIES") for name in group.cats)]
            days = opened if any(_OPEN.search(plain(label)) for label in labels) else closed
            own = list(islice(_days(event, left_out), MAX_DAYS + 1))
            days.update(own)
        except (ValueError, TypeError, AttributeError, IndexError, OverflowError) as error:
            raise ScheduleError(f"event {quoted(title)}: {error}", "file") from None
        # Counted with their overlaps, or overlapping events could be cut short in silence, or take without end.
        if (counted := counted + len(own)) > MAX_DAYS:
            raise ScheduleError(f"event {quoted(title)}: more than {MAX_DAYS} days", "file")
    return OwnDays(tuple(sorted(closed - opened)), tuple(sorted(opened)))


def _days(event: Any, left_out: set[date]) -> Iterator[date]:
    start, end = event.start, event.end
    length = max(1, (_day(end) - _day(start)).days)
    if isinstance(start, datetime):
        if start.time() != time() or time() < end.time() < time(23, 59):
            raise ValueError("it takes part of a day; make it an all-day event, or use a blackout")
        length = max(1, (_day(end + timedelta(minutes=1)) - _day(start)).days)
    firsts = {_day(start), *_listed(event, "RDATE")}
    for rule in _all(event, "RRULE"):
        firsts.update(_repeats(rule, _day(start)))
    for first in firsts - left_out - _listed(event, "EXDATE"):
        yield from (first + timedelta(n) for n in range(length))


def _repeats(rule: Any, start: date) -> Iterator[date]:
    from dateutil.rrule import rrulestr  # type: ignore[import-untyped]

    last = min([LAST_REPEAT, *map(_day, rule.pop("UNTIL", ()))])
    text = rule.to_ical().decode()
    if len(text) > MAX_RULE_CHARACTERS:
        raise ValueError(f"its repeat rule is longer than {MAX_RULE_CHARACTERS} characters")
    if re.search(r"HOUR|MINUTE|SECOND|EASTER|DAILY.*BYSETPOS|INTERVAL=(?:0+(?:;|$)|-)", text):
        raise ValueError(f"it cannot repeat by whole days with the rule {text}")
    if not FIRST_REPEAT <= start <= LAST_REPEAT:
        raise ValueError(f"it repeats from a year outside {FIRST_REPEAT.year}-{LAST_REPEAT.year}")
    days = (each.date() - _LATER for each in rrulestr(text, dtstart=start + _LATER))
    try:
        first = next(days)
    except (StopIteration, IndexError):
        # The second is dateutil's answer to a weekday such as the ninth Monday of a month.
        raise ValueError(f"no day matches its repeat rule {text}") from None
    return takewhile(last.__ge__, chain([first], days))


def _all(event: Any, name: str) -> list[Any]:
    value = event.get(name, [])
    return value if isinstance(value, list) else [value]


def _listed(event: Any, name: str) -> set[date]:
    return {_day(item.dt) for group in _all(event, name) for item in group.dts}


def _day(moment: object) -> date:
    if not isinstance(moment, date):
        raise ValueError("it has a period where a date belongs")
    return moment.date() if isinstance(moment, datetime) else moment
