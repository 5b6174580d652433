"""HTTP requests on behalf of a workflow: `fetch` blocks, `afetch` does not, and both follow the same rules.

Every hop passes the address guard, one deadline covers the whole request, replies are capped after decompression, and
a connection goes only to its own URL. Any status is returned; `Reply.raise_for_status` turns non-2xx into an error.
Import this module when it is used: httpx2 is slow to load.
"""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Required, TypedDict, Unpack

import httpx2

from tickwork.model.connection import Connection, Connections
from tickwork.model.values import Json
from tickwork.network import oauth
from tickwork.network.binding import covers, parse_url, require_covered
from tickwork.network.errors import NetworkError
from tickwork.network.reply import Reply, server_of
from tickwork.network.syntax import HEADER_NAME
from tickwork.network.transport import Pools, deadline, in_thread, run_blocking

__all__ = ["NetworkError", "Options", "Pools", "Reply", "afetch", "fetch"]

DEFAULT_TIMEOUT_SECONDS = 30.0
MAX_REPLY_BYTES = 32 * 1024 * 1024
MAX_REDIRECTS = 10

_DEFAULT_HEADERS = {"User-Agent": "Tickwork", "Accept": "*/*", "Accept-Encoding": "gzip, deflate"}
# Any other header may be a credential, and stays behind when a redirect leads to another server.
_HARMLESS_HEADERS = re.compile(r"accept.*|user-agent|content-type|if-none-match|if-modified-since")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class Options(TypedDict, total=False):
    trusted: Required[bool]
    connection: Connection | None
    connections: Connections | None
    """Where a rotated OAuth refresh token is kept."""
    headers: Mapping[str, str] | None
    params: Mapping[str, Json] | None
    """Added to the URL's own query. A list repeats its name, and None is left out."""
    json: Json
    data: Mapping[str, Json] | bytes | str | None
    """Form fields, or the body itself."""
    files: Sequence[tuple[str, tuple[str, bytes, str]]] | None
    """A multipart upload: (field, (file name, content, media type))."""
    timeout: float
    max_bytes: int


def fetch(method: str, url: str, **options: Unpack[Options]) -> Reply:
    return run_blocking(lambda pools: afetch(method, url, pools=pools, **options))


async def afetch(method: str, url: str, *, pools: Pools | None = None, **options: Unpack[Options]) -> Reply:
    """Without `pools`, the request opens and closes a connection of its own."""
    request = _build(method, parse_url(url), options)
    used = pools or Pools()
    try:
        async with deadline(options.get("timeout", DEFAULT_TIMEOUT_SECONDS), request.url):
            return await _follow(request, used, options)
    finally:
        if pools is None:
            await used.close()


@dataclass(frozen=True, slots=True)
class _Credential:
    header: str
    value: str
    secrets: tuple[str, ...]


async def _follow(request: httpx2.Request, pools: Pools, options: Options) -> Reply:
    connection = options.get("connection")
    if connection:
        require_covered(connection, request.url)
    for _ in range(MAX_REDIRECTS + 1):
        reply = await _send(request, connection, pools, options)
        if reply.status == 401 and connection and oauth.uses_oauth(connection):
            reply = await _send(request, connection, pools, options, refresh=True)
        if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
            return reply
        request = _redirect(request, reply)
        # Dropped for good, or the other server could send us back with a request of its choosing.
        if connection and not covers(connection, request.url):
            connection = None
    raise NetworkError(f"{server_of(request.url)} redirected more than {MAX_REDIRECTS} times")


async def _send(
    request: httpx2.Request, connection: Connection | None, pools: Pools, options: Options, refresh: bool = False
) -> Reply:
    credential = await _credential(connection, options, refresh) if connection else None
    if credential:
        request = httpx2.Request(request.method, request.url, headers=request.headers, content=request.content)
        _set_header(request.headers, credential.header, credential.value)
    reply = await pools.send(request, trusted=options["trusted"], max_bytes=options.get("max_bytes", MAX_REPLY_BYTES))
    return replace(reply, secrets=tuple(filter(None, credential.secrets))) if credential else reply


async def _credential(connection: Connection, options: Options, refresh: bool) -> _Credential:
    secret = connection.secret
    if oauth.uses_oauth(connection):
        renew = partial(oauth.access_token, connection, options.get("connections"), trusted=options["trusted"])
        token = await in_thread("oauth", partial(renew, refresh=refresh))
        return _Credential("Authorization", f"Bearer {token}", (token,))
    if connection.header:
        return _Credential(connection.header, secret, (secret,))
    if connection.username:
        pair = _basic(connection.username, secret)
        return _Credential("Authorization", f"Basic {pair}", (pair, secret))
    return _Credential("Authorization", f"Bearer {secret}", (secret,))


def _basic(username: str, password: str) -> str:
    return b64encode(f"{username}:{password}".encode()).decode()


def _build(method: str, url: httpx2.URL, options: Options) -> httpx2.Request:
    headers = httpx2.Headers(_DEFAULT_HEADERS, encoding="utf-8")
    if url.userinfo:
        headers["Authorization"] = f"Basic {_basic(url.username, url.password)}"
    for name, value in (options.get("headers") or {}).items():
        # Behind a shared proxy, another Host would carry the credential to another site.
        if name.lower() in ("content-length", "transfer-encoding") or (
            name.lower() == "host" and options.get("connection")
        ):
            raise NetworkError(f"the header {name} cannot be set on this request")
        _set_header(headers, name, value)
    data = options.get("data")
    try:
        request = httpx2.Request(
            method,
            _with_params(url.copy_with(userinfo=b""), options.get("params") or {}),
            headers=headers,
            content=data if isinstance(data, bytes | str) else None,
            data=data if isinstance(data, Mapping) else None,
            files=options.get("files"),
            json=options.get("json"),
        )
        request.read()
    except (httpx2.InvalidURL, TypeError, ValueError) as error:
        raise NetworkError(f"the request to {server_of(url)} cannot be written: {error}") from None
    return request


def _with_params(url: httpx2.URL, params: Mapping[str, Json]) -> httpx2.URL:
    given = {name: value for name, value in params.items() if value is not None}
    if not given:
        return url
    # The URL's own query keeps its spelling, which a signed URL depends on.
    kept = [pair for pair in url.query.decode().split("&") if not given.keys() & httpx2.QueryParams(pair).keys()]
    return url.copy_with(query="&".join(filter(None, [*kept, str(httpx2.QueryParams(given))])).encode())


def _set_header(headers: httpx2.Headers, name: str, value: str) -> None:
    if not HEADER_NAME.fullmatch(name):
        raise NetworkError(f"{name!r} is not a valid header name")
    if _CONTROL_CHARACTER.search(value := value.strip()):
        raise NetworkError(f"the value of the header {name} holds a line break or another control character")
    headers.encoding = "utf-8"
    headers[name] = value


def _redirect(request: httpx2.Request, reply: Reply) -> httpx2.Request:
    source = request.url
    try:
        target = parse_url(reply.headers["location"], source)
    except NetworkError as error:
        raise NetworkError(f"{server_of(source)} redirected to what is {error}") from None
    # A write that merely moved is sent again. Turning it into a GET would report success for nothing.
    moved = reply.status in (301, 307, 308) or (
        reply.status == 302 and (request.method != "POST" or _is_upgrade(source, target))
    )
    method = request.method if moved or request.method == "HEAD" else "GET"
    content = request.content if moved else b""
    if content and (source.scheme, target.scheme) == ("https", "http"):
        raise NetworkError(f"{server_of(source)} redirected from HTTPS to HTTP, which would expose the request's body")
    same_server = source.origin == target.origin or _is_upgrade(source, target)
    headers = [
        (name, value)
        for name, value in request.headers.raw
        if (same_server or _HARMLESS_HEADERS.fullmatch(name.decode().lower()))
        and (moved or not name.lower().startswith(b"content-"))
    ]
    return httpx2.Request(method, target, headers=headers, content=content)


def _is_upgrade(source: httpx2.URL, target: httpx2.URL) -> bool:
    return source.scheme == "http" and source.copy_with(scheme="https") == target
