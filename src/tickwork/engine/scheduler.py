"""Fires due schedules. One that cannot be evaluated is set aside and reported, and the rest go on."""

from collections.abc import Sequence

from tickwork.engine.options import Watcher
from tickwork.engine.recorder import tell
from tickwork.model.firing import DueSchedule, plan_firing
from tickwork.store.positions import due_schedules, record_firings, set_aside
from tickwork.store.transaction import Transaction

# A long burst is cut into chunks, so that its first runs start at once.
SCHEDULES_PER_TURN = 1000
SET_ASIDE_MS = 60_000


def fire_schedules(tx: Transaction, awake_since: int, watchers: Sequence[Watcher]) -> None:
    def fire(schedules: Sequence[DueSchedule]) -> None:
        fired = record_firings(tx, [plan_firing(schedule, tx.now, awake_since) for schedule in schedules])
        tell(tx, watchers, lambda watcher: watcher.triggers_fired(tx, fired))

    def put_aside(schedule: DueSchedule, error: Exception) -> None:
        problem = f"the schedule cannot be evaluated, and is tried again every minute: {error}"
        if set_aside(tx, schedule.trigger_id, problem, tx.now + SET_ASIDE_MS):
            report_trouble(tx, watchers, schedule.workflow_id, schedule.trigger_id, problem)

    tx.together(due_schedules(tx, SCHEDULES_PER_TURN), fire, put_aside)


def report_trouble(
    tx: Transaction, watchers: Sequence[Watcher], workflow_id: int, trigger_id: int, problem: str
) -> None:
    tell(tx, watchers, lambda watcher: watcher.trigger_troubled(tx, workflow_id, trigger_id, problem))
