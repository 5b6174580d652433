"""Commands that look back and ahead: why, backfill and forecast."""

from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.printing import one_line, print_table, print_view, say
from tickwork.cli.session import AsJson, WorkflowId, caller_of
from tickwork.model.errors import InvalidInputError

if TYPE_CHECKING:
    from tickwork.operations.forecast import Forecast

commands = typer.Typer()

Trigger = Annotated[str | None, typer.Option(metavar="ID", help="Only this trigger, or this keyed schedule.")]


@commands.command()
def why(
    context: typer.Context,
    workflow: WorkflowId,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="A date, a time today, or both.")] = None,
    trigger: Trigger = None,
    tz: Annotated[str | None, typer.Option("--tz", help="Time zone. Default: the schedule's.")] = None,
    lang: Annotated[str | None, typer.Option(help="en, ja or zh. Default: TICKWORK_LANGUAGE.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say why a workflow did or did not start at a time, or what it waits for now."""
    from tickwork.operations.why import why

    caller = caller_of(context)
    answer = why(caller, workflow, at, trigger=trigger, lang=lang or caller.installation.settings.language, timezone=tz)
    if as_json:
        print_view(answer)
        return
    say(f"{answer.workflow} ({answer.timezone})")
    several = len({finding.trigger for finding in answer.findings} - {None}) > 1
    for finding in answer.findings:
        print(one_line(f"{finding.trigger}: {finding.text}" if several and finding.trigger else finding.text))


@commands.command()
def backfill(
    context: typer.Context,
    workflow: WorkflowId,
    first: Annotated[str | None, typer.Option("--from", metavar="TIME", help="In the schedule's zone.")] = None,
    last: Annotated[str | None, typer.Option("--to", metavar="TIME", help="A date means through that day.")] = None,
    trigger: Trigger = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and queue nothing.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Also run due times whose history was pruned.")] = False,
    cancel: Annotated[bool, typer.Option("--cancel", help="Cancel the backfilled runs that still wait.")] = False,
    as_json: AsJson = False,
) -> None:
    """Queue runs for a schedule's past due times that have none."""
    from tickwork.operations.backfill import backfill, cancel_backfill

    if cancel:
        if first or last or trigger or dry_run:
            raise InvalidInputError("--cancel takes the workflow's whole backfill, and no other option")
        withdrawn = cancel_backfill(caller_of(context), workflow)
        print_view(withdrawn) if as_json else say(f"Cancelled {_runs(withdrawn.cancelled)}.")
        return
    if first is None or last is None:
        raise InvalidInputError("a backfill needs --from and --to")
    done = backfill(caller_of(context), workflow, first, last, trigger=trigger, dry_run=dry_run, force=force)
    if as_json:
        print_view(done)
        return
    rows = [
        (each.trigger, each.due, each.closed, each.already_run, each.runs, each.first_due_at, each.last_due_at)
        for each in done.schedules
    ]
    print_table(("trigger", "due", "closed", "already run", "to run", "first", "last"), rows, "")
    if done.unknown and not force:
        say(f"The history of {done.unknown:,} more has been pruned, so they may have run. This range needs --force.")
    say(f"Would queue {_runs(done.count)}; nothing was changed." if dry_run else f"Queued {_runs(done.count)}.")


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
        f"Until {coming.ends_at:%Y-%m-%d %H:%M %Z}: {_runs(coming.runs)} on {coming.slots:,} slots; "
        f"{coming.waiting:,} will wait{longest}."
    )
    if coming.unserved:
        say(f"No worker that is up can take {_runs(coming.unserved)}. --slots N supposes one that can.")
    if any(each.usual_seconds is None for each in coming.workflows):
        say("A workflow that has never run is taken to need a second.")
    if any(each.steady for each in coming.workflows):
        say("Steady schedules are counted as an even load; their own waits are not worked out.")
    if coming.queue_is_cut:
        say("More runs are queued now than a forecast takes in, so waits will be longer.")


def _length(seconds: float) -> str:
    from tickwork.model.durations import format_duration

    return format_duration(round(seconds) if seconds >= 1 else seconds)


def _runs(count: int) -> str:
    return f"{count:,} run{'s' * (count != 1)}"
