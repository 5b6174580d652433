"""Raises the alerts that only the passing of time causes, and prunes old ones. Any number of nodes may do so."""

import logging
from functools import partial

from tickwork.engine.alerts.raising import Change, record
from tickwork.engine.alerts.waits import Judge, Verdict
from tickwork.engine.options import Service
from tickwork.engine.programs import Programs
from tickwork.model.durations import millis
from tickwork.store import alert_incidents as incidents
from tickwork.store import alert_watches as watches
from tickwork.store.alert_records import AlertKind, Facts, IncidentKey
from tickwork.store.alert_watches import Watch
from tickwork.store.alerts import delete_alerts, expired_alerts
from tickwork.store.database import Database
from tickwork.store.transaction import Transaction

POLL_SECONDS = 1.0
# So that a steady stream of watched runs is checked in batches.
MIN_PAUSE_SECONDS = 0.25
BREATH_SECONDS = 0.02
SWEEP_SECONDS = 5.0
PRUNE_SECONDS = 3600.0

log = logging.getLogger("tickwork")


class Lookout(Service):
    def __init__(self, database: Database, keep_for: float) -> None:
        self._database = database
        self._keep_ms = millis(keep_for)
        self._programs = Programs()
        self._sweep_at = self._prune_at = float("-inf")

    def step(self) -> float:
        database = self._database
        with database.read() as tx:
            check_at, wake_at = watches.next_times(tx)
        pause = POLL_SECONDS
        if check_at is not None:
            pause = min(max((check_at - tx.now) / 1000, MIN_PAUSE_SECONDS), POLL_SECONDS)
            if check_at <= tx.now and self._check_watches() == watches.CHECKED_AT_ONCE:
                pause = BREATH_SECONDS
        if (elapsed := database.clock.monotonic()) >= self._sweep_at:
            self._sweep_at = elapsed + SWEEP_SECONDS
            self._sweep()
        if wake_at is not None and wake_at <= tx.now:
            database.transact(_wake_incidents, careful=True)
        if elapsed >= self._prune_at and not self._prune():
            self._prune_at = elapsed + PRUNE_SECONDS
        return pause

    def _check_watches(self) -> int:
        with self._database.read() as tx:
            due = sorted(watches.due_watches(tx))
            judge = Judge(tx, due, self._programs)
            verdicts = {watch: _judge_or_drop(tx, judge, watch) for watch in due}
        self._database.transact(partial(_carry_out, verdicts=verdicts), careful=True)
        return len(due)

    def _sweep(self) -> None:
        with self._database.read() as tx:
            needed = incidents.marks_are_stale(tx) or incidents.newly_overdue(tx) or any(incidents.ended_conditions(tx))
        if needed:
            self._database.transact(_follow_conditions, careful=True)

    def _prune(self) -> bool:
        with self._database.read() as tx:
            expired = expired_alerts(tx, tx.now - self._keep_ms)
        if expired:
            self._database.transact(lambda tx: delete_alerts(tx, expired))
        return bool(expired)


def _judge_or_drop(tx: Transaction, judge: Judge, watch: Watch) -> Verdict:
    try:
        return judge.judge(watch)
    except Exception as error:
        if tx.backend.outage(error) is not None:
            raise
        _complain(watch, error)
        return Verdict()


def _carry_out(tx: Transaction, verdicts: dict[Watch, Verdict]) -> None:
    incidents.lock_incidents(tx)
    later = [watch._replace(check_at=at) for watch, (_, at) in verdicts.items() if at is not None]
    watches.move_watches(tx, later)
    ours = watches.end_watches(tx, [watch for watch, (_, at) in verdicts.items() if at is None])
    _record_apart(tx, [change for watch, (change, _) in verdicts.items() if change and watch[:2] in ours])


def _wake_incidents(tx: Transaction) -> None:
    incidents.lock_incidents(tx)
    tx.each(incidents.due_incidents(tx), lambda key: record(tx, [], [key]), _complain)


def _follow_conditions(tx: Transaction) -> None:
    # Read again under the lock, since another node may have been here first.
    incidents.lock_incidents(tx)
    incidents.renew_marks(tx)
    recovered, switched_off = incidents.ended_conditions(tx)
    incidents.delete_incidents(tx, switched_off)
    overdue = [
        Change(IncidentKey(workflow_id, AlertKind.OVERDUE), Facts(tx.now, within=within, due_at=since + within))
        for workflow_id, within, since in incidents.newly_overdue(tx)
    ]
    _record_apart(tx, [*(Change(key, None) for key in recovered), *overdue])


def _record_apart(tx: Transaction, changes: list[Change]) -> None:
    """Workflow by workflow, so that one whose alert cannot be written does not silence the rest."""
    by_workflow: dict[int, list[Change]] = {}
    for change in changes:
        by_workflow.setdefault(change.key.workflow_id, []).append(change)
    tx.each(list(by_workflow.values()), partial(record, tx), _complain)


def _complain(_what: object, error: Exception) -> None:
    log.error("an alert could not be raised", exc_info=error)
