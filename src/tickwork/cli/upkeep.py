"""Commands that look after an installation: backup, restore, db copy and doctor."""

from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.printing import one_line, print_view, print_views, say
from tickwork.cli.session import AsJson, caller_of, installation_of

if TYPE_CHECKING:
    from tickwork.operations.backups import CopyView, RestoreView

RUNS_SHOWN = 10

commands = typer.Typer()
databases = typer.Typer(help="Move to another database.", no_args_is_help=True)
commands.add_typer(databases, name="db")


@commands.command()
def backup(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A new file, or an earlier backup to replace.")],
    as_json: AsJson = False,
) -> None:
    """Write the whole database to one file, while nodes go on running."""
    from tickwork.operations.backups import back_up

    done = back_up(caller_of(context), file)
    if as_json:
        print_view(done)
    say(f"Wrote {done.file}: {_contents(done.rows)}, in {done.bytes:,} bytes.")
    say(f"The key is not in it. Secrets open only with {done.key}: keep a copy of that, apart from the backup.")


@commands.command()
def restore(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="What `tickwork backup` wrote.")] = None,
    redo: Annotated[
        bool, typer.Option("--redo", help="Keep waiting runs and polls' positions, though they may repeat work.")
    ] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Without a FILE: resume what a restore paused.")] = False,
    as_json: AsJson = False,
) -> None:
    """Fill an empty database from a backup. It starts paused, so that it repeats no work."""
    from tickwork.operations import backups

    if (file is not None) == resume or (redo and resume):
        raise typer.BadParameter("give a FILE to restore, and later --resume alone to go on")
    if file is None:
        resumed = backups.resume_after_restore(caller_of(context))
        if as_json:
            print_view(resumed)
        say(f"Workflows resumed: {resumed.workflows:,}. Runs queued again: {resumed.runs:,}.")
        return
    done = backups.restore(caller_of(context), file, redo=redo)
    taken = f" as of {_time(done.taken_at)}" if done.taken_at else ""
    _report(done, f"Restored {_contents(done.rows)}{taken} into {done.database}.", as_json)
    for count, what in (
        (done.paused_workflows, "Workflows paused"),
        (done.held_runs, "Waiting runs set aside until the resume"),
        (done.unsent_alerts, "Alerts that will not be sent"),
    ):
        if count:
            say(f"  {what}: {count:,}")
    _tell_doubts(done)
    say("Go on with `tickwork restore --resume`. If the old installation is still up, stop it and restore afresh.")


def _tell_doubts(done: "RestoreView") -> None:
    if done.given_up:
        say("These runs may or may not have done their work. `tickwork retry RUN` starts one again:")
    for each in done.given_up:
        more = f" and {len(rest):,} more" if (rest := each.runs[RUNS_SHOWN:]) else ""
        say(f"  {each.workspace}:{each.workflow}, {each.state}: {', '.join(map(str, each.runs[:RUNS_SHOWN]))}{more}")
    if done.passed_over:
        say("These app triggers start no runs for items up to now. A restore with --redo would:")
    for poll in done.passed_over:
        say(f"  {poll.workspace}:{poll.workflow}/{poll.trigger}, last read {_time(poll.since)}")
    say("Due times since the backup are recorded as skipped; `tickwork backfill` runs them.")
    say("Webhook deliveries, runs that were asked for and edits since the backup are not in it, and have no record.")


@databases.command()
def copy(
    source: Annotated[str, typer.Argument(metavar="FROM", help="A database URL. No node may be up on it.")],
    target: Annotated[str, typer.Argument(metavar="TO", help="The URL of an empty database.")],
    as_json: AsJson = False,
) -> None:
    """Copy everything into another database, which goes on exactly where this one stopped."""
    from tickwork.model.settings import load_settings
    from tickwork.operations.backups import copy_database
    from tickwork.operations.caller import local_caller
    from tickwork.operations.installation import Installation

    old, new = Installation(load_settings(source)), Installation(load_settings(target))
    with closing(old.database), closing(new.database):
        done = copy_database(local_caller(old), new)
    _report(done, f"Copied {_contents(done.rows)} into {done.database}.", as_json)
    say("Point TICKWORK_DB at it everywhere. A node on the old database would do the same work again.")


@commands.command()
def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    """Check the database, clock, zone data, key, mail, nodes and triggers. Exits with 1 if a check failed."""
    from tickwork.operations.doctor import examine

    findings = examine(installation_of(context))
    if as_json:
        print_views(findings)
    else:
        for each in findings:
            status = typer.style(f"{each.status:<7}", fg={"ok": "green", "warning": "yellow"}.get(each.status, "red"))
            typer.echo(f"{status}  {each.check:<9}  {one_line(each.text)}")
    if any(each.status == "failed" for each in findings):
        raise typer.Exit(1)


def _report(done: "CopyView", message: str, as_json: bool) -> None:
    if as_json:
        print_view(done)
    say(message)
    if done.key_problem:
        say(f"Connections do not work yet: {done.key_problem}")


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S %Z}"


def _contents(rows: dict[str, int]) -> str:
    return f"{sum(rows.values()):,} rows ({rows['runs']:,} of them runs)"
