"""The event loop on which a worker's attempts run.

It never waits for the database, so timeouts and output go on through an outage. What it has to say piles up in
`ended`, `step_records` and `with_output`, for the worker's thread to take.
"""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar, cast

import uvloop

from tickwork.engine.attempt import Attempt
from tickwork.engine.options import NodeOptions
from tickwork.model.runs import RunState, StepRecord
from tickwork.steps.base import Host, R, Resource
from tickwork.steps.handlers import Handlers
from tickwork.steps.processes.guardian import LeaseGuardian
from tickwork.store.database import Database

T = TypeVar("T")
OUTPUT_DELAY_SECONDS = 0.1
GATHER_SECONDS = 0.002

log = logging.getLogger("tickwork")


class Executor:
    """A Host."""

    lease_guardian: LeaseGuardian

    def __init__(self, database: Database, options: NodeOptions, wake: Callable[[], None]) -> None:
        self.database = database
        self.clock = database.clock
        self.slots = options.slots
        self.settings = options.settings
        self.allow_user = options.allow_user
        self.connections_of = options.connections_of
        self.loop: asyncio.AbstractEventLoop = options.loop or uvloop.new_event_loop()
        self.ended: deque[Attempt] = deque()
        self.step_records: deque[tuple[StepRecord, asyncio.Future[None] | None]] = deque()
        self.with_output: deque[Attempt] = deque()
        self._options = options
        self._wake = wake
        self._waking = False
        self._just_started: set[Attempt] = set()
        self._gathering: asyncio.TimerHandle | None = None
        self._running: set[Attempt] = set()
        self._resources: dict[object, Resource] = {}
        self._thread: threading.Thread | None = None
        self._warming: Future[None] | None = None

    # From the worker's thread.

    def open(self) -> None:
        if self._options.loop is None:
            self._thread = threading.Thread(target=self._run_loop, name="tickwork-executor", daemon=True)
            self._thread.start()
        self._call(self._open_resources())

    def start(self, attempts: Sequence[Attempt]) -> None:
        self.loop.call_soon_threadsafe(self._start, attempts)

    def stop(self, attempt: Attempt, state: RunState, reason: str) -> None:
        self.loop.call_soon_threadsafe(attempt.stop, state, reason)

    def warm(self, children: int) -> None:
        if self._warming is None or self._warming.done():
            self._warming = asyncio.run_coroutine_threadsafe(self._warm(children), self.loop)

    def acknowledge(self, futures: Sequence["asyncio.Future[None]"]) -> None:
        self.loop.call_soon_threadsafe(self._acknowledge, futures)

    def close(self) -> None:
        if self._warming is not None:
            self._warming.cancel()
        self._call(self._close_resources())
        if self._thread is not None:
            self.loop.call_soon_threadsafe(self.loop.stop)
            self._thread.join()

    def _call(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result()

    # On the loop.

    def resource(self, make: Callable[[Host], R]) -> R:
        if (resource := self._resources.get(make)) is None:
            resource = self._resources[make] = make(self)
        return cast(R, resource)

    def report_end(self, attempt: Attempt) -> None:
        self._running.remove(attempt)
        self.ended.append(attempt)
        self._just_started.discard(attempt)
        if not self._just_started:
            self._wake_soon()

    def report_step(self, record: StepRecord, acknowledged: bool = False) -> "asyncio.Future[None] | None":
        stored = self.loop.create_future() if acknowledged else None
        self.step_records.append((record, stored))
        self._wake_soon()
        return stored

    def report_output(self, attempt: Attempt) -> None:
        self.loop.call_later(OUTPUT_DELAY_SECONDS, self._offer_output, attempt)

    def guard_leases(self) -> None:
        for attempt in self._running:
            attempt.guard_lease()

    def _acknowledge(self, futures: Sequence["asyncio.Future[None]"]) -> None:
        for future in futures:
            if not future.done():
                future.set_result(None)

    def _offer_output(self, attempt: Attempt) -> None:
        if attempt in self._running:
            self.with_output.append(attempt)
            self._wake_soon()

    def _wake_soon(self) -> None:
        # After everything else that is ready on the loop, so that what ends together is recorded together.
        if not self._waking:
            self._waking = True
            self.loop.call_soon(self._wake_now)

    def _wake_now(self) -> None:
        self._waking = False
        self._wake()

    def _start(self, attempts: Sequence[Attempt]) -> None:
        self._running.update(attempts)
        for attempt in attempts:
            attempt.start()
        # Quick attempts that start together get a moment to end together, and so share one commit.
        self._just_started = set(attempts)
        if self._gathering is not None:
            self._gathering.cancel()
        self._gathering = self.loop.call_later(GATHER_SECONDS, self._stop_gathering)

    def _stop_gathering(self) -> None:
        self._just_started = set()
        if self.ended:
            self._wake_now()

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            asyncio.set_event_loop(runner.get_loop())
            while True:
                try:
                    return self.loop.run_forever()
                except (SystemExit, KeyboardInterrupt):
                    # Raised in a task that a user's function left behind. It must not end everyone's loop.
                    log.exception("a background task tried to exit the worker")

    async def _open_resources(self) -> None:
        self.lease_guardian = self.resource(LeaseGuardian)
        for handler_set in self._options.handler_sets:
            self.resource(Handlers).add(handler_set)
        if self._options.warm:
            await self._warm(self.slots)

    async def _warm(self, children: int) -> None:
        await self.resource(Handlers).warm(children)

    async def _close_resources(self) -> None:
        while self._resources:
            await self._resources.popitem()[1].close()
