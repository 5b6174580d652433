"""What every command shares: the common options, and the way from them to a caller.

The modules of this package import the heavy layers inside their functions, so that `--help` and `next` stay quick.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from tickwork.operations.caller import Caller
    from tickwork.operations.installation import Installation


@dataclass(frozen=True, slots=True)
class Target:
    db: str | None
    workspace: str


def installation_of(context: typer.Context) -> "Installation":
    from tickwork.model.settings import load_settings
    from tickwork.operations.installation import Installation

    installation = Installation(load_settings(_target(context).db))
    context.call_on_close(installation.database.close)
    return installation


def caller_of(context: typer.Context) -> "Caller":
    from tickwork.operations.caller import local_caller

    return local_caller(installation_of(context), _target(context).workspace)


def _target(context: typer.Context) -> Target:
    # From the parsed options rather than from the callback, which does not run for shell completion.
    options = context.find_root().params
    return Target(options.get("db"), options.get("workspace") or "default")


def complete_workflow(context: typer.Context, incomplete: str) -> list[str]:
    from tickwork.model.errors import TickworkError
    from tickwork.operations.workflows import workflow_ids

    try:
        return [name for name in workflow_ids(caller_of(context)) if name.startswith(incomplete)]
    except TickworkError:
        return []


AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
WorkflowId = Annotated[str, typer.Argument(metavar="ID", help="The workflow's id.", autocompletion=complete_workflow)]
RunId = Annotated[int, typer.Argument(metavar="RUN", help="The run's number.")]
Labels = Annotated[list[str] | None, typer.Option("--label", help="A label of this worker. May be repeated.")]
Apps = Annotated[
    list[str] | None, typer.Option("--app", metavar="MODULE:NAME", help="A Python app whose tasks to load.")
]
AllowUser = Annotated[bool, typer.Option("--allow-user", help="Let steps run as the user that they name.")]
