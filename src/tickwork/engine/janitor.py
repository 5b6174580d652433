"""Prunes old history, and reports schedules that a wrong clock has left in the future."""

from collections.abc import Iterator, Sequence

from tickwork.engine.options import Service, Watcher
from tickwork.engine.scheduler import report_trouble
from tickwork.model.durations import millis
from tickwork.store.database import Database
from tickwork.store.gates import lock_gates
from tickwork.store.nodes import forget_nodes
from tickwork.store.positions import flag_stranded, stranded_schedules
from tickwork.store.pruning import delete_runs, expired_runs, newest_run_id, surplus_runs, take_census
from tickwork.store.workflows import abandoned_tasks, cancel_retired

ROUND_SECONDS = 60.0
# Between two deletes, so that turns and other processes get the write lock.
BREATH_SECONDS = 0.02
# How long the runs of a retired task wait for a node that brings it back.
ABANDONED_MS = 86_400_000
STRANDED_MS = 10 * 60_000
STRANDED = "the clock has stepped back, and the schedule waits at a position in the future; see `tickwork reset`"


class Janitor(Service):
    def __init__(self, database: Database, keep_for: float, keep_per_trigger: int, watchers: Sequence[Watcher]) -> None:
        self._database = database
        self._keep_ms = millis(keep_for)
        self._keep_per_trigger = keep_per_trigger
        self._watchers = watchers
        self._census_holds_until = 0
        self._round: Iterator[None] = self._chores()

    def step(self) -> float:
        """One chore of the round. The next round begins a while after the last chore."""
        try:
            next(self._round)
        except StopIteration:
            self._round = self._chores()
            return ROUND_SECONDS
        return BREATH_SECONDS

    def _chores(self) -> Iterator[None]:
        self._report_stranded()
        self._cancel_abandoned()
        yield from self._prune_by_age()
        yield from self._prune_by_number()
        with self._database.write() as tx:
            forget_nodes(tx, tx.now - self._keep_ms)
        while self._database.release_space():
            yield

    def _report_stranded(self) -> None:
        with self._database.read() as tx:
            stranded = stranded_schedules(tx, tx.now + STRANDED_MS)
        if stranded:
            with self._database.write(careful=True) as tx:
                for trigger_id, workflow_id in flag_stranded(tx, stranded, STRANDED):
                    report_trouble(tx, self._watchers, workflow_id, trigger_id, STRANDED)

    def _cancel_abandoned(self) -> None:
        with self._database.read() as tx:
            any_abandoned = bool(abandoned_tasks(tx, tx.now - ABANDONED_MS))
        if any_abandoned:
            with self._database.write() as tx:
                lock_gates(tx)
                cancel_retired(tx, abandoned_tasks(tx, tx.now - ABANDONED_MS))

    def _prune_by_age(self) -> Iterator[None]:
        after_id: int | None = 0
        while after_id is not None:
            with self._database.read() as tx:
                expired, after_id = expired_runs(tx, tx.now - self._keep_ms, after_id)
            self._delete(expired)
            yield

    def _prune_by_number(self) -> Iterator[None]:
        with self._database.read() as tx:
            if newest_run_id(tx) <= self._census_holds_until:
                return
            census = take_census(tx, self._keep_per_trigger)
        for workflow_id, trigger_id, last_id in census.crowded:
            surplus = [0]
            while surplus:
                with self._database.read() as tx:
                    surplus = surplus_runs(tx, workflow_id, trigger_id, surplus[-1], last_id)
                self._delete(surplus)
                yield
        self._census_holds_until = census.holds_until

    def _delete(self, run_ids: Sequence[int]) -> None:
        if run_ids:
            self._database.transact(lambda tx: delete_runs(tx, run_ids))
