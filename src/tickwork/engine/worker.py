"""Claims runs for a node's free slots. A slot is free only once its attempt has ended and that is being recorded."""

from collections.abc import Sequence

from tickwork.engine.attempt import CUT_OFF, Attempt
from tickwork.engine.executor import Executor
from tickwork.engine.liveness import Liveness
from tickwork.engine.options import NodeOptions
from tickwork.engine.programs import Programs
from tickwork.engine.recorder import Recorder, tell
from tickwork.model.lanes import needs_handlers, tags_of
from tickwork.model.runs import RunState
from tickwork.store.claims import claim_runs, claims_of, lanes_due_by, ready_lanes, return_claims, stop_requests
from tickwork.store.progress import steps_of
from tickwork.store.transaction import Transaction

WARM_AHEAD_MS = 5000
WARM_EVERY_MS = 1000
WARM_LOOK_AT_MOST = 200


class Worker:
    def __init__(self, executor: Executor, liveness: Liveness, programs: Programs, options: NodeOptions) -> None:
        self._executor = executor
        self._liveness = liveness
        self._programs = programs
        self._options = options
        self._node_id = liveness.node.id
        self._tags = tags_of(liveness.node.tags)
        self.held: set[Attempt] = set()
        self.recorder = Recorder(executor, self._node_id, options.watchers, self.held.difference_update)
        self.in_doubt = False
        """A commit may have gone through unseen, so the database's idea of what runs here has to be checked."""
        self._has_children = any(each.isolate for app in options.handler_sets for each in app.handlers.values())
        self._warmed_at = 0
        executor.loop.call_soon_threadsafe(self._guard_lease)

    @property
    def free_slots(self) -> int:
        return self._options.slots - len(self.held) + len(self.recorder.ended)

    def claim(self, tx: Transaction) -> None:
        holds_lease = self._liveness.watch_lease()
        # A node that may have been declared lost must show a heartbeat first, or nobody would watch these runs.
        if not self._liveness.is_in_touch:
            return
        lanes = [lane for lane in ready_lanes(tx) if not lane or tags_of(lane) <= self._tags]
        if not (claims := claim_runs(tx, self._node_id, lanes, self.free_slots, self._options.only_run_id)):
            return
        programs = self._programs.load(tx, [claim.version_id for claim in claims])
        executor = self._executor
        attempts = [
            Attempt(
                executor,
                claim,
                programs[claim.version_id],
                steps_of(tx, claim.run_id) if claim.attempt > 1 else (),
                holds_lease,
            )
            for claim in claims
        ]
        tell(tx, self._options.watchers, lambda watcher: watcher.attempts_started(tx, claims, programs))
        tx.after_commit(lambda: self._start(attempts))

    def _start(self, attempts: Sequence[Attempt]) -> None:
        self.held.update(attempts)
        self._executor.start(attempts)

    def warm_ahead(self, tx: Transaction, next_wake_at: int | None) -> None:
        """Start child processes shortly before schedules need them, so that an idle node need keep none."""
        until = tx.now + WARM_AHEAD_MS
        if not self._has_children or next_wake_at is None or next_wake_at > until:
            return
        if abs(tx.now - self._warmed_at) >= WARM_EVERY_MS:
            self._warmed_at = tx.now
            lanes = lanes_due_by(tx, until, WARM_LOOK_AT_MOST)
            if wanted := sum(needs_handlers(lane) and tags_of(lane) <= self._tags for lane in lanes):
                self._executor.warm(min(wanted, self._options.slots))

    def obey_stop_requests(self, tx: Transaction) -> None:
        requests = stop_requests(tx, self._node_id)
        for attempt in self.held:
            if attempt.id in requests:
                self._executor.stop(attempt, RunState.CANCELLED, requests[attempt.id])

    def stop_all(self, reason: str) -> None:
        for attempt in self.held:
            self._executor.stop(attempt, RunState.LOST, reason)

    def reconcile(self, tx: Transaction) -> None:
        """Give back what the database has running here but is not, and stop what has been given to others."""
        recorded = {(claim.run_id, claim.attempt) for claim in claims_of(tx, self._node_id)}
        held = {(attempt.id, attempt.attempt): attempt for attempt in self.held}
        if unseen := recorded - held.keys():
            return_claims(tx, self._node_id, [run_id for run_id, _ in unseen])
        for token, attempt in held.items():
            if token not in recorded and attempt.is_exclusive:
                self._executor.stop(attempt, RunState.LOST, CUT_OFF)
        tx.after_commit(lambda: setattr(self, "in_doubt", False))

    def _guard_lease(self) -> None:
        # On the executor's loop, because the worker's own thread may be hanging on the database.
        self._executor.guard_leases()
        if not self._liveness.has_left:
            self._executor.loop.call_later(self._liveness.period / 2, self._guard_lease)
