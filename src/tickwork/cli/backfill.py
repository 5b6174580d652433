"""`tickwork backfill`."""

from typing import Annotated

import typer

from tickwork.cli.options import OnlyTrigger
from tickwork.cli.printing import print_table, print_view, runs_in_words, say
from tickwork.cli.session import AsJson, WorkflowId, caller_of
from tickwork.model.errors import InvalidInputError

commands = typer.Typer()


@commands.command()
def backfill(
    context: typer.Context,
    workflow: WorkflowId,
    first: Annotated[str | None, typer.Option("--from", metavar="TIME", help="In the schedule's zone.")] = None,
    last: Annotated[str | None, typer.Option("--to", metavar="TIME", help="A date means through that day.")] = None,
    trigger: OnlyTrigger = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and queue nothing.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Also run due times that were retimed or pruned.")] = False,
    cancel: Annotated[bool, typer.Option("--cancel", help="Cancel the backfilled runs that still wait.")] = False,
    as_json: AsJson = False,
) -> None:
    """Queue runs for a schedule's past due times that have none."""
    from tickwork.operations.backfill import backfill, cancel_backfill

    if cancel:
        if first or last or trigger or dry_run:
            raise InvalidInputError("--cancel takes the workflow's whole backfill, and no other option")
        withdrawn = cancel_backfill(caller_of(context), workflow)
        print_view(withdrawn) if as_json else say(f"Cancelled {runs_in_words(withdrawn.cancelled)}.")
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
    if done.retimed:
        outcome = "They run again." if force else "They are left alone without --force."
        say(f"{done.retimed:,} of the due times ran at another time, before the timing was changed. {outcome}")
    if done.unknown and not force:
        say(f"The history of {done.unknown:,} more has been pruned, so they may have run. This range needs --force.")
    say(
        f"Would queue {runs_in_words(done.count)}; nothing was changed."
        if dry_run
        else f"Queued {runs_in_words(done.count)}."
    )
