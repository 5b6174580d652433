"""`tickwork forecast`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.printing import print_table, print_view, runs_in_words, say
from tickwork.cli.session import AsJson, caller_of
from tickwork.model.errors import InvalidInputError

if TYPE_CHECKING:
    from tickwork.operations.forecast import Forecast

commands = typer.Typer()


@commands.command()
def forecast(
    context: typer.Context,
    day: Annotated[bool, typer.Option("--day", help="The next 24 hours. The default.")] = False,
    week: Annotated[bool, typer.Option("--week", help="The next 7 days.")] = False,
    span: Annotated[str | None, typer.Option("--for", metavar="DURATION", help="Such as 6h or 3d.")] = None,
    slots: Annotated[int | None, typer.Option(help="Suppose this many slots, in place of the live workers.")] = None,
    limit: Annotated[int, typer.Option("-n", "--limit", help="How many runs to list.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Lay the coming runs against the slots, and show which will have to wait."""
    from tickwork.model.durations import parse_duration
    from tickwork.operations.forecast import forecast

    if day + week + (span is not None) > 1:
        raise InvalidInputError("give only one of --day, --week and --for")
    seconds = parse_duration(span if span is not None else "7d" if week else "1d")
    coming = forecast(caller_of(context), seconds, slots=slots, limit=limit)
    print_view(coming) if as_json else _print_forecast(coming)


def _print_forecast(coming: "Forecast") -> None:
    rows = [
        (
            each.id,
            f"{each.runs:,}" + (" (steady)" if each.steady else ""),
            "unknown" if each.usual_seconds is None else _length(each.usual_seconds),
            each.waiting or None,
            _length(each.longest_wait_seconds) if each.waiting else None,
            each.skipped or None,
            each.unserved or None,
        )
        for each in coming.workflows
    ]
    print_table(("workflow", "runs", "usually", "wait", "longest", "skipped", "no worker"), rows, "Nothing is due.")
    if listed := coming.waits or coming.coming:
        print("\nThe longest waits:" if coming.waits else "\nThe first runs:")
        runs = [
            (each.due_at, each.workflow, each.wait_seconds and _length(each.wait_seconds), each.waits_for or each.fate)
            for each in listed
        ]
        print_table(("due", "workflow", "wait", "for"), [(*row[:2], row[2] or None, row[3]) for row in runs], "")
    longest = f", for up to {_length(coming.longest_wait_seconds)}" if coming.waiting else ""
    say(
        f"Until {coming.ends_at:%Y-%m-%d %H:%M %Z}: {runs_in_words(coming.runs)} on {coming.slots:,} slots; "
        f"{coming.waiting:,} will wait{longest}."
    )
    if coming.unserved:
        say(f"No worker that is up can take {runs_in_words(coming.unserved)}. --slots N supposes one that can.")
    if any(each.usual_seconds is None for each in coming.workflows):
        say("A workflow that has never run is taken to need a second.")
    if any(each.steady for each in coming.workflows):
        say("Steady schedules are counted as an even load; their own waits are not worked out.")
    if coming.queue_is_cut:
        say("More runs are queued now than a forecast takes in, so waits will be longer.")


def _length(seconds: float) -> str:
    from tickwork.model.durations import format_duration

    return format_duration(round(seconds) if seconds >= 1 else seconds)
