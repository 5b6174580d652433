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


class WaitFacts(NamedTuple):
    """What a wait's text is made from, for those who say it in another language. Each kind has its own."""

    behind_run: int | None = None
    limit: int | None = None
    limit_key: str | None = None
    until: int | None = None
    slots: int | None = None
    busy: int | None = None
    machines: Sequence[str] = ()
    labels: Sequence[str] = ()
    tasks: Sequence[str] = ()


class Wait(NamedTuple):
    kind: WaitKind
    text: str
    facts: WaitFacts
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
    firsts, lasts = ({run.lane: run for run in order} for order in (reversed(ready), ready))
    for lane, first in firsts.items():
        places |= queue_places(tx, first, lasts[lane])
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
            holder = self._holder(run.overlap_gate)
            return Wait("overlap", f"waits behind run {holder} of the same schedule", WaitFacts(behind_run=holder))
        if run.stage == Stage.BEHIND_LIMIT:
            key = gate_key(run.limit_gate or "")
            shared = "" if key is None else f' on "{key}"'
            text = f"waits for room under the concurrency limit of {run.capacity}{shared}"
            return Wait("concurrency", text, WaitFacts(limit=run.capacity, limit_key=key))
        if run.stage == Stage.DELAYED:
            until = run.ready_at or run.due_at
            time, facts = from_millis(until, zone_of(run.timing)).isoformat(timespec="seconds"), WaitFacts(until=until)
            if run.attempt == 0:
                return Wait("time", f"waits for its time, {time}", facts)
            after = f", after: {run.reason}" if run.reason else ""
            return Wait("retry", f"waits for its retry at {time}{after}", facts)
        if not (workers := self.workers_for(run)):
            needs = self._needs(run)
            return Wait("worker", f"waits for a worker: {_missing_worker(needs)}", needs, place)
        slots = sum(node.slots for node in workers)
        busy = sum(self._busy().get(node.id, 0) for node in workers)
        where = f"place {place:,}" if place else f"beyond place {MAX_COUNTED_PLACE:,}"
        text = f"waits for a free slot: {busy} of {slots} busy, {where} in the queue"
        return Wait("slot", text, WaitFacts(slots=slots, busy=busy), place)

    def _needs(self, run: StoredRun) -> WaitFacts:
        return WaitFacts(
            machines=[tag.removeprefix(MACHINE) for tag in tags_of(run.lane) if tag.startswith(MACHINE)],
            labels=labels_of(run.lane),
            tasks=sorted(self._tasks(run.version_id)) if needs_handlers(run.lane) else (),
        )


def _missing_worker(needs: WaitFacts) -> str:
    parts = [f"on {machine}" for machine in needs.machines]
    if needs.labels:
        parts.append(f"with the label{'s' * (len(needs.labels) > 1)} {', '.join(needs.labels)}")
    if needs.tasks:
        parts.append(f"with the task {', '.join(needs.tasks)} loaded")
    return f"no worker {' and '.join(parts)} is up" if parts else "no worker is up"
