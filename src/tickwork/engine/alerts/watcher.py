"""Turns the engine's news into incidents, on every node. A batch of ordinary successes costs one indexed read."""

from collections.abc import Sequence

from tickwork.engine.alerts.raising import Change, record
from tickwork.engine.attempt import zone_of
from tickwork.engine.options import Ended, Watcher
from tickwork.model.runs import FAILURES, Cause, Outcome, RunState
from tickwork.store.alert_incidents import failing_workflows, mark_successes
from tickwork.store.alert_records import AlertKind, Facts, IncidentKey
from tickwork.store.alert_watches import Watch, add_watches, runs_with_output, versions_with_notify_delay
from tickwork.store.positions import Fired
from tickwork.store.queue import fit_reason
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import triggers_by_id

# A wait that is over within this is no delay.
GRACE_MS = 1000
MAX_CACHED_VERSIONS = 100_000


class AlertWatcher(Watcher):
    def __init__(self) -> None:
        self._notifies_delay: dict[int, bool] = {}

    def triggers_fired(self, tx: Transaction, fired: Fired) -> None:
        notifies_delay = self._learn_versions(tx, {run.route.version_id for run in fired.runs})
        check_at, watches = tx.now + GRACE_MS, []
        for run, run_id in zip(fired.runs, fired.run_ids, strict=True):
            if notifies_delay[run.route.version_id]:
                watches.append(Watch(run_id, AlertKind.DELAY, check_at))
            if run.behind_overlap:
                watches.append(Watch(run_id, AlertKind.BLOCKED, check_at))
        unreadable = []
        for (route, _, gap), gap_id in zip(fired.gaps, fired.gap_ids, strict=True):
            if gap.cause == Cause.OVERLAP:
                watches.append(Watch(gap_id, AlertKind.BLOCKED, check_at))
            elif gap.cause == Cause.UNREADABLE:
                facts = Facts(tx.now, run_id=gap_id, reason=fit_reason(gap.reason))
                unreadable.append(Change(IncidentKey(route.workflow_id, AlertKind.ITEM), facts))
        add_watches(tx, watches)
        record(tx, unreadable)

    def _learn_versions(self, tx: Transaction, version_ids: set[int]) -> dict[int, bool]:
        if len(self._notifies_delay) > MAX_CACHED_VERSIONS:
            self._notifies_delay = {}
        known = self._notifies_delay
        if new := [each for each in version_ids if each not in known]:
            notifying = versions_with_notify_delay(tx, new)
            known.update({each: each in notifying for each in new})
        return known

    def trigger_troubled(self, tx: Transaction, workflow_id: int, trigger_id: int, problem: str) -> None:
        trigger = triggers_by_id(tx, [trigger_id])[trigger_id]
        # Not in the schedule's own zone: its timing may be just what cannot be read.
        facts = Facts(tx.now, trigger=trigger.name, reason=fit_reason(problem))
        record(tx, [Change(IncidentKey(workflow_id, AlertKind.TRIGGER), facts)])

    def attempts_ended(self, tx: Transaction, ended: Sequence[Ended]) -> None:
        succeeded = {outcome.claim.workflow_id: program for outcome, program in ended if outcome.state == "succeeded"}
        failed = {outcome.claim.workflow_id for outcome, _ in ended if _is_failure(outcome)}
        troubled = failed | failing_workflows(tx, succeeded)
        mark_successes(tx, [each for each, program in succeeded.items() if program.data.get("expect_success_within")])
        changes = []
        if troubled:
            for outcome in sorted((outcome for outcome, _ in ended), key=lambda outcome: outcome.finished_at):
                if _is_failure(outcome):
                    changes.append(_occurred(AlertKind.FAILURE, outcome))
                elif outcome.state == RunState.SUCCEEDED and outcome.claim.workflow_id in troubled:
                    changes.append(Change(IncidentKey(outcome.claim.workflow_id, AlertKind.FAILURE), None))
        record(tx, changes + _reports(tx, ended))


def _is_failure(outcome: Outcome) -> bool:
    """A failure that will be retried is not one yet. A dead worker is news either way."""
    return outcome.state in FAILURES and (outcome.retry_at is None or outcome.state == RunState.LOST)


def _reports(tx: Transaction, ended: Sequence[Ended]) -> list[Change]:
    asked = [
        (outcome, program.data["notify"].get("on", ()))
        for outcome, program in ended
        if program.data.get("notify") and outcome.retry_at is None
    ]
    with_output = runs_with_output(tx, [outcome.claim.run_id for outcome, events in asked if "output" in events])
    changes = []
    for outcome, events in asked:
        if outcome.claim.run_id in with_output:
            changes.append(_occurred(AlertKind.OUTPUT, outcome))
        elif "success" in events and outcome.state == RunState.SUCCEEDED:
            changes.append(_occurred(AlertKind.SUCCESS, outcome))
    return changes


def _occurred(kind: AlertKind, outcome: Outcome) -> Change:
    claim = outcome.claim
    facts = Facts(
        at=outcome.finished_at,
        timezone=zone_of(claim.timing),
        run_id=claim.run_id,
        trigger=claim.trigger,
        due_at=claim.due_at,
        state=outcome.state,
        reason=outcome.reason and fit_reason(outcome.reason),
        retry_at=outcome.retry_at,
    )
    return Change(IncidentKey(claim.workflow_id, kind), facts)
