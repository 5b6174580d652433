"""What a waiting run waits for, worked out when somebody asks, so that it is never stale."""

from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

from tickwork.engine.attempt import zone_of
from tickwork.model.concurrency import gate_key
from tickwork.model.lanes import MACHINE, labels_of, needs_handlers, tags_of
from tickwork.model.nodes import StoredNode
from tickwork.model.runs import RunState, Stage
from tickwork.schedules.zones import from_millis
from tickwork.store.history import MAX_COUNTED_PLACE, StoredRun, overlap_holder, queue_places
from tickwork.store.nodes import busy_slots, live_nodes, nodes_with_tasks, tasks_needed
from tickwork.store.transaction import Transaction

WaitKind = Literal["time", "retry", "overlap", "concurrency", "worker", "slot"]


class Wait(NamedTuple):
    kind: WaitKind
    text: str
    place: int | None = None
    """From 1, among the ready runs that need the same of a worker. None beyond MAX_COUNTED_PLACE."""


def explain_waits(tx: Transaction, runs: Sequence[StoredRun]) -> dict[int, Wait]:
    """By id, for those of the runs that are waiting."""
    waiting = [run for run in runs if run.state == RunState.WAITING]
    if not waiting:
        return {}
    explainer = Explainer(tx)
    places: dict[int, int] = {}
    ready = sorted((run for run in waiting if run.stage == Stage.READY), key=lambda run: (run.rank, run.due_at, run.id))
    for lane, last in {run.lane: run for run in ready}.items():
        places |= queue_places(tx, lane, last)
    return {run.id: explainer.explain(run, places.get(run.id)) for run in waiting}


class Explainer:
    def __init__(self, tx: Transaction) -> None:
        self._nodes = live_nodes(tx)
        self._busy = cache(lambda: busy_slots(tx))
        self._holder = cache(lambda trigger_id: overlap_holder(tx, trigger_id))
        self._tasks = cache(lambda version_id: frozenset(tasks_needed(tx, version_id)))
        self._loaded = cache(lambda workspace_id, tasks: nodes_with_tasks(tx, workspace_id, tasks))

    def workers_for(self, run: StoredRun) -> list[StoredNode]:
        workers = [node for node in self._nodes if node.serves(run.lane)]
        if workers and needs_handlers(run.lane):
            loaded = self._loaded(run.workspace_id, self._tasks(run.version_id))
            return [node for node in workers if node.id in loaded]
        return workers

    def explain(self, run: StoredRun, place: int | None) -> Wait:
        if run.stage == Stage.BEHIND_OVERLAP:
            return Wait("overlap", f"waits behind run {self._holder(run.overlap_gate)} of the same schedule")
        if run.stage == Stage.BEHIND_LIMIT:
            key = gate_key(run.limit_gate or "")
            shared = "" if key is None else f' on "{key}"'
            return Wait("concurrency", f"waits for room under the concurrency limit of {run.capacity}{shared}")
        if run.stage == Stage.DELAYED:
            time = from_millis(run.ready_at or run.due_at, zone_of(run.timing)).isoformat(timespec="seconds")
            if run.attempt == 0:
                return Wait("time", f"waits for its time, {time}")
            return Wait("retry", f"waits for its retry at {time}" + (f", after: {run.reason}" if run.reason else ""))
        if not (workers := self.workers_for(run)):
            return Wait("worker", f"waits for a worker: {self._missing_worker(run)}", place)
        slots = sum(node.slots for node in workers)
        busy = sum(self._busy().get(node.id, 0) for node in workers)
        where = f"place {place:,}" if place else f"beyond place {MAX_COUNTED_PLACE:,}"
        return Wait("slot", f"waits for a free slot: {busy} of {slots} busy, {where} in the queue", place)

    def _missing_worker(self, run: StoredRun) -> str:
        needs = [f"on {tag.removeprefix(MACHINE)}" for tag in tags_of(run.lane) if tag.startswith(MACHINE)]
        if labels := labels_of(run.lane):
            needs.append(f"with the label{'s' * (len(labels) > 1)} {', '.join(labels)}")
        if needs_handlers(run.lane):
            needs.append(f"with the task {', '.join(sorted(self._tasks(run.version_id)))} loaded")
        return f"no worker {' and '.join(needs)} is up" if needs else "no worker is up"
