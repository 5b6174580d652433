"""Which plans are open, and whether `video-project` has anything to do at all."""

from collections.abc import Iterable
from functools import lru_cache

from tickwork.model.workflows import VIDEO_PROJECT
from tickwork.schedules.windows import Windows, parse_windows
from tickwork.store.gates import lock_gates
from tickwork.store.recording import StoredPlan, forget_unplanned, has_work, in_workspace, lock_recording
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import set_dormant, workflows_by_name


@lru_cache(maxsize=4096)
def windows_of(text: str) -> Windows:
    return parse_windows(text)


def open_plans(plans: Iterable[StoredPlan], now: int) -> set[int]:
    return {plan.id for plan in plans if plan.enabled and windows_of(plan.windows).contains(now, plan.timezone)}


def wake_or_rest(tx: Transaction, workspace_id: int) -> None:
    lock_gates(tx)
    lock_recording(tx, workspace_id)
    task = workflows_by_name(tx, workspace_id, [VIDEO_PROJECT])[VIDEO_PROJECT]
    forget_unplanned(tx, in_workspace(workspace_id))
    set_dormant(tx, [task.id], not has_work(tx, workspace_id))
