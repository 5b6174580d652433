"""Any other recorder: one request starts a channel and another stops it. A 2xx reply means that it was done."""

from functools import partial
from urllib.parse import quote

from tickwork.model.templates import TemplateError, render, render_value
from tickwork.recording.drivers.base import Driver, RefusedError, accepted
from tickwork.recording.settings import Actual, Call


class Templated(Driver):
    async def start(self, stream: str) -> Actual:
        await self._send(self.settings.start, stream)
        return "recording"

    async def stop(self, stream: str) -> None:
        await self._send(self.settings.stop, stream)

    async def _send(self, call: Call | None, stream: str) -> None:
        assert call is not None
        scope = {"stream": stream}
        try:
            path, body = render(call.path, scope, escape=partial(quote, safe="")), render_value(call.json_body, scope)
        except TemplateError as error:
            raise RefusedError(str(error)) from None
        accepted(await self.call(call.method, path, json=body))
