"""The commands that stay up: serve and worker."""

import gc
import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.authoring import unfollowed_folder_hint
from tickwork.cli.session import AllowUser, Apps, Labels, caller_of
from tickwork.model.errors import InvalidInputError, StoreUnavailableError

if TYPE_CHECKING:
    from socket import socket

    from tickwork.engine.node import Node
    from tickwork.engine.options import NodeOptions
    from tickwork.operations.caller import Caller
    from tickwork.operations.installation import Installation

commands = typer.Typer()

log = logging.getLogger("tickwork")


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


MAX_SLOTS = 10_000
RETRY_SECONDS = 0.25
Format = Annotated[LogFormat, typer.Option("--log-format", envvar="TICKWORK_LOG_FORMAT", case_sensitive=False)]


@commands.command()
def serve(
    context: typer.Context,
    paths: Annotated[list[Path] | None, typer.Argument(metavar="[PATH]...", help="Workflow files to follow.")] = None,
    apps: Apps = None,
    host: Annotated[str, typer.Option(envvar="TICKWORK_HOST", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="TICKWORK_PORT", min=0, max=65535, help="0: any free one.")] = 8470,
    heartbeat_url: Annotated[str | None, typer.Option(help="An outside monitor to ping while all is well.")] = None,
    slots: Annotated[int, typer.Option(min=0, max=MAX_SLOTS, help="Runs at once. 0: no worker here.")] = 16,
    labels: Labels = None,
    allow_user: AllowUser = False,
    log_format: Format = LogFormat.TEXT,
) -> None:
    """Fire schedules, execute runs, and serve the API and the pages, until SIGTERM or Ctrl-C."""
    from tickwork.assembly import build_node
    from tickwork.cli.log_stream import LogStream
    from tickwork.operations.addresses import remember_address
    from tickwork.operations.following import FileFollower
    from tickwork.server.listening import address_of, listen

    with listen(host, port) as listener, LogStream(as_json=log_format == LogFormat.JSON) as stream:
        caller, options = worker_options(context, slots, labels, apps, allow_user)
        installation = caller.installation
        if heartbeat_url is not None:
            _set_heartbeat_url(installation, heartbeat_url)
        options = replace(options, watchers=[stream.feed])
        if paths:
            follower = FileFollower(caller, paths)
            follower.apply_first()
            options = replace(options, services=[follower])
        elif not apps and (hint := unfollowed_folder_hint()):
            log.warning("%s", hint)
        remember_address(installation, address_of(listener))
        node = build_node(installation, options)
        _stay_up(node, _web_server(installation, node, listener))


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


def _set_heartbeat_url(installation: "Installation", url: str) -> None:
    from pydantic import SecretStr

    from tickwork.network.syntax import check_url

    try:
        checked = SecretStr(check_url(url))
    except ValueError as error:
        raise InvalidInputError(f"--heartbeat-url: {error}") from None
    installation.settings = installation.settings.model_copy(update={"heartbeat_url": checked})


@contextmanager
def _web_server(installation: "Installation", node: "Node", listener: "socket") -> Iterator[None]:
    from tickwork.network.mail import MAIL_IS_OFF, mail_server
    from tickwork.server.app import create_app
    from tickwork.server.listening import address_of
    from tickwork.server.running import serving

    with serving(create_app(installation, node), listener):
        log.info("listening on %s", address_of(listener))
        if mail_server(installation.settings) is None:
            log.warning("%s; until then alerts are only recorded: see `tickwork alerts`", MAIL_IS_OFF)
        _offer_setup(installation, node)
        yield


def _offer_setup(installation: "Installation", node: "Node") -> None:
    """The node is at work by now, so an outage is waited out like any later one."""
    from tickwork.operations.accounts import setup_link

    while not node.wait(0):
        try:
            if link := setup_link(installation):
                log.info("create the administrator with this link, which works once: %s", link)
            return
        except StoreUnavailableError:
            node.wait(RETRY_SECONDS)


def _stay_up(node: "Node", beside: AbstractContextManager[None] | None = None) -> None:
    """`beside` is entered once the node is at work, so that loading it delays no schedule, and outlasts the drain."""
    with node.stopped_by_signals(), ExitStack() as stack:
        node.start()
        try:
            stack.enter_context(beside or nullcontext())
        except Exception:
            node.drain()
            node.wait()
            raise
        # The web server stays for good too, and a scan of it would make runs late.
        gc.freeze()
        options = node.options
        labels = f" and labels {', '.join(options.labels)}" if options.labels else ""
        log.info("up on %s, with %d slots%s", node.database.description, options.slots, labels)
        node.wait()
    log.info("stopped")
