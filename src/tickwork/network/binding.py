"""Which URLs may be requested, and which of them may be sent a connection's credential."""

import httpx2

from tickwork.model.connection import Connection
from tickwork.network.errors import NetworkError
from tickwork.network.reply import server_of
from tickwork.network.syntax import climbs


def parse_url(text: str | httpx2.URL, base: httpx2.URL | None = None) -> httpx2.URL:
    """An absolute HTTP URL. With `base`, a relative one is resolved against it."""
    try:
        url = httpx2.URL(text) if base is None else base.join(text)
        valid = url.scheme in ("http", "https") and url.host and (url.port is None or 0 < url.port < 65536)
    except (httpx2.InvalidURL, ValueError) as error:
        raise NetworkError(f"not a valid URL: {error}") from None
    if not valid or b"%" in url.raw_host:
        raise NetworkError("not a valid URL: it must start with http:// or https://, a host and perhaps a port")
    return url


def covers(connection: Connection, url: httpx2.URL) -> bool:
    """Whether `url` has the scheme, host and port of the connection's URL, and lies under its path."""
    try:
        bound = parse_url(connection.url or "")
    except NetworkError:
        return False
    if bound.origin != url.origin:
        return False
    prefix = _encoded_path(bound).rstrip("/")
    path = _encoded_path(url)
    return not prefix or (f"{path}/".startswith(f"{prefix}/") and not climbs(path))


def require_covered(connection: Connection, url: httpx2.URL) -> None:
    if not connection.url:
        raise NetworkError(f'connection "{connection.name}" has no url, so it cannot be sent to any server')
    if not covers(connection, url):
        raise NetworkError(
            f'connection "{connection.name}" may only be sent to addresses under its own url, '
            f"and this one on {url.scheme}://{server_of(url)} is not among them"
        )


def _encoded_path(url: httpx2.URL) -> str:
    return url.raw_path.decode("ascii").partition("?")[0]
