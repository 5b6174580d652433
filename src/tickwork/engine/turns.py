"""A turn: record finished attempts, fire due schedules and claim runs for the free slots, each as one batch."""

import logging
import time
from collections.abc import Callable

from tickwork.engine.liveness import Liveness
from tickwork.engine.options import NodeOptions
from tickwork.engine.scheduler import fire_schedules
from tickwork.engine.worker import Worker
from tickwork.model.errors import StoreUnavailableError
from tickwork.store.claims import Agenda, read_agenda
from tickwork.store.database import Database
from tickwork.store.queue import release_delayed
from tickwork.store.transaction import Transaction

Part = Callable[[Transaction], object]
# The net under hints, which may be lost.
MAX_SLEEP_SECONDS = 1.0
# How long an agenda is gone by while a backlog drains and no hint comes.
AGENDA_SECONDS = 0.05

log = logging.getLogger("tickwork")


class Turns:
    def __init__(self, database: Database, options: NodeOptions, liveness: Liveness, worker: Worker) -> None:
        self._database = database
        self._options = options
        self._liveness = liveness
        self._worker = worker
        self._kept_agenda: Agenda | None = None
        self._looked_at = 0.0
        self.hears_hints = False
        self.hinted = False

    def take(self) -> float:
        """Returns the seconds until the next turn is needed, if nothing wakes the node before."""
        worker = self._worker
        agenda, now = self._look(), self._database.clock.now()
        parts = self._parts(agenda, now)
        if parts:
            try:
                # A turn that was cut off for being slow gets more time when it is tried again.
                self._database.turn(parts, brief=not worker.in_doubt)
            except StoreUnavailableError:
                worker.in_doubt = True
                raise
            except Exception:
                log.debug("a turn failed, and is taken again row by row", exc_info=True)
                self._take_carefully(agenda, now)
        # With every slot taken and runs still ready, only a hint can change what there is to do.
        backlog = agenda.has_ready and worker.free_slots == 0 and {*parts} <= {worker.recorder.record, worker.claim}
        self._kept_agenda = agenda if backlog and self.hears_hints else None
        # A claim takes all that it can, and makes no new work.
        idle = parts in ([], [worker.claim])
        return self._seconds_until_needed(agenda) if idle or self._kept_agenda else 0.0

    def _look(self) -> Agenda:
        agenda, self._kept_agenda = self._kept_agenda, None
        if agenda is not None and not self.hinted and time.monotonic() < self._looked_at + AGENDA_SECONDS:
            return agenda
        self.hinted, self._looked_at = False, time.monotonic()
        with self._database.read() as tx:
            agenda = read_agenda(tx, self._liveness.node.id)
            if agenda.has_stops:
                self._worker.obey_stop_requests(tx)
            self._worker.warm_ahead(tx, agenda.next_wake_at)
        return agenda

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
        if self._options.fires_schedules and agenda.next_wake_at is not None and agenda.next_wake_at <= now:
            parts.append(self._fire)
        if agenda.next_ready_at is not None and agenda.next_ready_at <= now:
            parts.append(release_delayed)
        if worker.free_slots > 0 and (agenda.has_ready or self._fire in parts or release_delayed in parts):
            parts.append(worker.claim)
        return parts

    def _fire(self, tx: Transaction) -> None:
        # A freeze can come in mid-turn. The next heartbeat works out how much of it was downtime.
        if not self._liveness.has_slept:
            fire_schedules(tx, self._liveness.awake_since(tx.now), self._options.watchers)

    def _take_carefully(self, agenda: Agenda, now: int) -> None:
        # Each part by itself, so that even one that fails as a whole leaves the others their turn.
        failure = None
        for part in self._parts(agenda, now):
            try:
                self._database.transact(part, careful=True)
            except Exception as error:
                self._worker.in_doubt = True
                failure = error
        if failure is not None:
            raise failure

    def _seconds_until_needed(self, agenda: Agenda) -> float:
        times = [agenda.next_ready_at, agenda.next_wake_at if self._options.fires_schedules else None]
        now = self._database.clock.now()
        waits = [] if self._liveness.draining else [(each - now) / 1000 for each in times if each is not None]
        return max(min([MAX_SLEEP_SECONDS, self._liveness.seconds_to_beat, *waits]), 0.0)
