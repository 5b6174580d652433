"""Commands that start and stop runs: run, retry and cancel."""

import signal
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.assignments import Assignments, assigned_variables
from tickwork.cli.printing import as_text, print_view, say
from tickwork.cli.session import AllowUser, Apps, AsJson, Labels, RunId, WorkflowId, caller_of
from tickwork.model.errors import ConflictError
from tickwork.model.runs import RunState

if TYPE_CHECKING:
    from tickwork.engine.options import NodeOptions
    from tickwork.operations.caller import Caller

commands = typer.Typer()

Wait = Annotated[bool, typer.Option("--wait", help="Print the result; execute the run here if no worker is up.")]
# Longer than a worker takes to claim a run, so that only a real wait is explained.
EXPLAIN_AFTER_MS = 1000


@commands.command()
def run(
    context: typer.Context,
    workflow: WorkflowId,
    assignments: Assignments = None,
    variable_set: Annotated[str | None, typer.Option("--set", metavar="NAME", help="Use a saved variable set.")] = None,
    key: Annotated[str | None, typer.Option(help="Start at most one run with this key, ever.")] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="Not before this time.")] = None,
    wait: Wait = False,
    labels: Labels = None,
    apps: Apps = None,
    allow_user: AllowUser = False,
    as_json: AsJson = False,
) -> None:
    """Queue a run, and print its number."""
    from tickwork.cli.serving import worker_options
    from tickwork.operations.starting import start_run
    from tickwork.schedules.zones import machine_zone_name, parse_instant

    due_at = None if at is None else parse_instant(at, machine_zone_name())
    caller, options = worker_options(context, 1, labels, apps, allow_user)
    variables = assigned_variables(caller, workflow, assignments)
    started = start_run(caller, workflow, variables, variable_set=variable_set, key=key, at=due_at)
    _conclude(caller, started.id, options if wait else None, as_json)


@commands.command()
def retry(
    context: typer.Context,
    run_id: RunId,
    fresh: Annotated[bool, typer.Option("--fresh", help="A new run, from the start, on today's definition.")] = False,
    wait: Wait = False,
    labels: Labels = None,
    apps: Apps = None,
    allow_user: AllowUser = False,
    as_json: AsJson = False,
) -> None:
    """Give a run one more attempt, from the step that did not finish."""
    from tickwork.cli.serving import worker_options
    from tickwork.operations.runs import retry_run
    from tickwork.operations.workflows import get_workflow

    caller, options = worker_options(context, 1, labels, apps, allow_user)
    retried = retry_run(caller, run_id, fresh)
    if retried.version != get_workflow(caller, retried.workflow).version:
        say("The workflow has changed since. This run keeps the definition it began with; --fresh takes the new one.")
    _conclude(caller, retried.id, options if wait else None, as_json)


@commands.command()
def cancel(context: typer.Context, run_id: RunId, as_json: AsJson = False) -> None:
    """Cancel a waiting run, or stop a running one with all its processes."""
    from tickwork.operations.runs import cancel_run

    cancelled = cancel_run(caller_of(context), run_id)
    if as_json:
        print_view(cancelled)
    else:
        say(f"Run {run_id} is {'being stopped' if cancelled.state == RunState.RUNNING else cancelled.state}.")


def _conclude(caller: "Caller", run_id: int, wait_with: "NodeOptions | None", as_json: bool) -> None:
    from tickwork.operations.runs import get_run

    if wait_with is not None:
        _wait(caller, run_id, wait_with)
    run = get_run(caller, run_id)
    if as_json:
        print_view(run)
    elif wait_with is None:
        print(run_id)
    elif run.result is not None:
        typer.echo(as_text(run.result).encode())
    if wait_with is None:
        if run.waits_for == "worker":
            say(f"Run {run_id} {run.reason}.")
    elif run.state != RunState.SUCCEEDED:
        say(f"Run {run_id} {run.state}: {run.reason}")
        raise typer.Exit(1)


def _wait(caller: "Caller", run_id: int, options: "NodeOptions") -> None:
    from dataclasses import replace

    from tickwork.assembly import build_node
    from tickwork.model.lanes import labels_of, needs_handlers
    from tickwork.operations.runs import cancel_run, get_run, watch_run
    from tickwork.operations.workers import has_worker

    node, told = None, None
    with ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        try:
            for run in watch_run(caller, run_id):
                if run.state != RunState.WAITING:
                    continue
                fits = set(labels_of(run.lane)) <= set(options.labels) and (
                    options.handler_sets or not needs_handlers(run.lane)
                )
                if node is None and fits and not has_worker(caller, run):
                    node = build_node(caller.installation, replace(options, only_run_id=run_id, fires_schedules=False))
                    node.start()
                    stack.callback(node.wait)
                    stack.callback(node.drain)
                elif caller.database.clock.now() - run.created_at > EXPLAIN_AFTER_MS:
                    view = get_run(caller, run_id)
                    if view.waits_for not in (told, None) and not (node and view.waits_for == "worker"):
                        say(f"Run {run_id} {view.reason}.")
                        told = view.waits_for
        except KeyboardInterrupt:
            if node is None:
                say(f"Run {run_id} goes on; `tickwork cancel {run_id}` stops it.")
                raise
            with suppress(ConflictError):
                cancel_run(caller, run_id)
