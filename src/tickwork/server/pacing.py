"""Keeps API load from making schedules late.

Python threads share one interpreter lock, and SQLite has one writer. The node waits behind every request that is
being worked on, each time that it wants either, so requests share one seat: as many are answered as without it,
and the node has only one in its way.
"""

import asyncio
from weakref import WeakValueDictionary

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# A request that takes longer is most likely waiting for something outside, and must not hold up the others.
SEAT_SECONDS = 0.05
# Of one token or browser, the rest wait their turn: it can neither fill the line nor hold every thread.
UNANSWERED_PER_CALLER = 8


class Paced:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._lock = asyncio.Lock()
        self._shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        seat, share, is_answered = _Seat(self._lock), self._share_of(scope), False

        def step_aside() -> None:
            nonlocal is_answered
            seat.leave()
            if not is_answered:
                is_answered = True
                share.release()

        async def receive_seated() -> Message:
            # Should the body not be there yet, the seat is given up: a slow client delays only itself.
            waiting = asyncio.get_running_loop().call_soon(seat.leave)
            message = await receive()
            waiting.cancel()
            if message["type"] == "http.request" and not message.get("more_body"):
                await seat.take()
            return message

        async def send_unseated(message: Message) -> None:
            step_aside()
            await send(message)

        await share.acquire()
        try:
            await seat.take()
            await self._app(scope, receive_seated, send_unseated)
        finally:
            step_aside()

    def _share_of(self, scope: Scope) -> asyncio.Semaphore:
        headers, share = Headers(scope=scope), asyncio.Semaphore(UNANSWERED_PER_CALLER)
        credential = headers.get("authorization") or headers.get("cookie")
        # Not by address: behind a proxy, one client's slow uploads would then stop everyone's sign-in.
        return self._shares.setdefault(credential, share) if credential else share


class _Seat:
    def __init__(self, lock: asyncio.Lock) -> None:
        self._lock = lock
        self._expiry: asyncio.TimerHandle | None = None

    async def take(self) -> None:
        if self._expiry is None:
            await self._lock.acquire()
            self._expiry = asyncio.get_running_loop().call_later(SEAT_SECONDS, self.leave)

    def leave(self) -> None:
        if self._expiry is not None:
            self._expiry.cancel()
            self._expiry = None
            self._lock.release()
