"""The commands that stay up: serve and worker."""

import logging
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.session import AllowUser, Apps, Labels, caller_of
from tickwork.model.errors import InvalidInputError

if TYPE_CHECKING:
    from tickwork.engine.node import Node
    from tickwork.engine.options import NodeOptions
    from tickwork.operations.caller import Caller

commands = typer.Typer()

log = logging.getLogger("tickwork")


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


MAX_SLOTS = 10_000
Format = Annotated[LogFormat, typer.Option("--log-format", envvar="TICKWORK_LOG_FORMAT", case_sensitive=False)]


@commands.command()
def serve(
    context: typer.Context,
    paths: Annotated[list[Path] | None, typer.Argument(metavar="[PATH]...", help="Workflow files to follow.")] = None,
    apps: Apps = None,
    slots: Annotated[int, typer.Option(min=0, max=MAX_SLOTS, help="Runs at once. 0: no worker here.")] = 16,
    labels: Labels = None,
    allow_user: AllowUser = False,
    log_format: Format = LogFormat.TEXT,
) -> None:
    """Fire schedules and execute runs, until SIGTERM or Ctrl-C."""
    from tickwork.assembly import build_node
    from tickwork.cli.log_stream import LogStream
    from tickwork.operations.following import FileFollower

    with LogStream(as_json=log_format == LogFormat.JSON) as stream:
        caller, options = worker_options(context, slots, labels, apps, allow_user)
        options = replace(options, watchers=[stream.feed])
        if paths:
            follower = FileFollower(caller, paths)
            follower.apply_first()
            options = replace(options, services=[follower])
        _stay_up(build_node(caller.installation, options))


@commands.command()
def worker(
    context: typer.Context,
    apps: Apps = None,
    slots: Annotated[int, typer.Option(min=1, max=MAX_SLOTS, help="Runs at once.")] = 16,
    labels: Labels = None,
    allow_user: AllowUser = False,
    log_format: Format = LogFormat.TEXT,
) -> None:
    """Execute runs, and do nothing else, until SIGTERM or Ctrl-C."""
    from tickwork.assembly import build_node
    from tickwork.cli.log_stream import LogStream

    with LogStream(as_json=log_format == LogFormat.JSON) as stream:
        caller, options = worker_options(context, slots, labels, apps, allow_user)
        _stay_up(build_node(caller.installation, replace(options, fires_schedules=False, watchers=[stream.feed])))


def worker_options(
    context: typer.Context, slots: int, labels: list[str] | None, apps: list[str] | None, allow_user: bool
) -> tuple["Caller", "NodeOptions"]:
    from tickwork.cli.apps import load_apps
    from tickwork.definitions.fields import check_label
    from tickwork.engine.options import NodeOptions

    try:
        checked = [check_label(label) for label in labels or ()]
    except ValueError as error:
        raise InvalidInputError(f"--label: {error}") from None
    caller, handler_sets = load_apps(context, apps) if apps else (caller_of(context), [])
    return caller, NodeOptions(slots=slots, labels=checked, allow_user=allow_user, handler_sets=handler_sets)


def _stay_up(node: "Node") -> None:
    with node.stopped_by_signals():
        node.start()
        options = node.options
        labels = f" and labels {', '.join(options.labels)}" if options.labels else ""
        log.info("up on %s, with %d slots%s", node.database.description, options.slots, labels)
        node.wait()
    log.info("stopped")
