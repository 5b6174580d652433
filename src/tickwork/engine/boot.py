"""Fires boot triggers: once for each boot of a machine with a worker for the workflow, not at each restart."""

import json
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tickwork.engine.options import Service, Watcher
from tickwork.engine.recorder import tell
from tickwork.model.durations import millis
from tickwork.model.lanes import lane_of, machine_tag, tags_of
from tickwork.model.runs import Cause, Gap, NewRun, Route, RunState
from tickwork.model.workflows import StoredWorkflow
from tickwork.store.boots import BootTrigger, answer_boot, unanswered_boot_triggers
from tickwork.store.database import Database
from tickwork.store.due_history import version_at
from tickwork.store.gates import lock_gates
from tickwork.store.nodes import live_nodes
from tickwork.store.positions import Fired
from tickwork.store.queue import add_gaps, add_runs
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import workflows_by_id

# A trigger may be waiting for its workflow to wake, or for this node's heartbeat after an outage.
AGAIN_SECONDS = 30.0
# No trigger can appear before a boot that has happened, so there is nothing left to look for.
DONE_SECONDS = 86_400.0


class Boot(NamedTuple):
    id: str
    host: str
    uptime: float


def current_boot() -> Boot:
    if hasattr(time, "CLOCK_BOOTTIME"):
        identity, clock = Path("/proc/sys/kernel/random/boot_id").read_text(), time.CLOCK_BOOTTIME
    else:
        # macOS, whose monotonic clock counts sleep as Linux's boot clock does.
        identity = subprocess.check_output(["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"], text=True)
        clock = time.CLOCK_MONOTONIC
    return Boot(identity.strip(), socket.gethostname(), time.clock_gettime(clock))


class BootWatch(Service):
    def __init__(
        self, database: Database, watchers: Sequence[Watcher], read_boot: Callable[[], Boot] = current_boot
    ) -> None:
        self._database = database
        self._watchers = watchers
        self.read_boot = read_boot

    def step(self) -> float:
        boot = self.read_boot()
        with self._database.read() as tx:
            booted_at = tx.now - millis(boot.uptime)
            if not unanswered_boot_triggers(tx, boot.id, booted_at):
                return DONE_SECONDS
            due = _due_here(tx, boot, booted_at)
        if due:
            self._database.transact(lambda tx: self._fire(tx, boot, booted_at))
        return AGAIN_SECONDS

    def _fire(self, tx: Transaction, boot: Boot, booted_at: int) -> None:
        lock_gates(tx)
        runs: list[NewRun] = []
        gaps: list[tuple[Route, int, Gap]] = []
        for trigger, workflow in _due_here(tx, boot, booted_at):
            wanted = workflow.active and trigger.runs_left != 0
            if wanted and trigger.paused_by is not None:
                gap = Gap(RunState.SKIPPED, Cause.PAUSE, f"paused by {trigger.paused_by}", tx.now, tx.now)
                gaps.append((workflow.route, trigger.id, gap))
            elif wanted:
                # No overlap gate: one machine's start-up has no reason to wait for another's.
                lane = lane_of([*tags_of(workflow.route.lane), machine_tag(boot.host)])
                runs.append(NewRun(workflow.route._replace(lane=lane), tx.now, trigger.id, trigger.variables))
            answer_boot(tx, trigger.id, boot.id, with_run=wanted and trigger.paused_by is None)
        fired = Fired(runs, add_runs(tx, runs), gaps, add_gaps(tx, gaps))
        tell(tx, self._watchers, lambda watcher: watcher.triggers_fired(tx, fired))


def _due_here(tx: Transaction, boot: Boot, booted_at: int) -> list[tuple[BootTrigger, StoredWorkflow]]:
    workers = [node for node in live_nodes(tx) if node.host == boot.host]
    triggers = unanswered_boot_triggers(tx, boot.id, booted_at)
    workflows = workflows_by_id(tx, {trigger.workflow_id for trigger in triggers})
    due = []
    for trigger in triggers:
        workflow = workflows[trigger.workflow_id]
        if workflow.dormant or not any(worker.serves(workflow.route.lane) for worker in workers):
            continue
        # Enabling a workflow or pointing it at this machine is like adding it: it counts from the next boot.
        then = json.loads((version_at(tx, workflow.id, booted_at) or workflow.version).definition)
        if then.get("enabled", True) and any(worker.serves(lane_of(then.get("labels", ()))) for worker in workers):
            due.append((trigger, workflow))
    return due
