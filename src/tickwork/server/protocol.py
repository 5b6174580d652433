"""Bounds what a client can hold by never finishing its request. Uvicorn would wait, and gather headers, for ever."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024
MAX_HEAD_SECONDS = 30.0
MAX_BODY_SECONDS = 300.0


class BoundedProtocol(HttpToolsProtocol):
    _expiry: asyncio.TimerHandle | None = None
    _head_bytes = 0
    """Since the last piece of a body, so that trailers count too."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_in(MAX_HEAD_SECONDS)

    def connection_lost(self, exc: Exception | None) -> None:
        self._close_in(None)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        while data and not self.transport.is_closing():
            if self._expiry is None:
                self._close_in(MAX_HEAD_SECONDS)
            if not (room := MAX_HEAD_BYTES - self._head_bytes):
                self.send_400_response(f"The address and headers are over the limit of {MAX_HEAD_BYTES:,} bytes.")
                return
            piece, data = data[:room], data[room:]
            self._head_bytes += len(piece)
            super().data_received(piece)

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        self._close_in(MAX_BODY_SECONDS)
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        # The reply, which may be an event stream, takes as long as it takes.
        self._close_in(None)
        super().on_message_complete()

    def _close_in(self, seconds: float | None) -> None:
        if self._expiry is not None:
            self._expiry.cancel()
        self._expiry = None if seconds is None else self.loop.call_later(seconds, self.transport.abort)
