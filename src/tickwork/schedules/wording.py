"""A timing in plain English, Japanese or Chinese, from what its fields select rather than how they are spelled."""

from collections.abc import Callable
from itertools import product

from tickwork.schedules.cron_days import days_are_ored
from tickwork.schedules.cron_parser import CronFields, Field, parse_cron
from tickwork.schedules.days import bits, runs
from tickwork.schedules.phrases import Phrases
from tickwork.schedules.series import check_timing
from tickwork.schedules.timing import Timing
from tickwork.schedules.zones import from_millis

_MOST_CLOCK_TIMES = 6
_MOST_SPANS = 3


def describe(timing: Timing, lang: str = "en") -> str:
    """Return one sentence with no full stop. It leaves out the zone, which callers show beside it."""
    check_timing(timing)
    say = Phrases(lang)
    if timing.cron is not None:
        text = _cron(parse_cron(timing.cron), timing, say)
    elif timing.at is not None:
        text = say("once", _instant(timing.at, timing))
    else:
        text = _every(timing.every or 0, say)
    for key, bound in (("start", timing.start), ("end", timing.end)):
        if bound is not None:
            text = say("clause", text, say(key, _instant(bound, timing)))
    if timing.offset:
        text = say("clause", text, say("offset", duration_in_words(timing.offset, say)))
    if calendar := timing.calendar:
        text = say("aside", text, say("calendar" if timing.business_day else timing.on_holiday, calendar.name))
    if blackouts := timing.blackouts + (calendar.blackouts if calendar else ()):
        text = say("aside", text, say("blackouts", say.listed(list(map(str, blackouts)))))
    return text[0].upper() + text[1:]


def _instant(ms: int, timing: Timing) -> str:
    return f"{from_millis(ms, timing.timezone):%Y-%m-%d %H:%M:%S}".removesuffix(":00")


def _every(ms: int, say: Phrases) -> str:
    unit = {1000: "second", 60_000: "minute", 3_600_000: "hour", 86_400_000: "day"}.get(ms)
    return say(f"every {unit}") if unit else say("every", duration_in_words(ms, say))


def duration_in_words(ms: int, say: Phrases) -> str:
    amounts = {"days": ms // 86_400_000, "hours": ms // 3_600_000 % 24, "minutes": ms // 60_000 % 60}
    parts = (amounts | {"seconds": ms % 60_000 / 1000}).items()
    return say("space").join(say(unit, f"{amount:g}", plural=amount != 1) for unit, amount in parts if amount)


def _cron(fields: CronFields, timing: Timing, say: Phrases) -> str:
    days = _days(fields, timing, say)
    hours, minutes, seconds = bits(fields.hour.mask), bits(fields.minute.mask), bits(fields.second.mask)

    def clock(hour: int, minute: int, second: int) -> str:
        return f"{hour:02}:{minute:02}" + (f":{second:02}" if seconds != [0] else "")

    count = len(hours) * len(minutes) * len(seconds)
    if count <= _MOST_CLOCK_TIMES or (count == len(hours) and len(runs(hours)) > _MOST_SPANS and not _step(hours, 24)):
        times = say("at", say.listed([clock(*time) for time in product(hours, minutes, seconds)]))
        return say("on days", days, times) if days else say("daily", times)
    if count == len(hours) < 24 and (step := _step(hours, 24)):
        text = _every(step * 3_600_000, say)
        text = say("on minute", text, minutes[0]) if minutes[0] else text
        text = say("on second", text, seconds[0]) if seconds[0] else text
    else:
        text = _within_an_hour(minutes, seconds, say)
        if len(runs(hours)) > _MOST_SPANS or (len(seconds) > 1 and len(minutes) < 60 and len(hours) < 24):
            text = say("in hours", text, say.listed(_ranges(hours, lambda hour: say("hour number", hour), say), "or"))
        elif len(hours) < 24:
            spans = [
                say("span", clock(first, minutes[0], seconds[0]), clock(last, minutes[-1], seconds[-1]))
                for first, last in runs(hours)
            ]
            text = say("in spans", text, say.listed(spans))
    return say("on days often", days, text) if days else text


def _within_an_hour(minutes: list[int], seconds: list[int], say: Phrases) -> str:
    named = _numbers(minutes, lambda minute: say("minute number", minute), say)
    if len(seconds) == 1:
        step = _step(minutes, 60)
        text = _every(step * 60_000, say) if step else say("at minutes", named, plural=len(minutes) > 1)
        text = say("every hour") if minutes == [0] else text
        return say("on second", text, seconds[0]) if seconds[0] else text
    if step := _step(seconds, 60):
        text = _every(step * 1000, say)
    else:
        text = say("at seconds", _numbers(seconds, lambda second: say("second number", second), say), plural=True)
    return text if len(minutes) == 60 else say("in minutes", text, named, plural=len(minutes) > 1)


def _step(values: list[int], cycle: int) -> int | None:
    """Return the gap between values that start at 0 and are evenly spread round the cycle."""
    step = cycle // len(values)
    return step if len(values) > 1 and cycle % step == 0 and values == list(range(0, cycle, step)) else None


def _numbers(values: list[int], name: Callable[[int], str], say: Phrases) -> str:
    return say.listed(_ranges(values, name, say))


def _ranges(values: list[int], name: Callable[[int], str], say: Phrases) -> list[str]:
    items: list[str] = []
    for first, last in runs(values):
        items += [say("through", name(first), name(last))] if last - first > 1 else map(name, range(first, last + 1))
    return items


def _days(fields: CronFields, timing: Timing, say: Phrases) -> str | None:
    """Return None for every day of the year."""
    months = bits(fields.month.mask)
    month_names = _numbers(months, say.month, say)

    def monthly(items: list[str]) -> str:
        if len(months) == 12:
            return say("monthly", say.listed(items))
        is_date = len(months) == 1 and items[0][0].isdigit()
        return say("yearly date" if is_date else "yearly", say.listed(items), month_names)

    def in_months(text: str) -> str:
        return text if len(months) == 12 else say("in months", text, month_names)

    if nth := timing.business_day:
        key = "working day" if nth > 0 else "last working day" if nth == -1 else "working day from end"
        return monthly([say(key, abs(nth))])
    ored = days_are_ored(fields, timing.day_match)
    any_date, any_weekday = fields.day.mask.bit_count() == 31, fields.weekday.mask.bit_count() == 7
    if (any_date or any_weekday) if ored else (any_date and any_weekday):
        return None if len(months) == 12 else in_months(say("each day"))
    dates = [] if any_date else _dates(fields.day, say)
    weekly = _ranges(sorted((day - 1) % 7 for day in bits(fields.weekday.mask)), say.weekday, say)
    counted = [say("nth", bit // 7 + 1, say.weekday((bit - 1) % 7)) for bit in bits(fields.weekday.nth)]
    counted += [say("last", say.weekday((day - 1) % 7)) for day in bits(fields.weekday.last)]
    if any_weekday:
        return monthly(dates)
    if dates and not ored:
        return say("only if", monthly(dates), say.listed(weekly + counted, "or"))
    by_month = dates + counted
    if not weekly:
        return monthly(by_month)
    by_week = in_months(say("weekly", say.listed(weekly)))
    return say("also", monthly(by_month), by_week) if by_month else by_week


def _dates(day: Field, say: Phrases) -> list[str]:
    items = _ranges(bits(day.mask), lambda number: say("date", number), say)
    items += [say("nearest weekday", number) if number else say("last weekday") for number in bits(day.nearest)]
    return [*items, say("last day")] if day.last else items
