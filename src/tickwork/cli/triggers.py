"""Commands for app triggers, webhooks and plans."""

from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli import variable_sets
from tickwork.cli.options import OnlyWorkflow
from tickwork.cli.printing import one_line, print_table, print_view, print_views, say
from tickwork.cli.session import AsJson, WorkflowId, caller_of

if TYPE_CHECKING:
    from tickwork.operations.app_triggers import TriggerHealth
    from tickwork.operations.plans import PlanView

commands = typer.Typer()
triggers = typer.Typer(no_args_is_help=True, help="Test and look after app triggers and webhooks.")
plans = typer.Typer(no_args_is_help=True, help="How many app triggers the workspace may have.")
commands.add_typer(triggers, name="trigger")
commands.add_typer(variable_sets.commands, name="set")
commands.add_typer(plans, name="plan")

TriggerId = Annotated[str, typer.Argument(metavar="TRIGGER", help="The trigger's id.")]


@triggers.command("test")
def fetch_sample(
    context: typer.Context,
    workflow: WorkflowId,
    trigger: TriggerId,
    save: Annotated[
        bool, typer.Option("--save", help="Keep it as a variable set, named after the description or the id.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show the newest item that matches. This starts nothing, and does not move the trigger."""
    from tickwork.operations import samples

    sample = samples.fetch_sample(caller_of(context), workflow, trigger, save_set=save)
    if as_json:
        print_view(sample)
    elif sample.fields is not None or sample.problem is None:
        variable_sets.print_variables(sample.fields or {}, "The trigger has no item to show yet.")
    if sample.problem:
        say(f"This item would be skipped: {one_line(sample.problem)}")
    elif not sample.passes_filter:
        say("The trigger's filter would leave this item out.")
    if sample.variable_set:
        say(f'Saved as the variable set "{sample.variable_set}".')


@triggers.command("list")
def list_triggers(
    context: typer.Context,
    workflow: OnlyWorkflow = None,
    as_json: AsJson = False,
) -> None:
    """List app triggers and webhooks, with their last good poll, backlog and last error."""
    from functools import partial

    from tickwork.operations.app_triggers import list_trigger_health
    from tickwork.operations.paging import walk

    found = walk(partial(list_trigger_health, caller_of(context), workflow=workflow))
    if as_json:
        print_views(found)
        return
    rows = [
        (each.workflow, each.id, each.kind, each.state, each.last_good_at, each.backlog, _error(each)) for each in found
    ]
    header = ("workflow", "trigger", "kind", "state", "last good", "backlog", "last error")
    print_table(header, rows, "No app triggers or webhooks.")


def _error(health: "TriggerHealth") -> str | None:
    return health.last_error and f"{health.last_error_at:%Y-%m-%d %H:%M} {health.last_error}"


@triggers.command("poll")
def poll_now(context: typer.Context, workflow: WorkflowId, trigger: TriggerId, as_json: AsJson = False) -> None:
    """Have a running server poll it now."""
    from tickwork.operations import app_triggers

    health = app_triggers.poll_now(caller_of(context), workflow, trigger)
    if as_json:
        print_view(health)
    elif health.next_poll_at is None:
        say("A poll is under way, and another will follow it.")
    else:
        say(f"The next poll is due at {health.next_poll_at:%Y-%m-%d %H:%M:%S %Z}.")


@triggers.command("url")
def webhook_url(
    context: typer.Context,
    workflow: WorkflowId,
    trigger: TriggerId,
    rotate: Annotated[bool, typer.Option("--rotate", help="Make a new one. The old one stops working.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a webhook's secret URL."""
    from tickwork.operations.webhooks import webhook_address

    address = webhook_address(caller_of(context), workflow, trigger, rotate=rotate)
    if as_json:
        print_view(address)
    else:
        print(address.url)


@plans.command("show")
def show_plan(context: typer.Context, as_json: AsJson = False) -> None:
    """Show the workspace's plan, its cap and its app triggers."""
    from tickwork.operations.plans import get_plan

    _print_plan(get_plan(caller_of(context)), as_json)


@plans.command("set")
def set_plan(
    context: typer.Context,
    plan: Annotated[str | None, typer.Argument(metavar="[lite|standard|pro|unlimited]")] = None,
    cap: Annotated[int | None, typer.Option(metavar="N", help="A custom cap, instead of a plan.")] = None,
    as_json: AsJson = False,
) -> None:
    """Change the workspace's plan. Lowering it deletes and stops nothing."""
    from tickwork.operations import plans

    _print_plan(plans.set_plan(caller_of(context), plan, cap), as_json)


def _print_plan(plan: "PlanView", as_json: bool) -> None:
    if as_json:
        print_view(plan)
    else:
        header = ("workspace", "plan", "app triggers", "cap")
        print_table(header, [(plan.workspace, plan.plan, plan.app_triggers, plan.cap)], "")
    if plan.cap is not None and plan.app_triggers > plan.cap:
        say("The workspace is over its cap. Its triggers go on, and no more can be added.")
