"""`tickwork next`: the coming times of a cron expression."""

import json
import time
from typing import Annotated

import typer

from tickwork.cli.session import caller_of
from tickwork.schedules.calendars import Calendar
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.timing import Timing
from tickwork.schedules.zones import machine_zone_name, parse_instant


def _calendar(context: typer.Context, name: str) -> Calendar:
    try:
        return Calendar.builtin(name)
    except ScheduleError:
        # Only now is the database worth opening. No named calendar goes by a built-in one's code.
        from tickwork.operations.calendars import resolve_calendar

        return resolve_calendar(caller_of(context), name)


def next_times(
    context: typer.Context,
    expression: Annotated[str, typer.Argument(metavar="EXPR", help='A cron expression in quotes: "0 10 25 * *".')],
    tz: Annotated[str | None, typer.Option("--tz", help="Time zone. Default: this machine's.")] = None,
    after: Annotated[str | None, typer.Option("--after", help="Start after this time. Default: now.")] = None,
    count: Annotated[int, typer.Option("-n", "--count", help="How many times to show.")] = 10,
    lang: Annotated[str, typer.Option("--lang", help="en, ja or zh.")] = "en",
    calendar: Annotated[
        str | None, typer.Option("--calendar", help="JP, JP:bank, CN, US-NY... or a named one.")
    ] = None,
    on_holiday: Annotated[str, typer.Option("--on-holiday", help="skip, previous or next.")] = "skip",
    day_match: Annotated[
        str, typer.Option("--day-match", help="any: either day field fires it. all: both must match.")
    ] = "any",
    business_day: Annotated[
        int | None, typer.Option("--business-day", help="The nth working day of the month; -1 is the last.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list of ISO times.")] = False,
) -> None:
    """Show when a cron expression fires next."""
    from tickwork.schedules.preview import preview

    timing = Timing(
        cron=expression,
        timezone=machine_zone_name() if tz is None else tz,
        day_match=day_match.lower(),
        calendar=None if calendar is None else _calendar(context, calendar),
        on_holiday=on_holiday.lower(),
        business_day=business_day,
    )
    start = time.time_ns() // 1_000_000 if after is None else parse_instant(after, timing.timezone)
    coming = preview(timing, start, count, lang)
    typer.echo(f"{coming.description} ({timing.timezone})", err=True)
    if as_json:
        typer.echo(json.dumps([each.moment.isoformat() for each in coming.times]))
    elif coming.times:
        typer.echo("\n".join(each.label for each in coming.times))
    for each in sorted(coming.times + coming.skipped, key=lambda each: each.due):
        for mark in each.marks:
            typer.echo(f"{each.label}: {mark.text}", err=True)
    for note in coming.notes:
        typer.echo(note, err=True)
