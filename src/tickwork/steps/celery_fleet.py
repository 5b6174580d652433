"""A Celery fleet's broker and result backend, as a connection names them. Only JSON crosses either."""

import json
import ssl
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlsplit

from tickwork.model.connection import Connection
from tickwork.model.errors import StepError
from tickwork.model.extras import missing_extra
from tickwork.model.values import Json
from tickwork.steps.base import Host

T = TypeVar("T")

TIMEOUT_SECONDS = 5
# As long as Celery keeps a result by default.
NOTE_SECONDS = 86_400
BACKEND_CONNECTIONS = 16

_RESULT_KEY = "celery-task-meta-{}"
_NOTE_KEY = "tickwork-sent-{}"


class FleetError(StepError):
    """The broker or the result backend cannot be used just now."""


class Note(NamedTuple):
    """What Tickwork did with a task. Celery itself cannot tell a queued task from one that was never sent."""

    task_id: str
    revoked: bool = False
    ended: bool = False


class Report(NamedTuple):
    """What the fleet says of a task."""

    state: str
    result: Json
    traceback: str

    @property
    def succeeded(self) -> bool:
        return self.state == "SUCCESS"

    @property
    def revoked(self) -> bool:
        return self.state == "REVOKED"

    @property
    def failure(self) -> str | None:
        if self.state != "FAILURE" and not self.revoked:
            return None
        error = self.result if isinstance(self.result, dict) else {}
        words = error.get("exc_message", self.result)
        text = ", ".join(map(str, words)) if isinstance(words, list) else str(words)
        return f"was revoked: {text}" if self.revoked else f"failed: {error.get('exc_type', 'error')}: {text}"


class Results:
    """Read as plain JSON. Celery's own client would rebuild whatever exception class a result names."""

    def __init__(self, url: str) -> None:
        from redis.asyncio import BlockingConnectionPool, Redis

        timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
        pool = BlockingConnectionPool.from_url(url, max_connections=BACKEND_CONNECTIONS, protocol=2, **timeouts)
        self._redis = Redis.from_pool(pool)

    async def read(self, task_id: str) -> Report | None:
        if (stored := await _ask(self._redis.get(_RESULT_KEY.format(task_id)))) is None:
            return None
        try:
            meta = json.loads(stored, object_hook=_plain)
            return Report(meta["status"], meta["result"], meta.get("traceback") or "")
        except (ValueError, KeyError, TypeError):
            raise StepError('the task\'s result is not JSON: set result_serializer = "json" in the fleet') from None

    async def forget(self, task_id: str) -> None:
        await _ask(self._redis.delete(_RESULT_KEY.format(task_id)))

    async def read_note(self, name: str) -> Note | None:
        stored = await _ask(self._redis.get(_NOTE_KEY.format(name)))
        return None if stored is None else Note(*json.loads(stored))

    async def write_note(self, name: str, note: Note) -> None:
        await _ask(self._redis.set(_NOTE_KEY.format(name), json.dumps(note), ex=NOTE_SECONDS))

    async def close(self) -> None:
        await self._redis.aclose()


def _plain(value: dict[str, Json]) -> Json:
    """Celery wraps dates, decimals and the like."""
    return value["__value__"] if value.keys() == {"__type__", "__value__"} else value


async def _ask(request: Awaitable[T]) -> T:
    from redis import RedisError

    try:
        return await request
    except (RedisError, OSError) as error:
        raise FleetError(f"the result backend cannot be used: {error}") from None


class Fleet:
    """Making one imports Celery, so do it in a thread."""

    def __init__(self, connection: Connection) -> None:
        self._url = _broker_url(connection)
        try:
            from celery import Celery

            self.results = Results(url) if (url := _backend_url(connection)) else None
        except ImportError:
            raise missing_extra("celery", "Celery") from None
        except ValueError:
            raise StepError(f'the backend of "{connection.name}" must look like redis://host:6379/0') from None
        # The URLs are given past Celery's settings, which CELERY_BROKER_URL and its kin would override.
        self._app = Celery("tickwork", set_as_current=False, fixups=[])
        self._app.backend_cls = "disabled"
        self._app.conf.update(task_serializer="json", accept_content=["json"], task_publish_retry=False)
        self._app.connection_for_write = self._app.connection_for_read = self._new_connection

    async def send(self, task: str, task_id: str, args: Json, kwargs: Json, options: dict[str, Json]) -> None:
        await _in_thread(partial(self._send, task, task_id, args, kwargs, options))

    async def revoke(self, task_id: str) -> None:
        await _in_thread(partial(self._revoke, task_id))

    def _send(self, task: str, task_id: str, args: Json, kwargs: Json, options: dict[str, Json]) -> None:
        with self._connected() as broker:
            if self._url.startswith("amqp") and "exchange" not in options:
                # RabbitMQ drops what is sent to no queue, and refuses a declaration that differs from the workers'.
                broker.default_channel.queue_declare(options["queue"], passive=True)
            self._app.send_task(task, args, kwargs, task_id=task_id, connection=broker, declare=[], **options)

    def _revoke(self, task_id: str) -> None:
        with self._connected() as broker:
            self._app.control.revoke(task_id, terminate=True, connection=broker)

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        try:
            with self._new_connection() as broker:
                yield broker.ensure_connection(max_retries=0)
        except Exception as error:
            # Each transport has errors of its own.
            raise FleetError(f"the broker cannot be used: {error}") from None

    def _new_connection(self, *_: object, **__: object) -> Any:
        from kombu.connection import Connection as Broker

        url = urlsplit(self._url)
        # Left alone, Celery would accept any certificate.
        verified = {
            "rediss": {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True},
            "amqps": {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": url.hostname},
        }
        waits = ("socket_timeout", "socket_connect_timeout", "read_timeout", "write_timeout")
        options = {**dict.fromkeys(waits, TIMEOUT_SECONDS), "confirm_publish": True, "max_retries": 0}
        tls = verified.get(url.scheme, False)
        return Broker(  # type: ignore[no-untyped-call]
            self._url, ssl=tls, connect_timeout=TIMEOUT_SECONDS, transport_options=options
        )


def _broker_url(connection: Connection) -> str:
    if urlsplit(connection.url or "").scheme not in ("redis", "rediss", "amqp", "amqps"):
        raise StepError(f'the url of "{connection.name}" must be a broker\'s: redis://, rediss://, amqp:// or amqps://')
    return _signed_in(str(connection.url), connection)


def _backend_url(connection: Connection) -> str | None:
    if (url := connection.extra.get("backend")) is None:
        return None
    if urlsplit(url).scheme not in ("redis", "rediss"):
        raise ValueError
    # The secret goes to the connection's own server alone.
    return _signed_in(url, connection) if urlsplit(url)[:2] == urlsplit(str(connection.url))[:2] else url


def _signed_in(url: str, connection: Connection) -> str:
    if not (connection.username or connection.secret):
        return url
    user, password = (quote(each or "", safe="") for each in (connection.username, connection.secret))
    return url.replace("://", f"://{user}:{password}@", 1)


async def _in_thread(call: "partial[T]") -> T:
    from tickwork.network.transport import in_thread

    return await in_thread("celery", call)


class Fleets:
    """A worker's fleets, one for each set of values that a connection has had."""

    def __init__(self, host: Host) -> None:
        self._known: dict[tuple[str | None, ...], Fleet] = {}

    async def open(self, connection: Connection) -> Fleet:
        key = (connection.url, connection.username, connection.secret, connection.extra.get("backend"))
        if key not in self._known:
            self._known.setdefault(key, await _in_thread(partial(Fleet, connection)))
        return self._known[key]

    async def close(self) -> None:
        for fleet in self._known.values():
            if fleet.results is not None:
                await fleet.results.close()
