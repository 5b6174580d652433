"""`tickwork calendar`: a workspace's named calendars."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.printing import one_line, print_table, print_view, print_views, say
from tickwork.cli.session import AsJson, caller_of
from tickwork.model.errors import InvalidInputError

if TYPE_CHECKING:
    from tickwork.operations.calendars_editing import EditedCalendar

MAX_FILE_BYTES = 20_000_000

commands = typer.Typer()
group = typer.Typer(help="Named calendars: your own closed and open days, and blackouts.", no_args_is_help=True)
commands.add_typer(group, name="calendar")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The calendar's name.")]
Base = Annotated[str | None, typer.Option(metavar="CODE", help="The built-in calendar to add to: JP:bank, CN...")]
Texts = list[str] | None


@group.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List the named calendars."""
    from tickwork.operations.calendars import list_calendars

    calendars = list_calendars(caller_of(context))
    if as_json:
        print_views(calendars)
        return
    rows = [
        (each.name, each.base or "weekends", len(each.closed), len(each.open), len(each.blackouts), each.schedules)
        for each in calendars
    ]
    empty = "No named calendars. `tickwork calendar set NAME --base JP` makes one."
    print_table(("name", "base", "closed", "open", "blackouts", "schedules"), rows, empty)


@group.command()
def show(context: typer.Context, name: Name, as_json: AsJson = False) -> None:
    """Show a calendar's days and blackouts, and what uses it."""
    from tickwork.operations.calendars import get_calendar

    calendar = get_calendar(caller_of(context), name)
    if as_json:
        print_view(calendar)
        return
    rows = [
        ("base", calendar.base or "weekends"),
        *(("closed", stretch) for stretch in _stretches(calendar.closed)),
        *(("open", stretch) for stretch in _stretches(calendar.open)),
        *(("blackout", blackout) for blackout in calendar.blackouts),
        ("timezone", calendar.timezone),
        *(("used by", workflow) for workflow in calendar.workflows),
    ]
    print_table(("part", "value"), rows, "")
    if calendar.unpublished_year:
        say(f"The days off of {calendar.unpublished_year} are not published yet.")


def _stretches(days: Sequence[date]) -> list[str]:
    from tickwork.schedules.days import day_date, day_number, runs

    pairs = runs(list(map(day_number, days)))
    return [str(day_date(first)) + (f"..{day_date(last)}" if last > first else "") for first, last in pairs]


@group.command("set")
def set_(
    context: typer.Context,
    name: Name,
    base: Base = None,
    closed: Annotated[Texts, typer.Option(metavar="DAYS", help="Close a date, or FIRST..LAST.")] = None,
    opened: Annotated[Texts, typer.Option("--open", metavar="DAYS", help="Make these working days.")] = None,
    clear: Annotated[Texts, typer.Option(metavar="DAYS", help="Leave these days to the base again.")] = None,
    blackout: Annotated[Texts, typer.Option(metavar="TEXT", help='Add one, such as "SAT 22:00-06:00".')] = None,
    remove_blackout: Annotated[Texts, typer.Option(metavar="TEXT", help="Take one away.")] = None,
    tz: Annotated[str | None, typer.Option("--tz", help="The blackouts' zone. Default: the last given.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Drop the days and blackouts that it had.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make or change a calendar, and move the schedules that use it. Options may be repeated."""
    from tickwork.operations.calendars_editing import CalendarEdit, edit_calendar

    edit = CalendarEdit(
        base=base,
        closed=closed or [],
        open=opened or [],
        clear=clear or [],
        blackouts=blackout or [],
        remove_blackouts=remove_blackout or [],
        timezone=tz,
    )
    _report(edit_calendar(caller_of(context), name, edit, anew=replace), as_json)


@group.command("import")
def import_(
    context: typer.Context,
    name: Name,
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="A CSV or ICS file, or - for standard input.")],
    base: Base = None,
    encoding: Annotated[str, typer.Option(help="Such as cp932 (Shift_JIS), gb18030 or utf-16.")] = "utf-8",
    replace: Annotated[bool, typer.Option("--replace", help="Drop the days that it had.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add the closed and open days of a file to a calendar."""
    from tickwork.operations.calendars_editing import import_calendar

    if len(content := file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
        raise InvalidInputError(f"the file is larger than {MAX_FILE_BYTES:,} bytes")
    try:
        text = content.decode(encoding)
    except LookupError:
        raise InvalidInputError(f'--encoding: there is no text encoding "{encoding}"') from None
    except UnicodeError:
        raise InvalidInputError(
            f"the file is not {encoding} text; save it as CSV UTF-8, or name its --encoding: "
            "cp932 for Japanese Excel, gb18030 for Chinese, cp1252 for Western, or utf-16"
        ) from None
    _report(import_calendar(caller_of(context), name, text, base=base, anew=replace), as_json)


@group.command()
def remove(context: typer.Context, name: Name) -> None:
    """Remove a calendar that no schedule uses."""
    from tickwork.operations.calendars_editing import remove_calendar

    remove_calendar(caller_of(context), name)
    say(f"Removed {one_line(name)}.")


def _report(calendar: "EditedCalendar", as_json: bool) -> None:
    if as_json:
        print_view(calendar)
        return
    say(
        f"{calendar.name}: base {calendar.base or 'weekends'}; closed days {len(calendar.closed):,}, open days "
        f"{len(calendar.open):,}, blackouts {len(calendar.blackouts):,}; schedules that use it {calendar.schedules:,}."
    )
    if calendar.moved:
        rows = [
            (each.workflow, each.trigger, each.was_due_at, each.next_due_at, "starts at once" if each.overdue else "")
            for each in calendar.moved
        ]
        print_table(("workflow", "trigger", "was due", "now due", "note"), rows, "")
