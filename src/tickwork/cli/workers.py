"""Commands for nodes: workers and drain."""

import time
from typing import Annotated

import typer

from tickwork.cli.printing import print_table, print_views, say
from tickwork.cli.session import AsJson, caller_of

commands = typer.Typer()

LOOK_SECONDS = 0.25


@commands.command()
def workers(context: typer.Context, as_json: AsJson = False) -> None:
    """List the nodes that are up, with their slots and labels."""
    from tickwork.operations.workers import list_workers

    found = list_workers(caller_of(context))
    if as_json:
        print_views(found)
        return
    rows = [
        (
            each.name,
            each.state,
            f"{each.busy}/{each.slots}",
            "yes" if each.fires_schedules else "no",
            each.started_at,
            ", ".join(each.labels),
        )
        for each in found
    ]
    print_table(("worker", "state", "busy", "scheduler", "since", "labels"), rows, "No node is up.")


@commands.command()
def drain(
    context: typer.Context,
    worker: Annotated[str, typer.Argument(help="A name from `tickwork workers`, or a host for all of its nodes.")],
    wait: Annotated[bool, typer.Option("--wait", help="Return once it has exited.")] = False,
    as_json: AsJson = False,
) -> None:
    """Have a worker finish its runs, claim no more, and exit."""
    from tickwork.operations.workers import drain_worker, list_workers

    draining = drain_worker(caller := caller_of(context), worker)
    if as_json:
        print_views(draining)
    for each in draining:
        say(f"{each.name} is draining, with {each.busy} running.")
    while wait and {each.id for each in draining} & {each.id for each in list_workers(caller)}:
        time.sleep(LOOK_SECONDS)
