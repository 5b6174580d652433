"""Results on standard output, as tables or JSON, and messages on standard error."""

import json
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from pydantic import BaseModel

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_COLOURS = {
    **dict.fromkeys(("succeeded", "active", "up"), "green"),
    **dict.fromkeys(("failed", "timed_out", "lost"), "red"),
    **dict.fromkeys(("waiting", "paused", "missed", "draining"), "yellow"),
    "running": "cyan",
}
_MIN_LAST_COLUMN = 40


def say(message: str) -> None:
    typer.echo(message, err=True)


def one_line(text: str) -> str:
    """Users' text cannot start another line, or send commands to the terminal."""
    return (text if text.isprintable() else _CONTROL.sub(" ", text)).strip()


def print_view(view: "BaseModel") -> None:
    typer.echo(view.model_dump_json(indent=2).encode())


def print_views(views: Iterable["BaseModel"]) -> None:
    """A JSON list, written as it is read, so that its length does not matter."""
    write, separator = sys.stdout.buffer.write, b"[\n"
    for view in views:
        write(separator + view.model_dump_json().encode())
        separator = b",\n"
    write(b"[]\n" if separator == b"[\n" else b"\n]\n")
    sys.stdout.buffer.flush()


def as_text(value: object) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> None:
    """On a terminal, the last column is cut to fit. Elsewhere nothing is."""
    from rich.cells import cell_len, set_cell_size

    def width_of(cell: str) -> int:
        return len(cell) if cell.isascii() else cell_len(cell)

    lines = [[title.upper() for title in header], *([_cell(value) for value in row] for row in rows)]
    if len(lines) == 1:
        say(empty)
        return
    widths = [max(map(width_of, column)) for column in list(zip(*lines, strict=True))[:-1]]
    room = max(shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths), _MIN_LAST_COLUMN)
    on_terminal = sys.stdout.isatty()
    text = []
    for line in lines:
        if on_terminal and width_of(line[-1]) > room:
            line[-1] = set_cell_size(line[-1], room - 1) + "…"
        padded = [cell + " " * (width - width_of(cell)) for cell, width in zip(line, widths, strict=False)] + line[-1:]
        if on_terminal:
            padded = [typer.style(cell, fg=_COLOURS.get(cell.strip()), bold=line is lines[0]) for cell in padded]
        text.append("  ".join(padded).rstrip())
    print("\n".join(text))


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S %Z}"
    return "" if value is None else one_line(str(value))


def runs_in_words(count: int) -> str:
    return f"{count:,} run{'s' * (count != 1)}"
