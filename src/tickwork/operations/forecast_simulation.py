"""Plays the queue forward with the engine's rules: a schedule's gate, then the concurrency gate, then a free slot."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from typing import Literal

from tickwork.model.firing import overlap_refusal
from tickwork.model.runs import BACKFILL_RANK

Obstacle = Literal["overlap", "concurrency", "slot", "worker"]
Queue = list[tuple[int, int, int, "Run"]]
NEVER = 2**62


@dataclass(slots=True, eq=False)
class Worker:
    slots: int
    busy: int = 0


@dataclass(slots=True, eq=False)
class Lane:
    workers: list[Worker]
    ready: Queue = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Gate:
    holders: int = 0
    parked: Queue = field(default_factory=list)
    unfinished: list["Run"] = field(default_factory=list)
    """Of a schedule's gate: the runs that count for its overlap."""


@dataclass(slots=True, eq=False)
class Job:
    """What the runs of one schedule have in common."""

    workflow_id: int
    trigger: str | None
    lane: Lane
    rank: int
    duration: int
    overlap_gate: Gate | None = None
    limit_gate: Gate | None = None
    capacity: int = 0
    overlap: str | None = None
    """None for a run that is queued already, and so can no longer be skipped."""
    max_waiting: int = 0
    runs_left: int | None = None


@dataclass(slots=True, eq=False)
class Run:
    due_at: int
    job: Job
    id: int | None = None
    starts_at: int | None = None
    waits_from: int | None = None
    """In place of the due time, for a backfilled run: its due time was long past when it was queued."""
    ends_at: int | None = None
    waits_for: Obstacle | None = None
    fate: Literal["skipped", "replaced", "unmade"] | None = None
    """Unmade: past its schedule's `max_runs`."""
    worker: Worker | None = None
    gates_passed: int = 0


class Simulation:
    def __init__(self, lanes: Sequence[Lane]) -> None:
        self._lanes = [lane for lane in lanes if lane.workers]
        self._ending: list[tuple[int, int, Run]] = []
        self._order = count()

    def hold(self, run: Run, worker: Worker | None, ends_at: int) -> None:
        """Take in a run that is running already."""
        job = run.job
        for gate in filter(None, (job.overlap_gate, job.limit_gate)):
            gate.holders += 1
        if job.overlap_gate and job.rank != BACKFILL_RANK:
            job.overlap_gate.unfinished.append(run)
        run.worker, run.ends_at, run.gates_passed = worker or Worker(0), ends_at, 2
        run.worker.busy += 1
        heappush(self._ending, (ends_at, next(self._order), run))

    def play(self, arrivals: Iterable[tuple[int, Run | tuple[Worker, int]]]) -> None:
        """In the order of their times: runs, and changes to a worker's busy slots. Goes on until all have ended."""
        ending, now = self._ending, None
        for time, arrival in (*arrivals, (NEVER, None)):
            if time != now:
                if now is not None:
                    self._claim(now)
                while ending and (end := ending[0][0]) <= time:
                    while ending and ending[0][0] == end:
                        if (ended := heappop(ending)[2]).fate is None:
                            self._leave(ended)
                    if end < time:
                        self._claim(end)
                now = time
            if isinstance(arrival, Run):
                self._arrive(arrival, time)
            elif arrival is not None:
                arrival[0].busy += arrival[1]

    def _arrive(self, run: Run, now: int) -> None:
        job = run.job
        gate = job.overlap_gate
        if job.runs_left == 0:
            run.fate = "unmade"
            return
        if gate and gate.unfinished and job.overlap:
            if overlap_refusal(job.overlap, len(gate.unfinished), job.max_waiting):
                run.fate = "skipped"
                return
            for old in gate.unfinished[::-1] if job.overlap == "replace" else ():
                old.fate, old.ends_at = "replaced", now
                self._leave(old)
        if job.runs_left is not None:
            job.runs_left -= 1
        if gate is not None:
            if job.rank != BACKFILL_RANK:
                gate.unfinished.append(run)
            if gate.holders:
                self._park(gate.parked, run, "overlap")
                return
            gate.holders = 1
        self._towards_limit(run)

    def _towards_limit(self, run: Run) -> None:
        run.gates_passed = 1
        if (gate := run.job.limit_gate) is not None:
            if gate.holders >= run.job.capacity:
                self._park(gate.parked, run, "concurrency")
                return
            gate.holders += 1
        run.gates_passed = 2
        heappush(run.job.lane.ready, (run.job.rank, run.due_at, next(self._order), run))

    def _park(self, queue: Queue, run: Run, obstacle: Obstacle) -> None:
        run.waits_for = run.waits_for or obstacle
        heappush(queue, (run.job.rank, run.due_at, next(self._order), run))

    def _leave(self, run: Run) -> None:
        job = run.job
        if run.worker is not None:
            run.worker.busy -= 1
        if (gate := job.limit_gate) is not None and run.gates_passed == 2:
            gate.holders -= 1
            while (head := _head(gate.parked)) and gate.holders < head.job.capacity:
                self._towards_limit(heappop(gate.parked)[3])
        if (gate := job.overlap_gate) is not None:
            if job.rank != BACKFILL_RANK:
                gate.unfinished.remove(run)
            if run.gates_passed:
                gate.holders -= 1
                if gate.parked and not gate.holders and _head(gate.parked):
                    gate.holders = 1
                    self._towards_limit(heappop(gate.parked)[3])

    def _claim(self, now: int) -> None:
        lanes = [lane for lane in self._lanes if lane.ready]
        while lanes:
            lane = lanes[0] if len(lanes) == 1 else min(lanes, key=lambda each: each.ready[0])
            for worker in lane.workers:
                if worker.busy < worker.slots:
                    if (run := heappop(lane.ready)[3]).fate is None:
                        worker.busy += 1
                        run.worker, run.starts_at, run.ends_at = worker, now, now + run.job.duration
                        heappush(self._ending, (now + run.job.duration, next(self._order), run))
                    if not lane.ready:
                        lanes.remove(lane)
                    break
            else:
                lanes.remove(lane)


def _head(queue: Queue) -> Run | None:
    while queue and queue[0][3].fate is not None:
        heappop(queue)
    return queue[0][3] if queue else None
