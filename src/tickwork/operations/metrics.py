"""A workspace's figures for monitoring, the same from every node.

Counters are kept in the database, so no restart or pruning sets them back. A node adds its share once a second, which
keeps that work out of its turns; if it crashes, its last second goes uncounted.
"""

import secrets
import threading
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate

from tickwork.engine.options import Ended, Service, Watcher
from tickwork.engine.programs import Program
from tickwork.model.errors import StoreUnavailableError
from tickwork.model.nodes import NodeState
from tickwork.model.runs import NEVER_WORK, UNFINISHED, Claim, RunState, Stage
from tickwork.operations.caller import Caller
from tickwork.operations.installation import Installation
from tickwork.operations.views import View
from tickwork.store.database import Database
from tickwork.store.metrics import add_to_tallies, tallies_of, unfinished_by_stage
from tickwork.store.nodes import busy_slots, live_nodes
from tickwork.store.transaction import Transaction

SHARDS = 64
WRITE_SECONDS = 1.0
LATENESS_BOUNDS_MS = (5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000, 60_000, 300_000, 3_600_000)

_LATE_NAMES = [*(f"late:{bound}" for bound in LATENESS_BOUNDS_MS), "late:more"]
_LATE_SUM = "late:sum"
_OUTCOMES = [state for state in RunState if state not in UNFINISHED | NEVER_WORK]
_WAITS = {
    Stage.READY: "slot",
    Stage.BEHIND_LIMIT: "concurrency",
    Stage.BEHIND_OVERLAP: "overlap",
    Stage.DELAYED: "time",
}


class Metrics(View):
    attempts: dict[RunState, int]
    """By outcome."""
    started_within: list[int]
    """The runs that started within each of LATENESS_BOUNDS_MS of their due time, and last, all of them."""
    lateness_seconds: float
    waiting: dict[str, int]
    """By what the runs wait for."""
    oldest_wait_seconds: float
    running: int
    workers: int
    schedulers: int
    slots: int
    busy_slots: int


class Tally(Watcher, Service):
    def __init__(self, database: Database) -> None:
        self._database = database
        self._shard = secrets.randbelow(SHARDS)
        self._unwritten: Counter[tuple[int, str]] = Counter()
        self._lock = threading.Lock()

    def attempts_started(self, tx: Transaction, claims: Sequence[Claim], programs: Mapping[int, Program]) -> None:
        amounts: Counter[tuple[int, str]] = Counter()
        # A large batch has few due times. A retry is late on purpose.
        alike = Counter([(claim.workspace_id, claim.due_at) for claim in claims if claim.attempt == 1])
        for (workspace_id, due_at), count in alike.items():
            lateness = max(tx.now - due_at, 0)
            amounts[workspace_id, _LATE_NAMES[bisect_left(LATENESS_BOUNDS_MS, lateness)]] += count
            amounts[workspace_id, _LATE_SUM] += lateness * count
        tx.after_commit(partial(self._count, amounts))

    def attempts_ended(self, tx: Transaction, ended: Sequence[Ended]) -> None:
        tx.after_commit(partial(self._count, Counter([(each.claim.workspace_id, each.state) for each, _ in ended])))

    def step(self) -> float:
        with self._lock:
            amounts, self._unwritten = self._unwritten, Counter()
        try:
            if amounts:
                self._database.transact(lambda tx: add_to_tallies(tx, self._shard, amounts))
        except StoreUnavailableError:
            self._count(amounts)
        return WRITE_SECONDS

    def close(self) -> None:
        self.step()

    def _count(self, amounts: Mapping[tuple[int, str], int]) -> None:
        with self._lock:
            self._unwritten.update(amounts)


def read_metrics(caller: Caller) -> Metrics:
    with caller.database.read() as tx:
        totals, stages = tallies_of(tx, caller.workspace.id), unfinished_by_stage(tx, caller.workspace.id)
        nodes, busy, now = live_nodes(tx), busy_slots(tx), tx.now
    serving = [node for node in nodes if node.state != NodeState.DRAINING and node.only_run_id is None]
    counts = {stage: counted.runs for stage, counted in stages.items()}
    ready_since = stages[Stage.READY].oldest_ready_at if Stage.READY in stages else now
    return Metrics(
        attempts={state: totals.get(state, 0) for state in _OUTCOMES},
        started_within=list(accumulate(totals.get(name, 0) for name in _LATE_NAMES)),
        lateness_seconds=totals.get(_LATE_SUM, 0) / 1000,
        waiting={name: counts.get(stage, 0) for stage, name in _WAITS.items()},
        oldest_wait_seconds=max(now - ready_since, 0) / 1000,
        running=counts.get(Stage.RUNNING, 0),
        workers=sum(node.slots > 0 for node in serving),
        schedulers=sum(node.fires_schedules for node in serving),
        slots=sum(node.slots for node in serving),
        busy_slots=sum(busy.get(node.id, 0) for node in serving),
    )


def check_database(installation: Installation) -> None:
    """Raises StoreUnavailableError unless it can be read."""
    with installation.database.read() as tx:
        live_nodes(tx)
