"""Commands for the task table and for tuning: tasks and tune."""

from typing import Annotated

import typer

from tickwork.cli.options import from_options
from tickwork.cli.printing import print_table, print_view, print_views, say
from tickwork.cli.session import AsJson, WorkflowId, caller_of

commands = typer.Typer()


@commands.command()
def tasks(
    context: typer.Context,
    keyword: Annotated[str, typer.Argument(metavar="[TEXT]", help="Only those with this in their id or title.")] = "",
    as_json: AsJson = False,
) -> None:
    """Show the task table: the workflows that run at an interval."""
    from tickwork.operations.task_table import list_rows, rows_without_handler
    from tickwork.operations.task_table_rows import RowQuery

    caller = caller_of(context)
    rows = list_rows(caller, from_options(RowQuery, keyword=keyword, all=True)).list
    if as_json:
        print_views(rows)
        return
    lacking = rows_without_handler(caller)
    lines = [
        (
            *(row.unique_id, row.title, row.interval, row.status, row.readonly, row.timeout or "none", row.counter),
            *(row.block_status, "no handler" if row.unique_id in lacking else "", row.logs[-1] if row.logs else ""),
        )
        for row in rows
    ]
    header = ("id", "title", "interval", "status", "readonly", "timeout", "counter", "block", "note", "last log line")
    print_table(header, lines, "No task matches.")


@commands.command()
def tune(
    context: typer.Context,
    workflow: WorkflowId,
    every: Annotated[str | None, typer.Option(metavar="DURATION", help="The interval schedule's period.")] = None,
    cron: Annotated[str | None, typer.Option(metavar="EXPR", help="The cron schedule's expression.")] = None,
    timeout: Annotated[str | None, typer.Option(metavar="DURATION", help="The time allowed for an attempt.")] = None,
    batch_size: Annotated[int | None, typer.Option(metavar="N", help="Items in a batch.")] = None,
    batch_timeout: Annotated[str | None, typer.Option(metavar="DURATION", help="The time allowed a batch.")] = None,
    overlap: Annotated[str | None, typer.Option(metavar="POLICY", help="queue, skip, allow or replace.")] = None,
    trigger: Annotated[str | None, typer.Option(metavar="ID", help="Which schedule, if there are several.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Drop the tuning so far.")] = False,
    as_json: AsJson = False,
) -> None:
    """Override a workflow's period, timeout, batches or overlap, whoever owns it. Without options, show the tuning."""
    from tickwork.operations.tuning import Tuning, tune_workflow

    tuning = from_options(
        Tuning,
        every=every,
        cron=cron,
        timeout=timeout,
        batch_size=batch_size,
        batch_timeout=batch_timeout,
        overlap=overlap,
        trigger=trigger,
    )
    tuned = tune_workflow(caller_of(context), workflow, tuning, reset=reset)
    if as_json:
        print_view(tuned)
        return
    rows = [(key, value, "") for key, value in tuned.overrides.items() if key != "schedules"]
    for name, changes in tuned.overrides.get("schedules", {}).items():
        rows += [(key, value, name) for key, value in changes.items()]
    print_table(("setting", "value", "trigger"), rows, f"{tuned.id} runs as its owner wrote it.")
    if tuned.next_due_at:
        say(f"Next due {tuned.next_due_at:%Y-%m-%d %H:%M:%S %Z}.")
