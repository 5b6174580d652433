"""One batch's calls to one recorder, and the record of what came of them."""

import asyncio
from collections.abc import Iterator
from typing import NamedTuple

from tickwork.engine.masking import Masker
from tickwork.model.connection import Connections
from tickwork.model.durations import format_duration
from tickwork.model.errors import TickworkError
from tickwork.model.values import storable
from tickwork.network.errors import AddressRefusedError
from tickwork.recording.drivers.base import Driver, RefusedError
from tickwork.recording.drivers.mediamtx import MediaMtx
from tickwork.recording.drivers.templated import Templated
from tickwork.recording.drivers.zlmediakit import ZlMediaKit
from tickwork.recording.recorders import settings_of
from tickwork.recording.settings import Actual
from tickwork.store.database import Database
from tickwork.store.recording import StoredChannel, StoredRecorder, doubt_channels, lock_recording, recorders_of
from tickwork.store.recording_switches import Report, release_channels, set_health
from tickwork.store.task_table import LogLine, append_lines
from tickwork.store.transaction import Transaction

BATCHES_AT_ONCE = 3
CALLS_AT_ONCE = 3
CHECK_AFTER_MS = 10_000
RETRY_AFTER_MS = 5000
MAX_BACK_OFF_MS = 10_000

_DRIVERS: dict[str, type[Driver]] = {"mediamtx": MediaMtx, "zlmediakit": ZlMediaKit, "http": Templated}


class Job(NamedTuple):
    workspace_id: int
    workflow_id: int
    recorder: StoredRecorder
    channels: list[StoredChannel]
    seconds: float


class Traffic:
    """What one node's batches share about one recorder."""

    def __init__(self) -> None:
        self.turn = asyncio.Semaphore(BATCHES_AT_ONCE)
        self.answers = 0
        self.cautions: set[str] = set()
        """Those that have been logged."""


class Switching:
    def __init__(self, database: Database, connections: Connections, job: Job, traffic: Traffic) -> None:
        self.job = job
        self._traffic = traffic
        self._database = database
        self._connections = connections
        self._masker = Masker()
        self._done: dict[StoredChannel, Actual] = {}
        self._refused: dict[StoredChannel, str] = {}
        self._unanswered: set[StoredChannel] = set()
        self._problem: str | None = None
        self._has_forgotten = False
        self._cautions: set[str] = set()

    @property
    def summary(self) -> dict[str, int | str]:
        left = len(self.job.channels) - len(self._done) - len(self._refused)
        facts: dict[str, int | str] = {"done": len(self._done), "refused": len(self._refused), "pending": left}
        return {key: value for key, value in (facts | {"problem": self._problem or ""}).items() if value}

    async def run(self) -> None:
        answers_before = self._traffic.answers
        try:
            async with asyncio.timeout(self.job.seconds), self._traffic.turn:
                await self._call_all()
        except TimeoutError:
            # One that has answered any batch is merely slow, and what it did not get to is left for the next cycle.
            if self._unanswered and self._traffic.answers == answers_before:
                self._problem = self._problem or f"no answer within {format_duration(self.job.seconds)}"
        except TickworkError as error:
            self._blame_recorder(error)
        finally:
            await asyncio.to_thread(self._database.transact, self._record)

    async def _call_all(self) -> None:
        recorder = self.job.recorder
        connection = await asyncio.to_thread(self._connections.get, recorder.name)
        self._masker.learn(connection)
        settings, trusted = settings_of(recorder), connection.url == recorder.trusted_url
        # The batch's own deadline comes first.
        driver = _DRIVERS[settings.kind](settings, connection, self._connections, trusted, self.job.seconds + 1)
        # What failed last time goes last, so that a call that hangs cannot starve the others.
        waiting = iter(sorted(self.job.channels, key=lambda each: each.error is not None))
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(CALLS_AT_ONCE, len(self.job.channels))):
                    group.create_task(self._take_turns(driver, waiting))
        finally:
            self._cautions = driver.cautions - self._traffic.cautions
            self._traffic.cautions |= self._cautions
            await driver.close()

    async def _take_turns(self, driver: Driver, waiting: Iterator[StoredChannel]) -> None:
        while self._problem is None and (channel := next(waiting, None)):
            self._unanswered.add(channel)
            try:
                self._done[channel] = await self._call(driver, channel)
            except RefusedError as error:
                self._refused[channel] = self._safe(error)
            except TickworkError as error:
                self._blame_recorder(error)
                return
            self._unanswered.remove(channel)
            self._traffic.answers += 1

    async def _call(self, driver: Driver, channel: StoredChannel) -> Actual:
        if not channel.asked_on:
            await driver.stop(channel.stream)
            return "stopped"
        if channel.confirmed:
            if actual := await driver.check(channel.stream):
                return actual
            self._has_forgotten |= channel.actual == "recording"
        return await driver.start(channel.stream)

    def _blame_recorder(self, error: TickworkError) -> None:
        self._problem = self._safe(error)
        if isinstance(error, AddressRefusedError) and self.job.recorder.trusted_url:
            self._problem = "its connection has a new, private URL; an administrator must save the recorder again"

    def _safe(self, error: Exception) -> str:
        return storable(self._masker.mask(str(error)))

    def _record(self, tx: Transaction) -> None:
        job = self.job
        lock_recording(tx, job.workspace_id)
        recorder = next((each for each in recorders_of(tx, job.workspace_id) if each.id == job.recorder.id), None)
        if recorder is None:
            return
        lines = self._record_health(tx, recorder)
        lines += [storable(f"{recorder.name}: {caution}") for caution in sorted(self._cautions)]
        reports = [
            Report(channel.id, actual, None, tx.now + CHECK_AFTER_MS if channel.asked_on else None)
            for channel, actual in self._done.items()
        ]
        reports += [Report(each.id, "unknown", why, tx.now + RETRY_AFTER_MS) for each, why in self._refused.items()]
        reports += [Report(each.id, "unknown", self._problem or "no answer", tx.now) for each in self._unanswered]
        release_channels(tx, job.channels, reports)
        # An error is news once. For as long as it lasts, it is shown on the channel.
        lines += [
            f"{recorder.name}: could not {'start' if channel.asked_on else 'stop'} {channel.stream}: {why}"
            for channel, why in self._refused.items()
            if why != channel.error
        ]
        append_lines(tx, [LogLine(job.workflow_id, line) for line in lines])

    def _record_health(self, tx: Transaction, recorder: StoredRecorder) -> list[str]:
        if self._problem or self._has_forgotten:
            doubt_channels(tx, recorder.id)
        if self._problem:
            # Batches that fail together count as one failure.
            if (recorder.retry_at or 0) <= tx.now:
                wait = min(1000 << min(recorder.failures, 10), MAX_BACK_OFF_MS)
                set_health(tx, recorder.id, self._problem, recorder.failures + 1, tx.now + wait)
                return [f"{recorder.name}: {self._problem}"] if self._problem != recorder.problem else []
        elif recorder.problem and (self._done or self._refused):
            set_health(tx, recorder.id, None, 0, None)
            return [f"{recorder.name}: answers again"]
        elif self._has_forgotten:
            return [f"{recorder.name}: had stopped recording by itself; starting its channels again"]
        return []
