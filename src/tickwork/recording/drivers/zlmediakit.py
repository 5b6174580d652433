"""ZLMediaKit, recording to MP4. A stream is `app/stream`, and its verdict is the reply's `code`, not the status."""

from tickwork.model.values import Json
from tickwork.network.errors import NetworkError
from tickwork.recording.drivers.base import Driver, RefusedError, json_object
from tickwork.recording.settings import Actual

DEFAULT_APP = "live"
_MP4 = 1
_OK, _BAD_SECRET, _NOT_LIVE = 0, -100, -500


class ZlMediaKit(Driver):
    async def start(self, stream: str) -> Actual:
        return "no_signal" if await self._ask("startRecord", stream) is None else "recording"

    async def stop(self, stream: str) -> None:
        await self._ask("stopRecord", stream)

    async def check(self, stream: str) -> Actual | None:
        if (answer := await self._ask("isRecording", stream)) is None:
            return "no_signal"
        return "recording" if answer.get("status") else None

    async def _ask(self, action: str, stream: str) -> dict[str, Json] | None:
        """None when the stream is not live."""
        app, name = stream.split("/", 1) if "/" in stream else (DEFAULT_APP, stream)
        # In the body, where the secret stays out of access logs.
        form = {"secret": self.connection.secret, "type": _MP4, "vhost": "__defaultVhost__", "app": app, "stream": name}
        reply = await self.call("POST", f"/index/api/{action}", form=form)
        answer = json_object(reply)
        if (code := answer.get("code")) in (_OK, _NOT_LIVE):
            return answer if code == _OK else None
        message = f"{action} was refused: {reply.excerpt}"
        raise NetworkError(message) if code == _BAD_SECRET else RefusedError(message)
