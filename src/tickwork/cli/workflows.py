"""Commands for workflows: apply, export, list, pause, resume and reset."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.printing import print_table, print_view, print_views, say
from tickwork.cli.session import AsJson, WorkflowId, caller_of, complete_workflow

if TYPE_CHECKING:
    from tickwork.operations.caller import Caller
    from tickwork.operations.workflows import WorkflowView

commands = typer.Typer()


@commands.command()
def apply(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Workflow files, or folders of them.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Retire the workflows that are gone from these paths.")
    ] = False,
    take_over: Annotated[bool, typer.Option("--take-over", help="Replace workflows that have another owner.")] = False,
    as_json: AsJson = False,
) -> None:
    """Store the workflows of these files, all or nothing."""
    from tickwork.operations.applying import apply_paths
    from tickwork.operations.workflows import unheard_workflows

    caller = caller_of(context)
    saved = apply_paths(caller, paths, prune=prune, dry_run=dry_run, take_over=take_over, warn=say)
    if as_json:
        print_views(saved)
    else:
        print_table(("workflow", "change"), [(each.id, each.change) for each in saved], "")
    if dry_run:
        say("This was a dry run: nothing was changed.")
    elif unheard := unheard_workflows(caller, [each.id for each in saved if each.change in ("created", "updated")]):
        names = ", ".join(unheard[:5]) + (f" and {len(unheard) - 5:,} more" if len(unheard) > 5 else "")
        say(f"Nobody is told of a failure of {names}. Add `collaborators` or `notify.to`; `to: []` says it is meant.")


@commands.command()
def export(
    context: typer.Context,
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Default: all.", autocompletion=complete_workflow)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print workflows as YAML that `apply` reads back."""
    import json

    from tickwork.definitions.writing import to_yaml
    from tickwork.operations.workflows import export_workflows

    definitions = export_workflows(caller_of(context), ids or ())
    text = json.dumps(definitions, ensure_ascii=False, indent=2) + "\n" if as_json else to_yaml(definitions)
    typer.echo(text.encode(), nl=False)


@commands.command("list")
def list_(
    context: typer.Context,
    search: Annotated[str, typer.Argument(metavar="[TEXT]", help="Only those with this in their id or title.")] = "",
    retired: Annotated[bool, typer.Option("--all", help="Include retired workflows.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the workflows, with their next due time and last run."""
    from functools import partial

    from tickwork.operations.paging import walk
    from tickwork.operations.workflows import list_workflows

    workflows = walk(partial(list_workflows, caller_of(context), search=search, retired=retired))
    if as_json:
        print_views(workflows)
        return
    rows = [
        (each.id, each.state, each.next_due_at, each.last_run and each.last_run.state, each.title, _starts(each))
        for each in workflows
    ]
    empty = "No workflows. `tickwork apply PATH` stores some."
    print_table(("id", "state", "next", "last run", "title", "starts"), rows, empty)


def _starts(workflow: "WorkflowView") -> str:
    parts = []
    for trigger in workflow.triggers:
        words = trigger.schedule or ("at boot" if trigger.kind == "boot" else f"{trigger.kind} {trigger.id}")
        parts.append(f"{words} ({trigger.problem})" if trigger.problem else words)
    if workflow.keyed_schedules:
        parts.append(f"{workflow.keyed_schedules:,} keyed schedules")
    return ("; ".join(parts) or "on request") + (" (tuned)" if workflow.overrides else "")


@commands.command()
def pause(context: typer.Context, workflow: WorkflowId, as_json: AsJson = False) -> None:
    """Skip a workflow's due times until it is resumed."""
    from tickwork.operations.workflows import pause_workflow

    pause_workflow(caller := caller_of(context), workflow)
    _report(caller, workflow, as_json)


@commands.command()
def resume(context: typer.Context, workflow: WorkflowId, as_json: AsJson = False) -> None:
    """Let a paused workflow go on, from now."""
    from tickwork.operations.workflows import resume_workflow

    resume_workflow(caller := caller_of(context), workflow)
    _report(caller, workflow, as_json)


@commands.command()
def reset(context: typer.Context, workflow: WorkflowId, as_json: AsJson = False) -> None:
    """Start a workflow's schedules again from now, after the clock was wrong."""
    from tickwork.operations.workflows import reset_workflow

    reset_workflow(caller := caller_of(context), workflow)
    _report(caller, workflow, as_json)


def _report(caller: "Caller", name: str, as_json: bool) -> None:
    from tickwork.operations.workflows import get_workflow

    workflow = get_workflow(caller, name)
    if as_json:
        print_view(workflow)
    else:
        due = f"; next due {workflow.next_due_at:%Y-%m-%d %H:%M:%S %Z}" if workflow.next_due_at else ""
        say(f"{workflow.id} is {workflow.state}{due}.")
