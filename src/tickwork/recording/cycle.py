"""The two halves of `video-project`: a cycle's items are the channels that need a call, and a batch makes the calls.

A cycle waits only briefly for its calls. Those to a slow or dead recorder then finish in the background, within the
batch's timeout, while their channels are held in the store. So no recorder can keep the next cycle from the others.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, groupby, islice

from tickwork.model.connection import Connections
from tickwork.model.durations import millis
from tickwork.model.errors import StepError, StoreUnavailableError
from tickwork.model.values import Json
from tickwork.operations.task_table_rows import batching_of
from tickwork.recording.switching import Job, Switching, Traffic
from tickwork.recording.wanting import open_plans, wake_or_rest
from tickwork.store.database import Database
from tickwork.store.recording import has_work, lock_recording, plans_of, recorders_of
from tickwork.store.recording_switches import DueChannel, due_channels, hold_channels, origin_of
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import workflows_by_id

WAIT_SECONDS = 0.5
# Keeps a steady cycle short, however many channels are on.
CHECKS_PER_SECOND = 20
# Also how long a crash in the middle of a call can leave a channel alone.
MAX_BATCH_SECONDS = 120.0
HOLD_MARGIN_MS = 2000

log = logging.getLogger("tickwork")


class Cycles:
    """One for each node. Its coroutines run on the worker's event loop."""

    def __init__(self, database: Database, connections_of: Callable[[int], Connections]) -> None:
        self._database = database
        self._connections_of = connections_of
        self._traffic: defaultdict[int, Traffic] = defaultdict(Traffic)
        self._calling: set[asyncio.Task[None]] = set()
        self._last_cycles: dict[int, tuple[int, int]] = {}
        """By workspace: when this node last checked channels, and the recorder that it ended with."""

    async def due(self, run_id: int) -> list[int]:
        return await asyncio.to_thread(self._due, run_id)

    async def switch(self, run_id: int, channel_ids: Sequence[int]) -> Json:
        jobs = await asyncio.to_thread(self._database.transact, lambda tx: _hold(tx, run_id, channel_ids))
        switchings = [
            Switching(self._database, self._connections_of(job.workspace_id), job, self._traffic[job.recorder.id])
            for job in jobs
        ]
        tasks = [asyncio.create_task(each.run()) for each in switchings]
        for task in tasks:
            self._calling.add(task)
            task.add_done_callback(self._forget)
        try:
            if tasks:
                await asyncio.wait(tasks, timeout=WAIT_SECONDS)
        except asyncio.CancelledError:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            raise
        if failure := next((task.exception() for task in tasks if task.done() and task.exception()), None):
            raise StepError(f"{type(failure).__name__}: {failure}")
        return {each.job.recorder.name: each.summary for each in switchings}

    def _forget(self, task: "asyncio.Task[None]") -> None:
        self._calling.discard(task)
        # Its channels fall due again when their hold ends.
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, StoreUnavailableError):
            log.error("a batch of video-project failed", exc_info=error)

    def _due(self, run_id: int) -> list[int]:
        with self._database.read() as tx:
            workspace_id, _ = origin_of(tx, run_id)
            plans = plans_of(tx, workspace_id)
            due = due_channels(tx, workspace_id, open_plans(plans, tx.now))
            may_rest = not any(plan.enabled for plan in plans) and not has_work(tx, workspace_id)
        if may_rest:
            self._database.transact(lambda tx: wake_or_rest(tx, workspace_id))
        urgent = [each.id for each in due if each.is_urgent]
        return urgent + self._checks([each for each in due if not each.is_urgent], workspace_id, tx.now)

    def _checks(self, due: list[DueChannel], workspace_id: int, now: int) -> list[int]:
        """Recorders take turns, so that one that has restarted is soon found out."""
        checked_at, last_recorder = self._last_cycles.get(workspace_id, (now, 0))
        most = CHECKS_PER_SECOND * max(round((now - checked_at) / 1000), 1)
        later = (each for each in due if each.recorder_id > last_recorder)
        chosen = list(islice(chain(later, (each for each in due if each.recorder_id <= last_recorder)), most))
        self._last_cycles[workspace_id] = now, chosen[-1].recorder_id if chosen else last_recorder
        return [each.id for each in chosen]


def _hold(tx: Transaction, run_id: int, channel_ids: Sequence[int]) -> list[Job]:
    """What is wanted is worked out again here, since a batch may start late or be retried."""
    workspace_id, workflow_id = origin_of(tx, run_id)
    lock_recording(tx, workspace_id)
    timeout = batching_of(workflows_by_id(tx, [workflow_id])[workflow_id]).timeout
    seconds = min(timeout or MAX_BATCH_SECONDS, MAX_BATCH_SECONDS)
    wanting = open_plans(plans_of(tx, workspace_id), tx.now)
    held = hold_channels(tx, channel_ids, wanting, tx.now + millis(seconds) + HOLD_MARGIN_MS)
    recorders = {recorder.id: recorder for recorder in recorders_of(tx, workspace_id)}
    by_recorder = groupby(sorted(held, key=lambda each: each.recorder_id), lambda each: each.recorder_id)
    return [Job(workspace_id, workflow_id, recorders[key], list(group), seconds) for key, group in by_recorder]
