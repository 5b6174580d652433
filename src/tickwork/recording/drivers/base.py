"""What a kind of recorder provides, and the one way in which it is called."""

from tickwork.model.connection import Connection, Connections
from tickwork.model.values import Json
from tickwork.network.errors import NetworkError
from tickwork.network.http import Pools, Reply, afetch
from tickwork.recording.settings import Actual, RecorderSettings

# These say nothing about one channel, and every other would get the same.
_ABOUT_THE_RECORDER = (401, 403, 407, 429, 502, 503, 504)


class RefusedError(Exception):
    """The recorder works, but would not do this for this channel. NetworkError is for the recorder as a whole."""


class Driver:
    """Serves one batch. Starting and stopping are safe to repeat."""

    def __init__(
        self,
        settings: RecorderSettings,
        connection: Connection,
        connections: Connections,
        trusted: bool,
        seconds: float,
    ) -> None:
        self.settings = settings
        self.connection = connection
        self._connections = connections
        self._trusted = trusted
        self._seconds = seconds
        self._pools = Pools()
        self.cautions: set[str] = set()
        """What an operator should know about the recorder, although it works."""

    async def start(self, stream: str) -> Actual:
        raise NotImplementedError

    async def stop(self, stream: str) -> None:
        raise NotImplementedError

    async def check(self, stream: str) -> Actual | None:
        """The state of a channel that should be on, or None if the recorder has forgotten it."""
        return await self.start(stream)

    async def close(self) -> None:
        await self._pools.close()

    async def call(self, method: str, path: str, *, json: Json = None, form: dict[str, Json] | None = None) -> Reply:
        connection = self.connection
        reply = await afetch(
            method,
            (connection.url or "").rstrip("/") + path,
            pools=self._pools,
            trusted=self._trusted,
            connection=connection if connection.secret or connection.username or connection.extra else None,
            connections=self._connections,
            json=json,
            data=form,
            timeout=self._seconds,
        )
        return reply.raise_for_status() if reply.status in _ABOUT_THE_RECORDER else reply


def accepted(reply: Reply) -> Reply:
    try:
        return reply.raise_for_status()
    except NetworkError as error:
        raise RefusedError(str(error)) from None


def json_object(reply: Reply) -> dict[str, Json]:
    if not isinstance(answer := accepted(reply).json(), dict):
        raise reply.unexpected("a JSON object")
    return answer
