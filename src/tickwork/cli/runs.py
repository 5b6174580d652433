"""Commands that look at runs: runs, queue, show and logs."""

import sys
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.options import Everything, Limit, OnlyWorkflow
from tickwork.cli.printing import as_text, one_line, print_table, print_view, print_views
from tickwork.cli.session import AsJson, RunId, caller_of
from tickwork.model.runs import RunState

if TYPE_CHECKING:
    from tickwork.operations.run_views import Progress, RunView

commands = typer.Typer()

MAX_NOTE_CHARACTERS = 300


@commands.command()
def runs(
    context: typer.Context,
    workflow: OnlyWorkflow = None,
    state: Annotated[RunState | None, typer.Option(case_sensitive=False, help="Only runs in this state.")] = None,
    trigger: Annotated[str | None, typer.Option(help="Only those of this trigger of the workflow.")] = None,
    limit: Limit = 50,
    everything: Everything = False,
    as_json: AsJson = False,
) -> None:
    """List runs, and the due times that were skipped or missed, newest first."""
    from functools import partial

    from tickwork.operations.paging import walk
    from tickwork.operations.runs import list_runs

    read = partial(list_runs, caller_of(context), workflow=workflow, trigger=trigger, state=state)
    _print_runs(walk(read, None if everything else limit), as_json, "No runs.")


@commands.command()
def queue(context: typer.Context, limit: Limit = 50, everything: Everything = False, as_json: AsJson = False) -> None:
    """List the waiting runs, and what each waits for."""
    from functools import partial

    from tickwork.operations.paging import walk
    from tickwork.operations.runs import list_queue

    _print_runs(walk(partial(list_queue, caller_of(context)), None if everything else limit), as_json, "Nothing waits.")


def _print_runs(found: Iterable["RunView"], as_json: bool, empty: str) -> None:
    if as_json:
        print_views(found)
        return
    rows = [
        (run.id, run.workflow, run.state, run.due_at, _took(run.started_at, run.finished_at), _note(run))
        for run in found
    ]
    print_table(("run", "workflow", "state", "due", "took", "reason or result"), rows, empty)


def _stretch(run: "RunView") -> str:
    of_items = run.cause == "filter" or run.last_due_at == run.due_at
    return f"{run.count:,} {'items' if of_items else 'due times'}, to {run.last_due_at:%Y-%m-%d %H:%M:%S}:"


def _note(run: "RunView") -> str:
    parts = [
        _stretch(run) if run.count > 1 else None,
        f"[attempt {run.attempt}]" if run.attempt > 1 else None,
        f"[{_progress(run.batches)}]" if run.batches else None,
        run.reason or (None if run.result is None else as_text(run.result)[:MAX_NOTE_CHARACTERS]),
    ]
    return " ".join(filter(None, parts))


def _progress(batches: "Progress | None") -> str | None:
    return f"{batches.done}/{batches.total} batches" if batches else None


def _took(started_at: datetime | None, finished_at: datetime | None) -> str | None:
    if started_at is None or finished_at is None:
        return None
    if (seconds := max(finished_at.timestamp() - started_at.timestamp(), 0)) < 60:
        return f"{seconds:.2f}s"
    from tickwork.model.durations import format_duration

    return format_duration(round(seconds))


@commands.command()
def show(context: typer.Context, run_id: RunId, as_json: AsJson = False) -> None:
    """Show one run, with its variables, attempts and steps."""
    from tickwork.operations.runs import get_run

    run = get_run(caller_of(context), run_id)
    if as_json:
        print_view(run)
        return
    facts = {
        "run": run.id,
        "workflow": f"{run.workflow}, version {run.version}",
        "started by": run.started_by or run.trigger,
        "state": run.state,
        "reason": run.reason,
        "due": run.due_at.isoformat() + (f" to {run.last_due_at}, {run.count:,} times" if run.count > 1 else ""),
        "variables": as_text(run.variables) if run.variables else None,
        "result": None if run.result is None else as_text(run.result),
    }
    print("\n".join(f"{name:<11} {one_line(str(value))}" for name, value in facts.items() if value is not None))
    if run.attempts:
        print()
        attempts = [
            (
                each.attempt,
                each.state,
                each.started_at,
                _took(each.started_at, each.finished_at),
                each.worker,
                each.reason,
            )
            for each in run.attempts
        ]
        print_table(("attempt", "state", "started", "took", "worker", "reason"), attempts, "")
        print()
        steps = [
            (
                each.id or each.number,
                each.state,
                _took(each.started_at, each.finished_at),
                _progress(each.batches),
                each.reason or (None if each.result is None else as_text(each.result)[:MAX_NOTE_CHARACTERS]),
            )
            for each in run.steps
        ]
        print_table(("step", "state", "took", "progress", "reason or result"), steps, "")


@commands.command()
def logs(
    context: typer.Context,
    run_id: RunId,
    follow: Annotated[bool, typer.Option("-f", "--follow", help="Go on printing until the run is finished.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a run's output."""
    from tickwork.operations.runs import get_output, watch_run

    caller, attempt, position = caller_of(context), 1, 0
    for _ in watch_run(caller, run_id):
        output = get_output(caller, run_id, attempt, position)
        attempt, position = output.attempt, output.position
        if not as_json:
            sys.stdout.buffer.write(output.text.encode())
            sys.stdout.buffer.flush()
        elif output.text or output.finished or not follow:
            typer.echo(output.model_dump_json().encode())
        if output.finished or not follow:
            return
