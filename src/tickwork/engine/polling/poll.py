"""One poll: fetch with no transaction open, then commit files, seen keys, runs and the cursor under the lease."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from tickwork.definitions.triggers import AppTrigger
from tickwork.engine.options import NodeOptions
from tickwork.engine.polling.fetching import Fetching, app_trigger_of
from tickwork.engine.polling.intake import judge_item, pass_over, take_in
from tickwork.engine.polling.sessions import Sessions
from tickwork.engine.programs import Program
from tickwork.engine.scheduler import report_trouble
from tickwork.model.durations import millis
from tickwork.model.runs import Cause
from tickwork.sources.base import Item, Page, PollContext, SourceError
from tickwork.store import polls, seen_keys
from tickwork.store.arrivals import Arrival
from tickwork.store.database import Database
from tickwork.store.files import store_files
from tickwork.store.gates import lock_gates
from tickwork.store.polls import Lease
from tickwork.store.transaction import Transaction

T = TypeVar("T")

# A huge page is committed in parts, so that schedules get the write lock between them.
ITEMS_PER_COMMIT = 2000
KEYS_AT_ONCE = 10_000
BRIEF_KEYS = 200
FAILURES_BEFORE_TROUBLE = 3
FIRST_BACKOFF_SECONDS = 60.0
LONGEST_BACKOFF_SECONDS = 900.0
LONGEST_RETRY_AFTER_SECONDS = 86_400.0
# For a source that reports a backlog, yet got nowhere.
STALLED_MS = 1000
MAX_BACKLOG = 10**12

log = logging.getLogger("tickwork")


class _LeaseLostError(Exception):
    """The trigger was edited, or another node took over. Rolls the commit back."""


class Poll:
    def __init__(self, database: Database, options: NodeOptions, lease: Lease, program: Program) -> None:
        self.lease = lease
        self._database = database
        self._options = options
        self._program = program
        self._fetching = Fetching(options.connections_of(lease.workspace_id))
        self._period = FIRST_BACKOFF_SECONDS
        self._ageing_keys: set[str] = set()

    def run(self, sessions: Sessions) -> bool:
        """True if the next poll is due at once."""
        try:
            return self.attempt(sessions, defines_start=self.lease.taken_at == self.lease.since)
        except SourceError as error:
            self.fail(error)
        return False

    def attempt(self, sessions: Sessions, defines_start: bool) -> bool:
        """A failure is raised, with the lease still held. What a poll that `defines_start` finds is old for sure."""
        with self._fetching.guarded(), suppress(_LeaseLostError):
            trigger = app_trigger_of(self._program, self.lease.name)
            self._period = trigger.poll
            with sessions.turn(self.lease.workspace_id, trigger.source):
                page = trigger.source.poll(json.loads(self.lease.cursor or "null"), self._context(trigger))
            is_start = defines_start and self.lease.cursor is None
            return self._commit(trigger, page, [] if is_start else pass_over(page.doubtful))
        return False

    def fail(self, error: SourceError) -> None:
        lease, failures = self.lease, self.lease.failures + 1
        doubled = min(self._period, FIRST_BACKOFF_SECONDS) * 2 ** min(failures - 1, 32)
        backoff = min(doubled, max(self._period, LONGEST_BACKOFF_SECONDS))
        asked = min(error.retry_after or 0, LONGEST_RETRY_AFTER_SECONDS)

        def work(tx: Transaction) -> None:
            lock_gates(tx)
            if not polls.record_failure(tx, lease, str(error), tx.now + millis(backoff), tx.now + millis(asked)):
                return
            problem = f"its polls keep failing: {error}"
            if failures >= FAILURES_BEFORE_TROUBLE and polls.set_problem(tx, lease.trigger_id, problem):
                report_trouble(tx, self._options.watchers, lease.workflow_id, lease.trigger_id, problem)

        self._database.transact(work, careful=True, brief=True)
        if failures in (1, FAILURES_BEFORE_TROUBLE):
            log.warning("%s: the poll failed: %s", self._name, error)

    @property
    def _name(self) -> str:
        return f"{self._program.name}/{self.lease.name}"

    def _context(self, trigger: AppTrigger) -> PollContext:
        version = self._program.version
        return PollContext(
            connections=self._fetching.connections,
            now=self._database.clock.now(),
            since=self.lease.since,
            limit=trigger.max_per_poll,
            unseen=self._unseen,
            trusted=bool(version.trusted),
            folder=version.folder,
        )

    def _unseen(self, keys: Iterable[str]) -> set[str]:
        unseen, aged_by = set(keys), self.lease.day - seen_keys.REFRESHED_AFTER_DAYS
        for some in _parts(list(unseen), KEYS_AT_ONCE):
            with self._database.read() as tx:
                met = seen_keys.days_met(tx, self.lease.trigger_id, some)
            unseen.difference_update(met)
            self._ageing_keys.update(key for key, day in met.items() if day <= aged_by)
        return unseen

    def _commit(self, trigger: AppTrigger, page: Page, passed_over: Sequence[Arrival]) -> bool:
        """The cursor goes last. After a crash in between, the same items come again and their keys stop them."""
        lease = self.lease
        cursor = json.dumps(page.cursor)
        for keys in _parts(list(self._ageing_keys), KEYS_AT_ONCE):
            self._database.transact(partial(seen_keys.refresh, trigger_id=lease.trigger_id, keys=keys, day=lease.day))
        *early_items, last_items = [*_parts(page.items, ITEMS_PER_COMMIT)] or [[]]
        *early_passed, last_passed = [*_parts(page.passed, KEYS_AT_ONCE)] or [[]]
        for items in early_items:
            self._database.transact(partial(self._take, judged=self._judge(trigger, items), passed=()), careful=True)
        judged = self._judge(trigger, last_items)
        for passed in early_passed:
            self._database.transact(partial(self._take, judged=judged, passed=passed), careful=True)
            judged = []

        def finish(tx: Transaction) -> bool:
            new = self._take(tx, judged, last_passed, passed_over)
            moved = new or early_items or early_passed or cursor != lease.cursor
            backlog = min(max(page.backlog, 0), MAX_BACKLOG)
            next_at = tx.now + (0 if moved else STALLED_MS) if backlog else lease.taken_at + millis(self._period)
            due_at = polls.record_success(tx, lease, cursor, backlog, next_at)
            if due_at is None:
                raise _LeaseLostError
            if lease.failures:
                polls.set_problem(tx, lease.trigger_id, None)
                tx.after_commit(lambda: log.info("%s: polls work again", self._name))
            return due_at <= tx.now

        # If this node falls silent with the gate lock, every schedule waits until the database cuts it off.
        is_small = len(judged) + len(last_passed) <= BRIEF_KEYS and not any(item.files for item, _ in judged)
        return self._database.transact(finish, careful=True, brief=is_small)

    def _judge(self, trigger: AppTrigger, items: Sequence[Item]) -> list[tuple[Item, Arrival]]:
        judged = [(item, judge_item(self._program.workflow, trigger, item)) for item in items]
        mask = self._fetching.masker.mask
        return [(item, each._replace(reason=mask(each.reason)) if each.cause else each) for item, each in judged]

    def _take(
        self,
        tx: Transaction,
        judged: Sequence[tuple[Item, Arrival]],
        passed: Sequence[str],
        passed_over: Sequence[Arrival] = (),
    ) -> bool:
        """Whether any key was new."""
        lease = self.lease
        if not (judged or passed or passed_over or lease.failures):
            return False
        # Files come before the gate lock, which schedules wait for.
        kept = [item.files for item, arrival in judged if item.files and arrival.cause != Cause.FILTER]
        store_files(tx, lease.workspace_id, {digest: content for files in kept for digest, content in files.items()})
        lock_gates(tx)
        if not polls.renew_leases(tx, [lease]):
            raise _LeaseLostError
        new = seen_keys.remember(tx, lease.trigger_id, [*(item.key for item, _ in judged), *passed], lease.day)
        arrivals: dict[str, Arrival] = {}
        for item, arrival in judged:
            if item.key in new:
                arrivals.setdefault(item.key, arrival)
        take_in(tx, lease.trigger_id, [*passed_over, *arrivals.values()], self._options.watchers)
        if reasons := [each.reason for each in arrivals.values() if each.cause == Cause.UNREADABLE]:
            polls.note_error(tx, lease.trigger_id, f"an item was skipped: {reasons[-1]}")
            tx.after_commit(lambda: log.warning("%s: %d skipped; %s", self._name, len(reasons), reasons[-1]))
        return bool(new)


def _parts(whole: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (whole[start : start + size] for start in range(0, len(whole), size))
