"""A node: turn after turn, it records finished attempts, fires due schedules and claims runs for its free slots."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tickwork.engine.executor import Executor
from tickwork.engine.liveness import Liveness
from tickwork.engine.options import NodeOptions
from tickwork.engine.programs import Programs
from tickwork.engine.scheduler import fire_schedules
from tickwork.engine.services import ServiceThreads
from tickwork.engine.worker import Worker
from tickwork.model.errors import StoreUnavailableError
from tickwork.store.claims import Agenda, read_agenda
from tickwork.store.database import Database
from tickwork.store.queue import release_delayed
from tickwork.store.transaction import Transaction

Part = Callable[[Transaction], object]
# The net under hints, which may be lost.
MAX_SLEEP_SECONDS = 1.0
AGENDA_SECONDS = 0.05
RETRY_SECONDS = 0.25
SIGNAL_CHECK_SECONDS = 0.5
SHUT_DOWN = "its worker was shut down before the attempt had finished"

log = logging.getLogger("tickwork")


class Node:
    """Either `start` it, or `open` it and call `step` by hand."""

    def __init__(self, database: Database, options: NodeOptions) -> None:
        self.database = database
        self.options = options
        self._woken = threading.Event()
        self._finished = threading.Event()
        self._drain_asked = self._abort_asked = False
        self._trouble: str | None = None
        self._agenda: Agenda | None = None
        self._looked_at = 0.0
        self._listening = self._hinted = False
        self._stop_listening: Callable[[], None] = lambda: None
        self._services = ServiceThreads(options.services)

    @property
    def id(self) -> int:
        return self._liveness.node.id

    @property
    def running_attempts(self) -> int:
        return len(self._worker.held)

    @property
    def trouble(self) -> str | None:
        """Why a started node is not taking its turns, or None while it is."""
        if self._finished.is_set():
            return "the node has stopped"
        if self._trouble is None and not self._liveness.is_in_touch:
            return "the node has not completed a turn for a while"
        return self._trouble

    def open(self) -> None:
        self._clock = self.database.clock
        programs = Programs()
        self._executor = Executor(self.database, self.options, self._woken.set)
        try:
            self._executor.open()
            self._liveness = Liveness(self._clock, self.options, programs, self._doubt_claims)
            self.database.transact(self._liveness.join)
        except BaseException:
            self._executor.close()
            raise
        self._worker = Worker(self._executor, self._liveness, programs, self.options)

    def start(self) -> None:
        self.open()
        # Not for a node that is stepped by hand, whose heartbeats do not follow real time.
        self._liveness.on_renewal = self._executor.lease_guardian.renew
        self._stop_listening = self.database.backend.listen(self._hear_hint)
        self._listening = True
        self._services.start()
        threading.Thread(target=self._run, name="tickwork-node", daemon=True).start()

    def drain(self) -> None:
        """Stop firing and claiming, and finish once the running attempts have."""
        self._drain_asked = True
        self._woken.set()

    def abort(self) -> None:
        """Drain, and stop the running attempts."""
        self._abort_asked = True
        self.drain()

    @contextmanager
    def stopped_by_signals(self) -> Iterator[None]:
        """In the main thread: SIGTERM or Ctrl-C drains the node, and a second one aborts it."""

        def stop(_number: int, _frame: object) -> None:
            if self._drain_asked:
                self.abort()
            else:
                self.drain()

        before = {number: signal.signal(number, stop) for number in (signal.SIGTERM, signal.SIGINT)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def wait(self, timeout: float | None = None) -> bool:
        """Until a started node has finished. False if the timeout came first."""
        if timeout is not None:
            return self._finished.wait(timeout)
        # A signal that lands on another thread is handled only when this one next wakes.
        while not self._finished.wait(SIGNAL_CHECK_SECONDS):
            pass
        return True

    def step(self) -> float:
        """One turn. Returns the seconds until the next is needed, if nothing wakes the node before."""
        worker = self._worker
        if self._liveness.told_to_drain:
            self._drain_asked = True
        if self._drain_asked and not self._liveness.draining:
            log.info("draining: waiting for %d running; a second signal stops them", len(worker.held))
            self._liveness.start_draining()
        if self._abort_asked:
            worker.stop_all(SHUT_DOWN)
        agenda, now = self._look(), self._clock.now()
        parts = self._parts(agenda, now)
        claimed = worker.claimed
        if parts:
            try:
                # A turn that was cut off for being slow gets more time when it is tried again.
                self.database.turn(parts, brief=not worker.in_doubt)
            except StoreUnavailableError:
                self._doubt_claims()
                raise
            except Exception:
                log.debug("a turn failed, and is taken again row by row", exc_info=True)
                self._turn_carefully(agenda, now)
        # With every slot taken and runs still ready, only a hint can change what there is to do.
        backlog = agenda.has_ready and worker.free_slots == 0 and {*parts} <= {worker.recorder.record, worker.claim}
        self._agenda = agenda if backlog and self._listening else None
        idle = not parts or (parts == [worker.claim] and worker.claimed == claimed)
        return self._seconds_until_needed(agenda) if idle or self._agenda else 0.0

    def _look(self) -> Agenda:
        agenda, self._agenda = self._agenda, None
        if agenda is not None and not self._hinted and time.monotonic() < self._looked_at + AGENDA_SECONDS:
            return agenda
        self._hinted, self._looked_at = False, time.monotonic()
        with self.database.read() as tx:
            agenda = read_agenda(tx, self.id)
            if agenda.has_stops:
                self._worker.obey_stop_requests(tx)
            self._worker.warm_ahead(tx, agenda.next_wake_at)
        return agenda

    def _hear_hint(self) -> None:
        self._hinted = True
        self._woken.set()

    def settle(self, attempts: bool = True) -> None:
        """Step until there is nothing to do at the present time; with `attempts`, until those have ended too."""
        while True:
            self._woken.clear()
            if self.step() > 0:
                if not (attempts and self._worker.held):
                    return
                self._woken.wait(MAX_SLEEP_SECONDS)

    def close(self) -> None:
        self._stop_listening()
        self._services.stop()
        self._liveness.has_left = True
        try:
            # With runs still recorded here, the row stays for another node to declare them lost.
            if not (self._worker.held or self._worker.in_doubt):
                self.database.transact(self._liveness.leave)
        except StoreUnavailableError as error:
            log.warning("%s", error)
        finally:
            self._executor.close()

    def _parts(self, agenda: Agenda, now: int) -> list[Part]:
        worker, liveness = self._worker, self._liveness
        parts: list[Part] = []
        if liveness.seconds_to_beat <= 0:
            parts.append(liveness.beat)
        if worker.in_doubt:
            parts.append(worker.reconcile)
        if worker.recorder.gather():
            parts.append(worker.recorder.record)
        if liveness.draining:
            return parts
        if self.options.fires_schedules and agenda.next_wake_at is not None and agenda.next_wake_at <= now:
            parts.append(self._fire)
        if agenda.next_ready_at is not None and agenda.next_ready_at <= now:
            parts.append(release_delayed)
        if worker.free_slots > 0 and (agenda.has_ready or self._fire in parts or release_delayed in parts):
            parts.append(worker.claim)
        return parts

    def _fire(self, tx: Transaction) -> None:
        fire_schedules(tx, self._liveness.awake_since(tx.now), self.options.watchers)

    def _turn_carefully(self, agenda: Agenda, now: int) -> None:
        # Each part by itself, so that even one that fails as a whole leaves the others their turn.
        failure = None
        for part in self._parts(agenda, now):
            try:
                self.database.transact(part, careful=True)
            except Exception as error:
                self._doubt_claims()
                failure = error
        if failure is not None:
            raise failure

    def _doubt_claims(self) -> None:
        self._worker.in_doubt = True

    def _seconds_until_needed(self, agenda: Agenda) -> float:
        times = [agenda.next_ready_at, agenda.next_wake_at if self.options.fires_schedules else None]
        now = self._clock.now()
        waits = [] if self._liveness.draining else [(each - now) / 1000 for each in times if each is not None]
        return max(min([MAX_SLEEP_SECONDS, self._liveness.seconds_to_beat, *waits]), 0.0)

    def _run(self) -> None:
        try:
            self._take_turns()
            self.close()
        finally:
            self._finished.set()

    def _take_turns(self) -> None:
        worker = self._worker
        while not (self._drain_asked and not worker.held):
            self._woken.clear()
            try:
                pause = self.step()
            except Exception as error:
                if str(error) != self._trouble:
                    log.error("%s; trying again", error, exc_info=not isinstance(error, StoreUnavailableError))
                self._trouble, pause = str(error), RETRY_SECONDS
                worker.recorder.gather()
                if self._abort_asked and len(worker.recorder.ended) == len(worker.held):
                    return
            else:
                if self._trouble is not None:
                    log.info("the node is working again")
                self._trouble = None
            if pause > 0:
                self._woken.wait(pause)
