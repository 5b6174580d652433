"""`--var`: variables as they are typed on a command line."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.model.errors import InvalidInputError
from tickwork.model.values import Json, Variables

if TYPE_CHECKING:
    from tickwork.operations.caller import Caller

Assignments = Annotated[
    list[str] | None, typer.Option("--var", metavar="K=V", help="A variable; K:=V reads V as JSON.")
]


def assigned_variables(caller: "Caller", workflow: str, assignments: Sequence[str] | None) -> Variables:
    from tickwork.operations.workflows import export_workflows

    if not assignments:
        return {}
    declared = export_workflows(caller, [workflow])[0].get("variables", {})
    variables: Variables = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not (equals and name.removesuffix(":")):
            raise InvalidInputError(f'--var "{assignment[:60]}": write NAME=TEXT, or NAME:=JSON')
        if not name.endswith(":"):
            variables[name] = _typed_like(declared.get(name), name, value)
            continue
        try:
            variables[name.removesuffix(":")] = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(f"--var {name}= is not followed by JSON: {error}") from None
    return variables


def _typed_like(default: Json, name: str, text: str) -> Json:
    """As text, `--var delete=false` would count as true."""
    if isinstance(default, bool):
        if text.lower() not in ("true", "false"):
            raise InvalidInputError(f'--var {name}: the workflow has it as true or false, not "{text[:60]}"')
        return text.lower() == "true"
    if isinstance(default, int | float) and re.fullmatch(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?", text):
        return json.loads(text)
    return text
