"""A node's life: it joins, takes turns beside its services, drains and leaves."""

import gc
import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, repeat

from tickwork.engine.executor import Executor
from tickwork.engine.liveness import Liveness
from tickwork.engine.options import NodeOptions
from tickwork.engine.programs import Programs
from tickwork.engine.services import ServiceThreads
from tickwork.engine.turns import MAX_SLEEP_SECONDS, Turns
from tickwork.engine.worker import Worker
from tickwork.model.errors import StoreUnavailableError
from tickwork.store.database import Database

RETRY_SECONDS = 0.25
YOUNG_OBJECTS = 20_000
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
        programs = Programs()
        self._executor = Executor(self.database, self.options, self._woken.set)
        try:
            self._executor.open()
            self._liveness = Liveness(self.database.clock, self.options, programs, self._doubt_claims)
            self.database.transact(self._liveness.join)
        except BaseException:
            self._executor.close()
            raise
        self._worker = Worker(self._executor, self._liveness, programs, self.options)
        self._turns = Turns(self.database, self.options, self._liveness, self._worker)

    def start(self) -> None:
        self.open()
        _collect_less_often()
        # Not for a node that is stepped by hand, whose heartbeats do not follow real time.
        self._liveness.on_renewal = self._executor.lease_guardian.renew
        self._stop_listening = self.database.backend.listen(self._hear_hint)
        self._turns.hears_hints = True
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
        # Counted here, because a node that is already draining on request has had no signal yet.
        answers = chain([self.drain], repeat(self.abort))

        def stop(_number: int, _frame: object) -> None:
            next(answers)()

        # The process is the node's own. What it has loaded stays for good, and scanning that would make runs late.
        gc.freeze()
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
        return self._turns.take()

    def _hear_hint(self) -> None:
        self._turns.hinted = True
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

    def _doubt_claims(self) -> None:
        self._worker.in_doubt = True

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


def _collect_less_often() -> None:
    # A batch keeps thousands of objects alive for a moment. By default they would be scanned over and over.
    young, *older = gc.get_threshold()
    if 0 < young < YOUNG_OBJECTS:
        gc.set_threshold(YOUNG_OBJECTS, *older)
