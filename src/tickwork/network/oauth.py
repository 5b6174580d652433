"""OAuth access tokens, from a connection's `token_url`, `client_id`, `client_secret`, `refresh_token` and `scope`.

Without a refresh token the client-credentials grant is used. Tokens are kept in this process until just before they
expire. Every call blocks.
"""

import hashlib
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import httpx2

from tickwork.model.connection import Connection, Connections
from tickwork.network.binding import parse_url
from tickwork.network.errors import NetworkError, SignInError
from tickwork.network.reply import Reply
from tickwork.network.transport import Pools, deadline, run_blocking

_TIMEOUT_SECONDS = 30
_MAX_REPLY_BYTES = 1024 * 1024
_GRANT_FIELDS = ("token_url", "client_id", "client_secret", "refresh_token", "scope")


@dataclass(frozen=True, slots=True)
class Grant:
    access_token: str = field(repr=False)
    refresh_token: str | None = field(repr=False)
    good_until: float
    """Seconds since the epoch."""


_grants: dict[bytes, Grant] = {}
_locks: dict[tuple[str, str, str], threading.Lock] = {}


def uses_oauth(connection: Connection) -> bool:
    return bool(connection.extra.get("token_url"))


def access_token(
    connection: Connection, connections: Connections | None, *, trusted: bool, refresh: bool = False
) -> str:
    """A token that has not expired. `refresh` replaces the one in hand, which a server has rejected."""
    if not uses_oauth(connection):
        raise NetworkError(f'connection "{connection.name}" has no token_url, which OAuth needs')
    rejected = _grants.get(_fingerprint(connection)) if refresh else None
    if not refresh and (grant := _cached(connection)):
        return grant.access_token
    # One renewal at a time: a server that rotates refresh tokens revokes them all when one is used twice.
    account = (connection.name, connection.extra["token_url"], connection.extra.get("client_id", ""))
    with _locks.setdefault(account, threading.Lock()):
        grant = _cached(connection)
        if grant is None or grant is rejected:
            grant = _renew(connection, connections, trusted)
        return grant.access_token


def request_grant(token_url: str, form: Mapping[str, str], *, trusted: bool) -> Grant:
    """Post a grant to a token endpoint. A redirect is not followed, since the form holds the secrets."""
    url = parse_url(token_url)
    request = httpx2.Request("POST", url, data=form, headers={"Accept": "application/json", "User-Agent": "Tickwork"})

    async def send(pools: Pools) -> Reply:
        async with deadline(_TIMEOUT_SECONDS, url):
            return await pools.send(request, trusted=trusted, max_bytes=_MAX_REPLY_BYTES)

    secrets = tuple(form[name] for name in ("client_secret", "refresh_token", "code") if form.get(name))
    reply = replace(run_blocking(send), secrets=secrets)
    if b'"invalid_grant"' in reply.content:
        raise SignInError("the sign-in has expired or was revoked (invalid_grant): sign in again")
    reply.raise_for_status()
    try:
        answer = reply.json()
        token, lifetime = answer["access_token"], float(answer.get("expires_in") or 3600)
    except (NetworkError, LookupError, TypeError, ValueError):
        token = None
    if not token or not isinstance(token, str):
        # The body is not quoted: it may hold other tokens.
        raise NetworkError(f"the reply of {url.host} holds no access token")
    return Grant(token, answer.get("refresh_token") or None, time.time() + lifetime - min(60, lifetime / 2))


def _renew(given: Connection, connections: Connections | None, trusted: bool) -> Grant:
    current = _latest(given, connections)
    try:
        grant = request_grant(current.extra["token_url"], _form(current), trusted=trusted)
    except NetworkError as error:
        if isinstance(error, SignInError) and _latest(given, connections).extra != current.extra:
            return _renew(given, connections, trusted)  # another node rotated the token meanwhile
        message = f'connection "{given.name}": {error}'
        raise type(error)(message, status=error.status, retry_after=error.retry_after) from None
    if connections and grant.refresh_token and grant.refresh_token != current.extra.get("refresh_token"):
        # The token must not land in a connection that has since been pointed at somebody else's server.
        if _same_servers(connections.get(given.name), given):
            connections.update_extra(given.name, {"refresh_token": grant.refresh_token})
        current = replace(current, extra={**current.extra, "refresh_token": grant.refresh_token})
    for fingerprint, kept in list(_grants.items()):
        if kept.good_until <= time.time():
            _grants.pop(fingerprint, None)
    _grants[_fingerprint(given)] = _grants[_fingerprint(current)] = grant
    return grant


def _latest(given: Connection, connections: Connections | None) -> Connection:
    """The connection as it is stored now, unless it has since been pointed at another server."""
    stored = connections.get(given.name) if connections else given
    return stored if _same_servers(stored, given) else given


def _same_servers(one: Connection, other: Connection) -> bool:
    return (one.url, one.extra.get("token_url")) == (other.url, other.extra.get("token_url"))


def _form(connection: Connection) -> dict[str, str]:
    form = {name: connection.extra[name] for name in _GRANT_FIELDS[1:] if connection.extra.get(name)}
    return {"grant_type": "refresh_token" if "refresh_token" in form else "client_credentials", **form}


def _cached(connection: Connection) -> Grant | None:
    grant = _grants.get(_fingerprint(connection))
    return grant if grant and grant.good_until > time.time() else None


def _fingerprint(connection: Connection) -> bytes:
    """By the secrets and not the name, which another workspace may use too."""
    return hashlib.sha256(repr([connection.extra.get(name) for name in _GRANT_FIELDS]).encode()).digest()
