"""Dates and times as people type them and spreadsheets save them. What could mean two things is refused."""

import re
from datetime import UTC, date, time, timedelta, timezone

from tickwork.schedules.days import MONTH_NAMES, WEEKDAY_NAMES
from tickwork.schedules.errors import ScheduleError, quoted
from tickwork.schedules.typed_text import plain

FIRST_YEAR, LAST_YEAR = 1900, 9000

_MONTHS = {form.upper(): n for n, name in enumerate(MONTH_NAMES, 1) for form in (name, name[:3])} | {"SEPT": 9}
_ERAS = {"令和": 2018, "R": 2018, "平成": 1988, "H": 1988}
_ENGLISH_WEEKDAY = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in WEEKDAY_NAMES).upper()
_WEEKDAY = re.compile(
    rf"\(?(?:(?<![A-Z])(?:{_ENGLISH_WEEKDAY})\b\.?|[月火水木金土日]曜日?|(?:星期|周|週)[一二三四五六日天])\)?,?"
    r"|\([月火水木金土日]\)|(?<= )[月火水木金土日](?= |$)"
)
_YEAR = r"(?P<year>\d{4}(?!\d)|\d\d(?![\d:]))"
_DATES = (
    r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?!\d)(?: ?[日号])?",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
    r"(?P<era>令和|平成|R|H) ?(?P<year>\d\d?|元)[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)(?!\d)日?",
    rf"(?P<day>\d\d?)(?:ST|ND|RD|TH|\.)?[- /]?(?P<month>[A-Z]{{3,9}})\.?,?[- /]?{_YEAR}",
    rf"(?P<month>[A-Z]{{3,9}})\.? (?P<day>\d\d?)(?:ST|ND|RD|TH)?,? {_YEAR}",
    rf"(?P<day>\d\d?)(?P<either>[-/.])(?P<month>\d\d?)[-/.]{_YEAR}",
)
_TIME = re.compile(
    r"(?P<before>午前|午後|上午|下午|晚上)? ?(?P<hour>\d\d?)"
    r"(?:[:時时点]?(?P<minute>\d\d|\d(?=分))分?(?::?(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?秒?)?|[時时点](?P<half>半)?)?"
    r" ?(?P<after>[AP]\.?M\.?)? ?(?P<utc>Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?)?"
)


def parse_date(text: str) -> date:
    return parse_date_and_time(text)[0]


def parse_days(text: str, most: int) -> list[date]:
    """Return the days of one date, or of `FIRST..LAST`."""
    start, _, end = plain(text).replace("..", "~").partition("~")
    first, last = parse_date(start), parse_date(end or start)
    if not 0 <= (last - first).days < most:
        raise ScheduleError(f"{first} to {last} runs backwards, or over more than {most} days")
    return [first + timedelta(n) for n in range((last - first).days + 1)]


def looks_like_date(text: str) -> bool:
    """Whether the text is shaped like a date, even a wrong or ambiguous one."""
    return _match_date(text) is not None


def parse_date_and_time(text: str) -> tuple[date, time | None]:
    """Return the date, and the time if there is one. The time is aware when the text has an offset."""
    try:
        match = _match_date(text)
        if not match:
            raise ValueError("write it like 2027-04-01 or 2027-04-01 09:00")
        day = _date(match.groupdict())
        rest = match.string[match.end() :].lstrip(" ,T_").removeprefix("AT ")
        if not rest:
            return day, None
        clock, days_later = _time(rest)
        return day + timedelta(days_later), clock
    except ValueError as error:
        raise ScheduleError(f"cannot read {quoted(text.strip())} as a date: {error}", "time") from None


def _match_date(text: str) -> re.Match[str] | None:
    if len(text) > 200:
        return None
    cleaned = " ".join(_WEEKDAY.sub(" ", plain(text)).split())
    return next((match for form in _DATES if (match := re.match(form, cleaned))), None)


def _date(parts: dict[str, str]) -> date:
    year = int(parts["year"].replace("元", "1"))
    if "era" in parts:
        year += _ERAS[parts["era"]]
    elif len(parts["year"]) == 2:
        raise ValueError("a two-digit year is ambiguous; write the year first and in full, like 2027-04-01")
    if not FIRST_YEAR <= year <= LAST_YEAR:
        raise ValueError(f"year {year} is outside {FIRST_YEAR}-{LAST_YEAR}")
    if parts["month"].isalpha() and parts["month"] not in _MONTHS:
        raise ValueError(f"{parts['month'].title()} is not the English name of a month")
    month, day = _MONTHS.get(parts["month"]) or int(parts["month"]), int(parts["day"])
    if "either" in parts and month > 12:
        month, day = day, month
    elif "either" in parts and day <= 12 and day != month:
        raise ValueError(
            f"day and month could be either way round; write {date(year, day, month)} or {date(year, month, day)}"
        )
    return date(year, month, day)


def _time(text: str) -> tuple[time, int]:
    match = _TIME.fullmatch(text)
    if not match:
        raise ValueError(f"{quoted(text)} is not a time such as 09:00 or 09:00+09:00")
    hour, minute, second = int(match["hour"]), int(match["minute"] or (30 if match["half"] else 0)), match["second"]
    half_day = match["before"] or match["after"]
    if half_day:
        afternoon = half_day[0] == "P" or half_day in ("午後", "下午", "晚上")
        if (hour > 12 and not afternoon) or (hour == 12 and half_day in ("午前", "午後", "上午", "晚上")):
            raise ValueError(f"{quoted(text)} is ambiguous; use the 24-hour clock")
        hour = hour if hour > 12 else hour % 12 + 12 * afternoon
    tzinfo = UTC if match["utc"] else None
    if match["sign"]:
        if int(match["hours"]) > 23:
            raise ValueError("an offset must be under 24 hours")
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        tzinfo = timezone(-offset if match["sign"] == "-" else offset)
    microsecond = int((match["fraction"] or "")[:6].ljust(6, "0"))
    if (hour, minute, int(second or 0), microsecond) == (24, 0, 0, 0):
        return time(tzinfo=tzinfo), 1
    return time(hour, minute, int(second or 0), microsecond, tzinfo), 0
