"""Commands for variable sets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.assignments import Assignments, assigned_variables
from tickwork.cli.printing import as_text, print_table, print_view, print_views, say
from tickwork.cli.session import AsJson, WorkflowId, caller_of
from tickwork.model.errors import InvalidInputError
from tickwork.model.values import Variables

if TYPE_CHECKING:
    from tickwork.operations.variable_sets import VariableSet

commands = typer.Typer(no_args_is_help=True, help="Keep sample variables on a workflow, for `run --set`.")

SetName = Annotated[str, typer.Argument(metavar="NAME", help="The variable set's name.")]


@commands.command("list")
def list_sets(context: typer.Context, workflow: WorkflowId, as_json: AsJson = False) -> None:
    """List a workflow's variable sets."""
    from tickwork.operations.variable_sets import list_variable_sets

    sets = list_variable_sets(caller_of(context), workflow)
    if as_json:
        print_views(sets)
        return
    rows = [(each.name, each.updated_at, each.updated_by, ", ".join(_values(each))) for each in sets]
    print_table(("name", "saved", "by", "variables"), rows, "No variable sets. `tickwork set save` makes one.")


@commands.command()
def show(context: typer.Context, workflow: WorkflowId, name: SetName, as_json: AsJson = False) -> None:
    """Show a variable set."""
    from tickwork.operations.variable_sets import get_variable_set

    found = get_variable_set(caller_of(context), workflow, name)
    if as_json:
        print_view(found)
    else:
        print_variables(_values(found), "The set is empty.")


@commands.command()
def save(
    context: typer.Context,
    workflow: WorkflowId,
    name: SetName,
    assignments: Assignments = None,
    run: Annotated[int | None, typer.Option("--run", metavar="RUN", help="Take what this past run was given.")] = None,
    trigger: Annotated[
        str | None, typer.Option("--trigger", metavar="TRIGGER", help="Take a test fetch's item.")
    ] = None,
    file: Annotated[Path | None, typer.Option(metavar="PATH", help="Read variables from JSON or YAML.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add or replace a variable set. --file and then --var are laid over a run or a test fetch."""
    from tickwork.definitions.variables_file import read_variables
    from tickwork.operations.samples import fetch_sample
    from tickwork.operations.variable_sets import get_variable_set, save_variable_set

    if not (assignments or file) and run is None and trigger is None:
        raise InvalidInputError("say what the set holds: --var, --file, --run or --trigger")
    if run is not None and trigger is not None:
        raise InvalidInputError("give --run or --trigger, not both")
    caller = caller_of(context)
    variables = {**(read_variables(file) if file else {}), **assigned_variables(caller, workflow, assignments)}
    if trigger is None:
        saved = save_variable_set(caller, workflow, name, variables, run=run)
    else:
        fetch_sample(caller, workflow, trigger, save_set=True, name=name, variables=variables)
        saved = get_variable_set(caller, workflow, name)
    _report(saved, as_json)


@commands.command()
def edit(
    context: typer.Context,
    workflow: WorkflowId,
    name: SetName,
    assignments: Assignments = None,
    unset: Annotated[list[str] | None, typer.Option(metavar="K", help="Remove this variable.")] = None,
    as_json: AsJson = False,
) -> None:
    """Change some of a variable set's values, and keep the rest."""
    from tickwork.operations.variable_sets import edit_variable_set

    caller = caller_of(context)
    changes = assigned_variables(caller, workflow, assignments)
    _report(edit_variable_set(caller, workflow, name, changes, unset or ()), as_json)


@commands.command()
def delete(context: typer.Context, workflow: WorkflowId, name: SetName) -> None:
    """Delete a variable set."""
    from tickwork.operations.variable_sets import delete_variable_set

    delete_variable_set(caller_of(context), workflow, name)
    say("Deleted.")


def print_variables(variables: Variables, empty: str) -> None:
    print_table(("variable", "value"), [(name, as_text(value)) for name, value in variables.items()], empty)


def _values(variable_set: "VariableSet") -> Variables:
    return {**(variable_set.event or {}), **variable_set.variables}


def _report(saved: "VariableSet", as_json: bool) -> None:
    if as_json:
        print_view(saved)
    else:
        say(f'Saved the variable set "{saved.name}".')
