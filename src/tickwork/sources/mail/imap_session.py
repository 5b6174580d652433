"""A signed-in IMAP session: past the address guard, over verified TLS, and bounded in time and memory."""

import ast
import imaplib
import re
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from imapclient import IMAPClient
from imapclient.exceptions import LoginError

from tickwork.model.connection import Connection
from tickwork.model.values import storable
from tickwork.network import guard
from tickwork.network.errors import NetworkError
from tickwork.sources.base import PollContext, SourceError
from tickwork.sources.mail.items import MAX_MAIL_BYTES

QUIET_SECONDS = 30.0
COMMAND_SECONDS = 300.0
_MAX_REPLY_BYTES = MAX_MAIL_BYTES + 1024 * 1024
_DEFAULT_PORTS = {"imaps": 993, "imap": 143}
_ESCAPE = r"\\(?:x[0-9a-f]{2}|[\\'tnr])"
_BYTES_REPR = re.compile(rf"""(?<!\w)b(['"])(?:(?!\1|\\)[ -~]|{_ESCAPE})*+\1""")


@dataclass(frozen=True, slots=True)
class Session:
    client: IMAPClient
    account: str
    """The user and host, which tell one mailbox from another."""
    is_dovecot: bool


class _Wire(imaplib.IMAP4):
    """imaplib on a socket of ours, with a budget of time and bytes for each command."""

    def __init__(self, host: str, connected: socket.socket) -> None:
        self._connected = connected
        self._start_budget()
        super().__init__(host)

    def _create_socket(self, timeout: float | None) -> socket.socket:
        return self._connected

    def send(self, data: bytes) -> None:  # type: ignore[override]
        self._start_budget()
        super().send(data)

    def read(self, size: int) -> bytes:
        received = bytearray()
        while len(received) < size and (piece := self.file.read1(min(size - len(received), 65536))):  # type: ignore[union-attr]
            received += self._spend(piece)
        return bytes(received)

    def readline(self) -> bytes:
        # imaplib's own limit of 1 MB is too short for the UIDs of a large folder.
        line: bytes = self.file.readline(self._bytes_left + 1)  # type: ignore[assignment]
        return self._spend(line)

    def _start_budget(self) -> None:
        self._bytes_left = _MAX_REPLY_BYTES
        self._deadline = time.monotonic() + COMMAND_SECONDS

    def _spend(self, received: bytes) -> bytes:
        self._bytes_left -= len(received)
        if self._bytes_left < 0:
            raise self.abort(f"a reply is over the limit of {_MAX_REPLY_BYTES:,} bytes")
        if time.monotonic() > self._deadline:
            raise self.abort(f"a reply took more than {COMMAND_SECONDS:g} seconds")
        return received


class _Client(IMAPClient):  # type: ignore[misc]
    def __init__(self, wire: _Wire) -> None:
        self._wire = wire
        super().__init__(wire.host, ssl=False, timeout=QUIET_SECONDS)
        self.normalise_times = False
        # IMAPClient would copy the conversation, credentials included, to the debug log.
        wire.debug = 0

    def _create_IMAP4(self) -> _Wire:
        return self._wire


@contextmanager
def open_session(connection: Connection, context: PollContext) -> Iterator[Session]:
    """Whatever goes wrong between us and the server, here or in the block, becomes a SourceError."""
    scheme, host, port = _server(connection)
    try:
        with closing(guard.connect(host, port, trusted=context.trusted, timeout=QUIET_SECONDS)) as connected:
            client = _greet(connected, scheme, host)
            try:
                _sign_in(client, connection, context)
                # 163.com and its kin refuse to open a folder for a client that has not named itself.
                identity = client.id_({"name": "Tickwork"}) if client.has_capability("ID") else ()
                yield Session(client, f"{connection.username}/{host}", "Dovecot" in str(identity))
                with suppress(OSError, imaplib.IMAP4.error):
                    client.logout()
            finally:
                with suppress(OSError):
                    client.shutdown()
    except NetworkError as error:
        raise SourceError(str(error), error.retry_after) from None
    except TimeoutError:
        raise SourceError(f"{host}:{port} timed out: no answer for {QUIET_SECONDS:g} seconds") from None
    except (OSError, imaplib.IMAP4.error) as error:
        cause = server_words(error)
        cause = cause.replace(connection.secret, "***") if connection.secret else cause
        if isinstance(error, LoginError):
            cause = f'the sign-in of connection "{connection.name}" was refused: {cause}'
        raise SourceError(f"{host}:{port}: {cause[:500]}") from None


def server_words(error: Exception) -> str:
    """imaplib puts the server's answer into its errors as Python writes bytes."""
    words = _BYTES_REPR.sub(lambda found: ast.literal_eval(found[0]).decode(errors="replace"), guard.cause_of(error))
    return storable(words)


def _server(connection: Connection) -> tuple[str, str, int]:
    if not connection.username:
        raise SourceError(f'connection "{connection.name}" needs a username for IMAP')
    with suppress(ValueError):
        url = urlsplit(connection.url or "")
        if url.scheme in _DEFAULT_PORTS and url.hostname:
            return url.scheme, url.hostname, url.port or _DEFAULT_PORTS[url.scheme]
    raise SourceError(f'connection "{connection.name}" needs a url such as imaps://mail.example.com:993')


def _greet(connected: socket.socket, scheme: str, host: str) -> IMAPClient:
    connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if scheme == "imaps":
        return _Client(_Wire(host, ssl.create_default_context().wrap_socket(connected, server_hostname=host)))
    client = _Client(_Wire(host, connected))
    if not _is_loopback(connected):
        if not client.has_capability("STARTTLS"):
            client.shutdown()
            raise SourceError(f"{host} does not offer STARTTLS, so the password was not sent; try imaps://{host}")
        client.starttls(ssl.create_default_context())
    return client


def _is_loopback(connected: socket.socket) -> bool:
    return ip_address(connected.getpeername()[0]).is_loopback


def _sign_in(client: IMAPClient, connection: Connection, context: PollContext) -> None:
    username, secret = connection.username or "", connection.secret
    # Without `extra` there is no OAuth, and so no need to load the HTTP client.
    if connection.extra:
        from tickwork.network.oauth import access_token, uses_oauth

        if uses_oauth(connection):
            try:
                client.oauth2_login(username, access_token(connection, context.connections, trusted=context.trusted))
            except LoginError:
                renewed = access_token(connection, context.connections, trusted=context.trusted, refresh=True)
                client.oauth2_login(username, renewed)
            return
    # imaplib's LOGIN sends ASCII only, and the user name unquoted.
    if re.fullmatch(r"[\w.@+=/-]+", username, re.ASCII) and secret.isascii() and secret.isprintable():
        client.login(username, secret)
    else:
        client.plain_login(username, secret)
