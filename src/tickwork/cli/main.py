"""The `tickwork` command. Exit 0 on success, 1 when a run failed, 2 on bad input."""

import atexit
import gc
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from tickwork.cli import (
    accounts,
    alerts,
    authoring,
    backfill,
    calendars,
    connections,
    forecast,
    imports,
    recording,
    runs,
    serving,
    starting,
    task_table,
    triggers,
    upkeep,
    why,
    workers,
    workflows,
)
from tickwork.cli.help import SectionedGroup
from tickwork.cli.next import next_times
from tickwork.cli.printing import say
from tickwork.model.errors import TickworkError
from tickwork.schedules.errors import ScheduleError

app = typer.Typer(
    name="tickwork",
    cls=SectionedGroup,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
for area in (
    authoring,
    serving,
    workflows,
    task_table,
    starting,
    runs,
    workers,
    why,
    backfill,
    forecast,
    triggers,
    calendars,
    recording,
    alerts,
    connections,
    accounts,
    upkeep,
):
    app.add_typer(area.commands)
app.command("next")(next_times)
app.add_typer(imports.commands, name="import")

_COMMON_OPTIONS = ("--db", "--workspace")
# At Python's own 700, a fifth of a command's time goes to scanning what it has loaded and still needs.
OBJECTS_BETWEEN_COLLECTIONS = 20_000


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("tickwork"))
        raise typer.Exit


@app.callback()
def _common(
    db: Annotated[
        str | None,
        typer.Option(metavar="URL", help="sqlite:///path or postgresql://... Default: TICKWORK_DB, or a local file."),
    ] = None,
    workspace: Annotated[
        str | None, typer.Option(metavar="NAME", envvar="TICKWORK_WORKSPACE", help="Default: default.")
    ] = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Tickwork starts work on time, or when something happens, and accounts for every start."""


def _common_options_first(arguments: Sequence[str]) -> list[str]:
    """They may be typed after the command as well as before it."""
    common: list[str] = []
    rest: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            rest += [word, *words]
        elif word in _COMMON_OPTIONS:
            if (value := next(words, None)) is None:
                return [word]
            common += [word, value]
        else:
            (common if word.partition("=")[0] in _COMMON_OPTIONS else rest).append(word)
    return common + rest


def main(arguments: Sequence[str] | None = None) -> int:
    """Without arguments, it takes the process's, and treats the process as its own."""
    if arguments is None:
        arguments = sys.argv[1:]
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        # Spares the last scan, of everything, as the interpreter exits.
        atexit.register(gc.freeze)
    try:
        app(_common_options_first(arguments), prog_name="tickwork")
    except SystemExit as end:
        return int(end.code or 0)
    except (TickworkError, ScheduleError) as error:
        say(str(error))
        return 2
    return 0
