"""One event for everything that happens to a run, handed on after the commit that made it true."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tickwork.engine.options import Ended, Watcher
from tickwork.engine.programs import Program, Programs
from tickwork.model.runs import Claim
from tickwork.model.workflows import VIDEO_PROJECT
from tickwork.store.positions import Fired
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import workflows_by_id

_ROUTINE = frozenset({"queued", "started", "succeeded", "skipped"})


class RunEvent(NamedTuple):
    at: int
    event: str
    """`queued`, `started`, `retrying`, `troubled`, or the state in which a run ended."""
    workspace: str
    workflow: str
    run: int | None
    attempt: int | None = None
    due_at: int | None = None
    reason: str | None = None


class EventFeed(Watcher):
    def __init__(self, deliver: Callable[[list[RunEvent]], object]) -> None:
        self._deliver = deliver
        self._programs = Programs()

    def triggers_fired(self, tx: Transaction, fired: Fired) -> None:
        routes = [run.route for run in fired.runs] + [route for route, _, _ in fired.gaps]
        programs = self._programs.load(tx, [route.version_id for route in routes])
        events = [
            _event(tx.now, gap.state, programs[route.version_id], gap_id, None, gap.first_due_at, gap.reason)
            for (route, _, gap), gap_id in zip(fired.gaps, fired.gap_ids, strict=True)
        ]
        events += [
            _event(tx.now, "queued", programs[run.route.version_id], run_id, None, run.due_at, None)
            for run, run_id in zip(fired.runs, fired.run_ids, strict=True)
        ]
        self._after_commit(tx, events)

    def trigger_troubled(self, tx: Transaction, workflow_id: int, trigger_id: int, problem: str) -> None:
        version_id = workflows_by_id(tx, [workflow_id])[workflow_id].version.id
        program = self._programs.load(tx, [version_id])[version_id]
        self._after_commit(tx, [_event(tx.now, "troubled", program, None, None, None, problem)])

    def attempts_started(self, tx: Transaction, claims: Sequence[Claim], programs: Mapping[int, Program]) -> None:
        events = [
            _event(tx.now, "started", programs[claim.version_id], claim.run_id, claim.attempt, claim.due_at, None)
            for claim in claims
        ]
        self._after_commit(tx, events)

    def attempts_ended(self, tx: Transaction, ended: Sequence[Ended]) -> None:
        events = []
        for outcome, program in ended:
            name, claim = outcome.state if outcome.retry_at is None else "retrying", outcome.claim
            events.append(_event(outcome.finished_at, name, program, claim.run_id, claim.attempt, None, outcome.reason))
        self._after_commit(tx, events)

    def _after_commit(self, tx: Transaction, events: list[RunEvent]) -> None:
        # Tickwork's own task runs every second, and is news only when it goes wrong.
        events = [each for each in events if each.workflow != VIDEO_PROJECT or each.event not in _ROUTINE]
        if events:
            tx.after_commit(lambda: self._deliver(events))


def _event(
    at: int, name: str, program: Program, run: int | None, attempt: int | None, due_at: int | None, reason: str | None
) -> RunEvent:
    return RunEvent(at, name, program.workspace, program.name, run, attempt, due_at, reason)
