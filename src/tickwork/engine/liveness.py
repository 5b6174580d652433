"""A node's heartbeat, and its watch over the others'.

A node is lost when its heartbeat has stood still for a whole lease, by the watcher's own monotonic clock, while the
watcher was in touch with the database. No date is compared, so an outage, a suspend or a wrong clock loses nobody.
"""

import logging
import os
import socket
from collections.abc import Callable

from tickwork.engine.options import Ended, NodeOptions
from tickwork.engine.programs import Programs
from tickwork.engine.recorder import end_attempts
from tickwork.model.clock import Clock
from tickwork.model.durations import millis
from tickwork.model.lanes import app_tag, lane_of, machine_tag
from tickwork.model.nodes import NodeState, StoredNode
from tickwork.model.processes import is_known_dead, process_space
from tickwork.model.runs import Outcome, RunState, retry_time
from tickwork.steps.processes.guardian import is_still_guarded
from tickwork.store import nodes
from tickwork.store.claims import claims_of
from tickwork.store.transaction import Transaction

MAX_BEAT_SECONDS = 2.0
# The date running this far ahead of elapsed time means a suspend or a stepped clock.
CLOCK_JUMP_MS = 2000

log = logging.getLogger("tickwork")


class Liveness:
    node: StoredNode

    def __init__(self, clock: Clock, options: NodeOptions, programs: Programs, on_return: Callable[[], None]) -> None:
        self._clock = clock
        self._options = options
        self._programs = programs
        self._on_return = on_return
        self.period = min(MAX_BEAT_SECONDS, options.settings.lease / 10)
        self.draining = False
        self.told_to_drain = False
        """By `tickwork drain`."""
        self.has_left = False
        self.on_renewal: Callable[[float], None] = lambda seconds: None
        """Told after each heartbeat how long exclusive work may go on without another."""
        self._lapses = 0
        self._beat_at = clock.monotonic()
        self._beat_now = True
        self._still_since: dict[tuple[int, int], float] = {}
        self._awake_since: int | None = None
        self._date_offset = 0.0

    @property
    def _silence(self) -> float:
        return self._clock.monotonic() - self._beat_at

    @property
    def seconds_to_beat(self) -> float:
        return 0.0 if self._beat_now or self._has_jumped() else self.period - self._silence

    @property
    def is_in_touch(self) -> bool:
        return self._silence < self._options.settings.lease / 3

    @property
    def lease_is_ending(self) -> bool:
        """The last third of the lease is for stopping what must not outlive it."""
        return self._silence > self._options.settings.lease * 2 / 3

    @property
    def has_slept(self) -> bool:
        """Whether there may have been downtime since the last heartbeat."""
        return self._has_jumped() or self._silence > self._options.settings.lease

    def watch_lease(self) -> Callable[[], bool]:
        """A test of whether the lease has held ever since now. A later heartbeat does not mend a break."""
        lapses = self._lapses
        return lambda: not self.lease_is_ending and self._lapses == lapses

    def join(self, tx: Transaction) -> None:
        options, host = self._options, socket.gethostname()
        apps = [app_tag(name) for each in options.handler_sets for name in (each.app, None)]
        self.node = StoredNode(
            id=0,
            host=host,
            pid=os.getpid(),
            process_space=process_space(),
            slots=options.slots,
            tags=lane_of([*options.labels, *apps, machine_tag(host)]),
            only_run_id=options.only_run_id,
            state=NodeState.UP,
            beat=0,
            lease=millis(options.settings.lease),
            seen_at=tx.now,
            awake_since=None,
            started_at=tx.now,
            ended_at=None,
        )
        self._register(tx)

    def _register(self, tx: Transaction) -> None:
        handler_sets = self._options.handler_sets if self._options.slots else ()
        handlers = [(each.workspace, name) for each in handler_sets for name in each.handlers]
        self.node = self.node._replace(id=nodes.add_node(tx, self.node._replace(seen_at=tx.now), handlers))

    def start_draining(self) -> None:
        self.draining = self._beat_now = True

    def leave(self, tx: Transaction) -> None:
        nodes.end_node(tx, self.node.id, NodeState.STOPPED)

    def beat(self, tx: Transaction) -> None:
        started_at = self._clock.monotonic()
        others = [node for node in nodes.unended_nodes(tx) if node.id != self.node.id]
        if self._awake_since is None or self.has_slept:
            self._awake_since = self._shared_wakefulness(others, tx.now)
        firing = self._options.fires_schedules and not self.draining
        state = nodes.beat(tx, self.node.id, self.awake_since(tx.now) if firing else None)
        if state is None:
            log.warning("this node was taken for lost, and is back")
            self._register(tx)
            self._on_return()
        self.told_to_drain |= state == NodeState.DRAINING
        if self.draining and state != NodeState.DRAINING:
            nodes.mark_draining(tx, self.node.id)
        tx.each(self._find_lost(others), lambda node: self._declare_lost(tx, node), _complain)
        date_offset = self._read_date_offset()

        def committed() -> None:
            self._lapses += self.lease_is_ending
            self._beat_at, self._beat_now, self._date_offset = started_at, False, date_offset
            # Halfway between the worker's own stopping of that work and the end of the lease.
            self.on_renewal(self._options.settings.lease * 5 / 6 - self._silence)

        tx.after_commit(committed)

    def awake_since(self, now: int) -> int:
        """Since when some scheduler has been alive without a break."""
        return now if self._awake_since is None else min(self._awake_since, now)

    def _shared_wakefulness(self, others: list[StoredNode], now: int) -> int:
        recent = now - 2 * millis(MAX_BEAT_SECONDS)
        alive = [node for node in others if node.seen_at >= recent and not is_known_dead(node)]
        return min([now, *(node.awake_since for node in alive if node.awake_since is not None)])

    def _read_date_offset(self) -> float:
        return self._clock.now() - self._clock.monotonic() * 1000

    def _has_jumped(self) -> bool:
        return self._read_date_offset() - self._date_offset > CLOCK_JUMP_MS

    def _find_lost(self, others: list[StoredNode]) -> list[StoredNode]:
        now = self._clock.monotonic()
        known = self._still_since if self.is_in_touch else {}
        self._still_since = {(node.id, node.beat): known.get((node.id, node.beat), now) for node in others}
        return [
            node
            for node in others
            if (now - self._still_since[node.id, node.beat]) * 1000 >= node.lease or _has_left_nothing(node)
        ]

    def _declare_lost(self, tx: Transaction, node: StoredNode) -> None:
        if not nodes.end_node(tx, node.id, NodeState.LOST, last_beat=node.beat):
            return
        claims = claims_of(tx, node.id)
        programs = self._programs.load(tx, [claim.version_id for claim in claims])
        reason = f"its worker {node.name} " + ("died" if is_known_dead(node) else "stopped answering")
        ended = []
        for claim in claims:
            program = programs[claim.version_id]
            retry_at = retry_time(claim.attempt, program.version, tx.now)
            ended.append(Ended(Outcome(claim, RunState.LOST, tx.now, None, reason, retry_at), program))
        end_attempts(tx, node.id, ended, self._options.watchers)
        tx.after_commit(lambda: log.warning("node %s is lost; it had %d running", node.name, len(claims)))


def _has_left_nothing(node: StoredNode) -> bool:
    # Until its guardians have killed its jobs, what followed them would run beside them.
    return is_known_dead(node) and not is_still_guarded(node.pid)


def _complain(node: StoredNode, error: Exception) -> None:
    log.error("node %s could not be declared lost", node.name, exc_info=error)
