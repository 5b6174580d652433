"""Writes down what a worker's attempts have done, and keeps it until the write has been committed."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

from tickwork.engine.attempt import Attempt
from tickwork.engine.executor import Executor
from tickwork.engine.options import Ended, Watcher
from tickwork.engine.programs import Program
from tickwork.model.runs import OutputChunk, RunState, StepRecord
from tickwork.store.attempts import finish_attempts
from tickwork.store.progress import append_output, record_steps
from tickwork.store.transaction import Transaction

T = TypeVar("T")

log = logging.getLogger("tickwork")


def end_attempts(tx: Transaction, node_id: int, ended: Sequence[Ended], watchers: Sequence[Watcher]) -> None:
    accepted = finish_attempts(tx, node_id, [each.outcome for each in ended])
    if watchers and accepted:
        programs = {program.version.id: program for _, program in ended}
        told = [Ended(outcome, programs[outcome.claim.version_id]) for outcome in accepted]
        tell(tx, watchers, lambda watcher: watcher.attempts_ended(tx, told))


def tell(tx: Transaction, watchers: Sequence[Watcher], news: Callable[[Watcher], None]) -> None:
    """A watcher that raises spoils the turn. In the careful one that follows, it spoils only its own part."""

    def complain(watcher: Watcher, error: Exception) -> None:
        log.error("%s failed", type(watcher).__name__, exc_info=error)

    tx.each(watchers, news, complain)


class Recorder:
    def __init__(
        self,
        executor: Executor,
        node_id: int,
        watchers: Sequence[Watcher],
        on_recorded: Callable[[list[Attempt]], None],
    ) -> None:
        self._executor = executor
        self._node_id = node_id
        self._watchers = watchers
        self._on_recorded = on_recorded
        self.ended: list[Attempt] = []
        self._steps: list[tuple[StepRecord, asyncio.Future[None] | None]] = []
        self._chunks: list[tuple[OutputChunk, Program]] = []

    def gather(self) -> bool:
        """Take what the executor has to say. True if there is something to record."""
        executor = self._executor
        # The ended ones first: their steps and output are then certain to be there too.
        ended = _take_all(executor.ended)
        self.ended += ended
        self._steps += _take_all(executor.step_records)
        # Through an outage, output stays in the buffers, which trim it.
        writing = [] if self._chunks else _take_all(executor.with_output)
        for attempt in (*writing, *ended):
            if attempt.output is not None:
                self._chunks += [(chunk, attempt.program) for chunk in attempt.output.take()]
        return bool(self.ended or self._steps or self._chunks)

    def record(self, tx: Transaction) -> None:
        tx.together(self._chunks, lambda chunks: self._write_output(tx, chunks), _complain)
        tx.together(self._steps, lambda steps: record_steps(tx, [record for record, _ in steps]), _complain)
        tx.together(
            [Ended(attempt.outcome, attempt.program) for attempt in self.ended],
            lambda ended: end_attempts(tx, self._node_id, ended, self._watchers),
            lambda ended, error: self._fail_instead(tx, ended, error),
        )
        tx.after_commit(self._forget)

    def _write_output(self, tx: Transaction, chunks: Sequence[tuple[OutputChunk, Program]]) -> None:
        append_output(tx, [chunk for chunk, _ in chunks])
        tell(tx, self._watchers, lambda watcher: watcher.output_written(tx, chunks))

    def _fail_instead(self, tx: Transaction, ended: Ended, error: Exception) -> None:
        log.error("the outcome of run %d could not be stored", ended.outcome.claim.run_id, exc_info=error)
        reason = f"the attempt ended as {ended.outcome.state}, but that could not be stored ({type(error).__name__})"
        outcome = ended.outcome._replace(state=RunState.FAILED, result=None, reason=reason, retry_at=None)
        end_attempts(tx, self._node_id, [ended._replace(outcome=outcome)], self._watchers)

    def _forget(self) -> None:
        if waiting := [stored for _, stored in self._steps if stored is not None]:
            self._executor.acknowledge(waiting)
        self._on_recorded(self.ended)
        self.ended, self._steps, self._chunks = [], [], []


def _take_all(pile: deque[T]) -> list[T]:
    return [pile.popleft() for _ in range(len(pile))]


def _complain(_row: object, error: Exception) -> None:
    log.error("a run's output or step could not be stored", exc_info=error)
