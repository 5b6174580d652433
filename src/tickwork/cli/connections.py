"""Commands for connections and the key. A secret is never an argument, which every user of the machine can read."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.printing import print_table, print_view, print_views, say
from tickwork.cli.session import AsJson, caller_of
from tickwork.model.errors import InvalidInputError

if TYPE_CHECKING:
    from tickwork.operations.connections import ConnectionView

commands = typer.Typer()
connection = typer.Typer(no_args_is_help=True, help="Keep credentials for other applications.")
key = typer.Typer(no_args_is_help=True, help="Look after the key that encrypts connections.")
commands.add_typer(connection, name="connection")
commands.add_typer(key, name="key")

Name = Annotated[str, typer.Argument(metavar="NAME")]
SecretEnv = Annotated[str | None, typer.Option(metavar="VAR", help="Take the secret from this environment variable.")]

# More than a connection holds, so that the refusal is the operation's and an endless stream is not read.
_MAX_READ_BYTES = 128 * 1024


@connection.command("add")
def add_connection(
    context: typer.Context,
    name: Name,
    url: Annotated[str | None, typer.Option(help="The only server that may be sent it. Members can see this.")] = None,
    username: Annotated[str | None, typer.Option()] = None,
    header: Annotated[str | None, typer.Option(metavar="NAME", help="The HTTP header that carries the secret.")] = None,
    fields: Annotated[list[str] | None, typer.Option("--field", metavar="K=V", help="An extra field.")] = None,
    from_env: Annotated[
        list[str] | None, typer.Option("--field-env", metavar="K=VAR", help="One from an environment variable.")
    ] = None,
    from_files: Annotated[
        list[str] | None, typer.Option("--field-file", metavar="K=PATH", help="One from a file.")
    ] = None,
    secret_env: SecretEnv = None,
    no_secret: Annotated[bool, typer.Option("--no-secret", help="Read no secret, and keep a stored one.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Keep nothing of a connection of this name.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add a connection, or change the parts given. The secret comes from a prompt or standard input."""
    from tickwork.operations.connections import save_connection

    caller = caller_of(context)
    extra = {
        **_pairs("--field", fields, str),
        **_pairs("--field-env", from_env, _variable),
        **_pairs("--field-file", from_files, _file),
    }
    secret = None if no_secret else _secret("Secret", secret_env) or None
    # The command before the pipe may have failed.
    if secret is None and not (no_secret or extra):
        raise InvalidInputError("the secret is empty; if there is none to give, say --no-secret")
    parts = {"url": url, "username": username, "header": header, "secret": secret}
    _report(save_connection(caller, name, **parts, extra=extra, replace=replace), as_json)


@connection.command("google")
def add_google_connection(
    context: typer.Context,
    name: Name,
    client_id: Annotated[str, typer.Option(help='Of your own OAuth client, of the type "Desktop app".')],
    services: Annotated[
        list[str] | None, typer.Option("--service", metavar="gmail|sheets|imap", help="Default: gmail and sheets.")
    ] = None,
    username: Annotated[str | None, typer.Option(help="The mailbox's address, for imap.")] = None,
    secret_env: SecretEnv = None,
    paste: Annotated[bool, typer.Option("--paste", help="The browser is on another machine.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add a connection by signing in to Google. The client secret comes from a prompt or standard input."""
    from tickwork.cli.connections_redirect import RedirectListener
    from tickwork.operations import connections_consent as consents

    caller = caller_of(context)
    client_secret = _secret("Client secret", secret_env, first_line=True)
    with RedirectListener() as listener:
        consent = consents.begin_google_consent(
            caller,
            name,
            client_id=client_id,
            client_secret=client_secret,
            redirect_uri=listener.uri,
            services=services or consents.DEFAULT_SERVICES,
            username=username,
        )
        say(f"Open this address, and allow access:\n\n{consent.url}\n")
        if paste:
            say("The browser then fails to load a page on 127.0.0.1. Paste that page's address here:")
            redirect = _text(sys.stdin.buffer.readline(_MAX_READ_BYTES), "the address")
        else:
            redirect = listener.wait(consents.redirect_query(consent.url)["state"], consents.CONSENT_SECONDS)
    _report(consents.finish_google_consent(caller, redirect), as_json)


@connection.command("list")
def list_connections(context: typer.Context, as_json: AsJson = False) -> None:
    """List the connections, without their values."""
    from tickwork.operations import connections

    found = connections.list_connections(caller_of(context))
    if as_json:
        print_views(found)
        return
    rows = [(each.name, each.url, ", ".join(each.fields), each.updated_at, ", ".join(each.used_by)) for each in found]
    print_table(("name", "url", "holds", "changed", "used by"), rows, "No connections.")


@connection.command("remove")
def remove_connection(context: typer.Context, name: Name) -> None:
    """Remove a connection."""
    from tickwork.operations import connections

    used_by = connections.remove_connection(caller_of(context), name).used_by
    say(f"Removed. Until it is added again, these workflows will fail: {', '.join(used_by)}" if used_by else "Removed.")


@key.command()
def rotate(context: typer.Context) -> None:
    """Encrypt every secret with a new key, or with the first line of TICKWORK_KEY."""
    from tickwork.operations.connections import rotate_key

    count = rotate_key(caller := caller_of(context))
    where = caller.installation.vault.keys.file or "TICKWORK_KEY"
    say(f"Secrets encrypted anew: {count}. The key is the first line of {where}; only backups need the later lines.")


@key.command()
def forget(context: typer.Context, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False) -> None:
    """When the key is lost for good: remove every workspace's connections, so that they can be added again."""
    from tickwork.operations.connections import forget_key

    caller = caller_of(context)
    if not (yes or typer.confirm("Is the key on no other machine and in no backup?", err=True)):
        raise InvalidInputError("nothing was removed")
    lost = forget_key(caller)
    print_table(("workspace", "add again"), [(name, ", ".join(names)) for name, names in lost.items()], "Done.")


def _report(saved: "ConnectionView", as_json: bool) -> None:
    if as_json:
        print_view(saved)
    else:
        say(f"Saved {saved.name}, which holds: {', '.join(saved.fields) or 'only its url'}.")


def _secret(label: str, variable: str | None, first_line: bool = False) -> str:
    if variable is not None:
        return _variable(variable)
    if sys.stdin.isatty():
        typed: str = typer.prompt(label, hide_input=True, default="", show_default=False, err=True)
        return typed
    read = sys.stdin.buffer.readline if first_line else sys.stdin.buffer.read
    return _text(read(_MAX_READ_BYTES), "standard input")


def _variable(name: str) -> str:
    if not (value := os.environ.get(name)):
        # Not named: `--secret-env $TOKEN` is an easy slip.
        raise InvalidInputError("the environment variable is not set or is empty; give its name, without $")
    return value


def _file(path: str) -> str:
    try:
        with Path(path).expanduser().open("rb") as file:
            text = _text(file.read(_MAX_READ_BYTES), path)
    except OSError as error:
        raise InvalidInputError(f"{path}: {error.strerror}") from None
    if not text:
        raise InvalidInputError(f"{path} is empty")
    return text


def _text(content: bytes, origin: str) -> str:
    """Without the line break that `echo` and editors add."""
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").rstrip("\r\n")
    except UnicodeDecodeError:
        raise InvalidInputError(f"{origin} is not UTF-8 text") from None


def _pairs(option: str, given: list[str] | None, value_of: Callable[[str], str]) -> dict[str, str]:
    pairs = [each.partition("=") for each in given or ()]
    if not all(equals for _, equals, _ in pairs):
        raise InvalidInputError(f'{option} takes a field\'s name, "=", and the rest')
    return {name: value_of(value) for name, _, value in pairs}
