"""Sets a simulation up from the store: the workers, what is queued, and the due times to come.

Schedules too frequent to play run by run are *steady*: they take their average share of the slots, hour by hour.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from math import ceil
from operator import itemgetter
from typing import NamedTuple

from tickwork.model.runs import BACKFILL_RANK, Stage
from tickwork.operations.forecast_simulation import Gate, Job, Lane, Run, Simulation, Worker
from tickwork.schedules.timetable import Timetable, timetable
from tickwork.store.forecast import (
    ComingSchedule,
    QueuedRun,
    coming_schedules,
    named_routes,
    queued_runs,
    usual_durations,
)
from tickwork.store.nodes import live_nodes
from tickwork.store.queue import gate_or_none
from tickwork.store.transaction import Transaction

MAX_PLAYED_RUNS = 100_000
MAX_PLAYED_OF_ONE_SCHEDULE = 12_000
MAX_QUEUED_RUNS = 20_000
STEADY_STRETCHES = 24
# For a workflow that has never run, and for what is left of a run that has outlasted its usual time.
ASSUMED_MS = 1000


class Steady(NamedTuple):
    job: Job
    runs: list[int]
    """In each stretch between two of the load's `edges`."""
    skipped: int


class Load:
    def __init__(self, tx: Transaction, until: int, slots: int | None) -> None:
        """With `slots`, one imagined worker that can run everything stands in for the live ones."""
        self.now, self.until = tx.now, until
        self._schedules = coming_schedules(tx, until)
        self._queued = queued_runs(tx, MAX_QUEUED_RUNS)
        self.queue_is_cut = len(self._queued) == MAX_QUEUED_RUNS
        workflow_ids = {each.workflow_id for each in self._schedules} | {each.workflow_id for each in self._queued}
        self.routes = named_routes(tx, workflow_ids)
        self.durations = usual_durations(tx, workflow_ids)
        self._nodes = [node for node in live_nodes(tx) if node.serves("")]
        self._imagined = None if slots is None else Worker(slots)
        self._workers = {node.id: Worker(node.slots) for node in self._nodes}
        self.slots = sum(node.slots for node in self._nodes) if slots is None else slots
        self._lanes: dict[str, Lane] = {}
        self._gates: defaultdict[int | str, Gate] = defaultdict(Gate)
        self.edges = [self.now + (until - self.now) * n // STEADY_STRETCHES for n in range(STEADY_STRETCHES + 1)]
        self.steady: list[Steady] = []
        self.running: list[Run] = []
        self.runs: list[Run] = []

    def play(self) -> None:
        """Fills `running`, `steady`, and `runs` in the order in which they fall due."""
        arrivals = [*self._waiting(), *self._coming()]
        arrivals.sort(key=itemgetter(0))
        self.runs = [run for _, run in arrivals]
        held = [(queued, self._job_of(queued)) for queued in self._queued if queued.stage == Stage.RUNNING]
        simulation = Simulation(list(self._lanes.values()))
        for queued, job in held:
            self.running.append(run := Run(queued.due_at, job, queued.id, queued.started_at))
            ends_at = max((queued.started_at or 0) + job.duration, self.now + ASSUMED_MS)
            simulation.hold(run, self._imagined or self._workers.get(queued.node_id or 0), ends_at)
        simulation.play(sorted([*self._reservations(), *arrivals], key=itemgetter(0)))

    def _lane(self, name: str) -> Lane:
        if name not in self._lanes:
            live = [self._workers[node.id] for node in self._nodes if node.serves(name)]
            self._lanes[name] = Lane([self._imagined] if self._imagined else live)
        return self._lanes[name]

    def _duration(self, workflow_id: int) -> int:
        return max(self.durations.get(workflow_id, ASSUMED_MS), 1)

    def _job_of(self, run: QueuedRun) -> Job:
        gates = [None if key is None else self._gates[key] for key in (run.overlap_gate, run.limit_gate)]
        place = (self._lane(run.lane), run.rank, self._duration(run.workflow_id))
        return Job(run.workflow_id, run.trigger, *place, gates[0], gates[1], run.capacity or 0)

    def _waiting(self) -> Iterator[tuple[int, Run]]:
        for run in self._queued:
            time = max(run.ready_at or 0, self.now) if run.stage == Stage.DELAYED else self.now
            if run.stage != Stage.RUNNING and time <= self.until:
                due_at = time if run.stage == Stage.DELAYED else run.due_at
                waits_from = time if run.rank == BACKFILL_RANK else None
                yield time, Run(due_at, self._job_of(run), run.id, waits_from=waits_from)

    def _coming(self) -> Iterator[tuple[int, Run]]:
        counted = []
        for schedule in self._schedules:
            try:
                table = timetable(schedule.timing)
            except ValueError:
                # It has a `problem`, and starts nothing.
                continue
            after = max(schedule.next_due_at - 1, self.now)
            counted.append((table.count(after, self.until), schedule, table, after))
        room, times_of, stretches_of = MAX_PLAYED_RUNS, cache(self._run_times), cache(self._runs_by_stretch)
        for due, schedule, table, after in sorted(counted, key=itemgetter(0)):
            job = self._job(schedule)
            if due <= min(room, MAX_PLAYED_OF_ONE_SCHEDULE):
                room -= due
                yield from [(time, Run(time, job)) for time in times_of(table, after)]
            else:
                self.steady.append(self._steady(job, stretches_of(table, after)))

    def _job(self, schedule: ComingSchedule) -> Job:
        _, route = self.routes[schedule.workflow_id]
        limit, capacity = gate_or_none(route, schedule.variables, None)
        return Job(
            workflow_id=schedule.workflow_id,
            trigger=schedule.name,
            lane=self._lane(route.lane),
            rank=-route.priority,
            duration=self._duration(schedule.workflow_id),
            overlap_gate=None if schedule.overlap == "allow" else self._gates[schedule.trigger_id],
            limit_gate=None if limit is None else self._gates[limit],
            capacity=capacity or 0,
            overlap=schedule.overlap,
            max_waiting=schedule.max_waiting,
            runs_left=schedule.runs_left,
        )

    def _run_times(self, table: Timetable, after: int) -> list[int]:
        times, until, following = [], self.until, table.next_run_after
        time = following(after)
        while time is not None and time <= until:
            times.append(time)
            time = following(time)
        return times

    def _runs_by_stretch(self, table: Timetable, after: int) -> list[int]:
        counts = []
        for start, stop in pairwise(self.edges):
            first = table.next_run_after(max(start, after))
            counts.append(0 if first is None else table.count(first - 1, stop))
        return counts

    def _steady(self, job: Job, counts: Sequence[int]) -> Steady:
        length = self.edges[1] - self.edges[0]
        at_once = 1 if job.overlap_gate else job.capacity
        most = ceil(length * at_once / job.duration) if at_once and job.overlap != "replace" else max(counts)
        runs, left = [], sum(counts) if job.runs_left is None else job.runs_left
        for due in counts:
            # With `skip`, a run is followed by the first due time after its end.
            stride = max(ceil(job.duration * due / length - 0.01), 1) if job.overlap == "skip" else 1
            runs.append(min(ceil(due / stride), most, left))
            left -= runs[-1]
        overlaps = job.overlap in ("skip", "queue") and job.runs_left is None
        return Steady(job, runs, sum(counts) - sum(runs) if overlaps else 0)

    def _reservations(self) -> Iterator[tuple[int, tuple[Worker, int]]]:
        """Taking the steady schedules' slots from the workers as each stretch begins, and giving them back."""
        for index, (start, stop) in enumerate(pairwise(self.edges)):
            needs: defaultdict[Lane, float] = defaultdict(float)
            for job, runs, _ in self.steady:
                need = runs[index] * job.duration / (stop - start)
                needs[job.lane] += min(need, 1) if job.overlap_gate else need
            taken: Counter[Worker] = Counter()
            for lane, need in needs.items():
                wanted = round(need)
                # One slot is always left: the queue is first come, first served, so nobody waits for ever.
                wanted = min(wanted, sum(worker.slots - taken[worker] for worker in lane.workers) - 1)
                for worker in lane.workers:
                    share = max(min(wanted, worker.slots - taken[worker]), 0)
                    taken[worker] += share
                    wanted -= share
            for worker, share in taken.items():
                yield from ((start, (worker, share)), (stop, (worker, -share)))
