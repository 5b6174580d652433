"""A folder on the SFTP server of a connection, which must show the host key that the connection names."""

import io
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from tickwork.model.connection import Connection
from tickwork.model.extras import missing_extra
from tickwork.network import guard
from tickwork.network.syntax import climbs
from tickwork.sources.base import SourceError
from tickwork.sources.folders import Listed

try:
    import paramiko
    from fsspec.implementations.sftp import SFTPFileSystem
except ImportError:
    raise missing_extra("sftp", "an SFTP folder") from None

_QUIET_SECONDS = 30
_SESSION_SECONDS = 600


class SftpFolder:
    shows_unfinished_files = True

    def __init__(self, system: Any, server: str, root: str) -> None:
        self._system = system
        self._server = server
        self._root = root

    def list(self, recursive: bool) -> Iterator[Listed]:
        folders = [""]
        while folders:
            folder = folders.pop()
            try:
                entries = self._system.ls(self._root + folder, detail=True)
            except (FileNotFoundError, PermissionError) as error:
                if not folder:
                    raise SourceError(f"cannot list {self._server}{self._root}: {error.strerror}") from None
                if isinstance(error, PermissionError):
                    yield Listed(folder.rstrip("/"), problem="this folder may not be listed")
                continue
            for entry in entries:
                name = entry["name"].rpartition("/")[2]
                if entry["type"] == "file":
                    modified = int(entry["mtime"].timestamp()) * 1000
                    yield Listed(folder + name, entry["size"], modified, modified + 999, str(modified))
                elif recursive and entry["type"] == "directory" and not name.startswith("."):
                    folders.append(f"{folder}{name}/")

    def read(self, file: Listed) -> bytes:
        with self._system.open(self._root + file.path, "rb") as stream:
            stream.prefetch(file.size, 64)  # or every 32 kB would wait for a round trip
            content: bytes = stream.read(file.size + 1)
        return content

    def locate(self, file: Listed) -> str:
        return f"{self._server}{self._root}{file.path}"


@contextmanager
def open_sftp(location: str, connection: Connection, trusted: bool) -> Iterator[SftpFolder]:
    host, port, root = _parts(location)
    _require_covered(connection, host, port, root)
    server = f"sftp://{urlsplit(location).netloc}"
    with guard.connect(host, port, trusted=trusted, timeout=_QUIET_SECONDS) as connected:
        # Some of paramiko's waits have no timeout, but all of them end with the socket.
        watchdog = threading.Timer(_SESSION_SECONDS, _hang_up, [connected])
        watchdog.daemon = True
        watchdog.start()
        try:
            system = SFTPFileSystem(
                host,
                sock=connected,
                username=connection.username,
                **_credentials(connection),
                host_key_policy=_NamedHostKey(connection),
                allow_agent=False,  # this machine's own keys are not the workflow's
                look_for_keys=False,
                timeout=_QUIET_SECONDS,
                channel_timeout=_QUIET_SECONDS,
                skip_instance_cache=True,
            )
            with closing(system.client):
                system.ftp.get_channel().settimeout(_QUIET_SECONDS)
                yield SftpFolder(system, server, root)
        except paramiko.AuthenticationException:
            raise SourceError(f'{server} refused the sign-in of connection "{connection.name}"') from None
        except (paramiko.SSHException, paramiko.SFTPError, EOFError, UnicodeError) as error:
            raise SourceError(f"{server}: {guard.cause_of(error)}") from None
        finally:
            watchdog.cancel()
            _hang_up(connected)


def _parts(location: str) -> tuple[str, int, str]:
    url = urlsplit(location, allow_fragments=False)
    return url.hostname or "", url.port or 22, f"{url.path.rstrip('/')}/"


def _require_covered(connection: Connection, host: str, port: int, root: str) -> None:
    if not (connection.url or "").startswith("sftp://") or not connection.username:
        raise SourceError(f'connection "{connection.name}" needs a username, and a url such as sftp://{host}')
    bound_host, bound_port, prefix = _parts(connection.url or "")
    if (host, port) != (bound_host, bound_port) or not root.startswith(prefix) or climbs(root):
        raise SourceError(f'connection "{connection.name}" may only be used for folders under its own url')


def _credentials(connection: Connection) -> dict[str, object]:
    if not (text := connection.extra.get("private_key")):
        return {"password": connection.secret}
    for kind in (paramiko.Ed25519Key, paramiko.ECDSAKey, paramiko.RSAKey):
        with suppress(paramiko.SSHException, ValueError):
            return {"pkey": kind.from_private_key(io.StringIO(text), connection.secret or None)}
    raise SourceError(f'the private_key of connection "{connection.name}" cannot be read; its passphrase is the secret')


class _NamedHostKey(paramiko.MissingHostKeyPolicy):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        named = self._connection.extra.get("host_key", "").split()
        if key.fingerprint not in named and key.get_base64() not in named:
            raise SourceError(
                f"{hostname} shows the host key {key.fingerprint}, which is not the host_key of connection "
                f'"{self._connection.name}"; if the server\'s administrator confirms it, set it there'
            )


def _hang_up(connected: socket.socket) -> None:
    with suppress(OSError):
        connected.shutdown(socket.SHUT_RDWR)
