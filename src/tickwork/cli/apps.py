"""`--app MODULE:NAME`: loading Python apps into a command."""

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from tickwork.operations.caller import Caller
    from tickwork.steps.handlers import HandlerSet


def load_apps(context: typer.Context, names: list[str]) -> tuple["Caller", list["HandlerSet"]]:
    raise NotImplementedError
