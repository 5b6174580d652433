"""Commands for writing workflow files, which need no database: init and schema."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from tickwork.cli.printing import say

commands = typer.Typer()

DEFAULT_FOLDER = Path("workflows")


@commands.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="[FOLDER]", help="Made if it is missing.")] = DEFAULT_FOLDER,
) -> None:
    """Write a starter folder of workflows. No file is overwritten."""
    from tickwork.definitions.starter import write_starter

    for path, is_new in write_starter(folder).items():
        say(f"Wrote {path}" if is_new else f"Kept {path}, which was there already")
    say(f"Start with: tickwork serve {shlex.quote(str(folder))}")


@commands.command()
def schema() -> None:
    """Print the JSON Schema of workflow files, for editors."""
    from tickwork.definitions.schema import schema_text

    typer.echo(schema_text().encode(), nl=False)


def unfollowed_folder_hint() -> str | None:
    """For a `serve` that was given no path. It applies nothing unasked, since workflow files run code."""
    from tickwork.definitions.starter import holds_workflows

    for folder in filter(holds_workflows, (Path(), DEFAULT_FOLDER)):
        return (
            f"no PATH was given, so the workflow files in {folder.absolute()} are not applied or followed; "
            f"to run them, start with: tickwork serve {folder}"
        )
    return None
