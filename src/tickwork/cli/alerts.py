"""Commands for alerts: listing them, and trying the mail and chat settings."""

from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.options import Everything, Limit, OnlyWorkflow
from tickwork.cli.printing import one_line, print_table, print_views, say
from tickwork.cli.session import AsJson, caller_of

if TYPE_CHECKING:
    from tickwork.operations.alerts import DeliveryView

commands = typer.Typer()
notify = typer.Typer(help="Try the mail and chat settings.", no_args_is_help=True)
commands.add_typer(notify, name="notify")


@commands.command()
def alerts(
    context: typer.Context,
    workflow: OnlyWorkflow = None,
    limit: Limit = 50,
    everything: Everything = False,
    as_json: AsJson = False,
) -> None:
    """List alerts, newest first, and whom they reached."""
    from functools import partial

    from tickwork.operations.alerts import list_alerts
    from tickwork.operations.paging import walk

    found = walk(partial(list_alerts, caller_of(context), workflow=workflow), None if everything else limit)
    if as_json:
        print_views(found)
        return
    rows = (
        (each.created_at, each.kind, each.run, each.subject, "; ".join(map(_outcome, each.deliveries)) or "nobody")
        for each in found
    )
    print_table(("time", "kind", "run", "alert", "to"), rows, "No alerts.")


@notify.command("test")
def send_test(
    context: typer.Context,
    address: Annotated[
        str | None, typer.Argument(metavar="[ADDRESS]", help="Default: the address that mail comes from.")
    ] = None,
    connection: Annotated[str | None, typer.Option(metavar="NAME", help="A chat connection to try.")] = None,
    as_json: AsJson = False,
) -> None:
    """Send a test message now. Exit 1 if it does not go through."""
    from tickwork.operations.alerts import send_test_message

    results = send_test_message(caller_of(context), address, connection)
    if as_json:
        print_views(results)
    for result in results:
        if result.error:
            say(one_line(result.error))
        elif not as_json:
            print(f"Sent to {result.recipient}.")
    if any(result.error for result in results):
        raise typer.Exit(1)


def _outcome(delivery: "DeliveryView") -> str:
    return f"{delivery.recipient}: {delivery.state}" + (f" ({delivery.error})" if delivery.error else "")
