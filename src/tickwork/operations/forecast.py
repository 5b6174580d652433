"""The coming runs, with their usual durations laid against the slots: which will have to wait, and for how long."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from itertools import islice
from typing import Literal

from tickwork.model.durations import format_duration, millis
from tickwork.model.errors import InvalidInputError
from tickwork.model.roles import Role
from tickwork.operations.caller import Caller
from tickwork.operations.forecast_load import STEADY_STRETCHES, Load
from tickwork.operations.forecast_simulation import Obstacle, Run
from tickwork.operations.views import Moment, View, moment
from tickwork.schedules.zones import machine_zone_name

DAY = 86_400.0
MIN_SECONDS, MAX_SECONDS = 60.0, 31 * DAY
MAX_SLOTS = 1_000_000
MAX_LISTED = 1000
BUCKETS = 96
# A shorter delay is the ordinary work of the queue.
WAIT_MS = 1000


class ComingRun(View):
    workflow: str
    trigger: str | None
    run: int | None
    """Set if it is queued already."""
    due_at: Moment
    starts_at: Moment | None
    """None if it will be skipped, or if no worker can take it."""
    ends_at: Moment | None
    wait_seconds: float | None
    waits_for: Obstacle | None
    fate: Literal["skipped", "replaced"] | None
    """What its schedule's `overlap` will do to it."""


class WorkflowForecast(View):
    id: str
    runs: int
    usual_seconds: float | None
    """None for a workflow that has never run. It is taken to need a second."""
    waiting: int
    longest_wait_seconds: float
    unserved: int
    """Runs that will not start until a worker that is not up now comes."""
    skipped: int
    steady: bool
    """It has a schedule that is counted as an even load, whose own waits are not worked out."""


class Bucket(View):
    starts_at: Moment
    runs: int
    waiting: int
    longest_wait_seconds: float
    busy_slots: float
    """On average, with the work of every workspace."""


class Forecast(View):
    starts_at: Moment
    ends_at: Moment
    slots: int
    runs: int
    waiting: int
    unserved: int
    skipped: int
    longest_wait_seconds: float
    queue_is_cut: bool
    """More runs are queued now than the forecast takes in."""
    workflows: list[WorkflowForecast]
    coming: list[ComingRun]
    """The first runs."""
    waits: list[ComingRun]
    """The runs that will wait longest, in the order of their due times."""
    bucket_seconds: float
    buckets: list[Bucket]


def forecast(caller: Caller, seconds: float = DAY, *, slots: int | None = None, limit: int = 100) -> Forecast:
    """With `slots`, for one worker of that size that can run everything, in place of those that are up."""
    caller.require(Role.VIEWER)
    if not MIN_SECONDS <= seconds <= MAX_SECONDS:
        raise InvalidInputError(
            f"a forecast covers {format_duration(MIN_SECONDS)} to {format_duration(MAX_SECONDS)}", "for"
        )
    if slots is not None and not 1 <= slots <= MAX_SLOTS:
        raise InvalidInputError(f"slots: {slots} is outside 1-{MAX_SLOTS:,}", "slots")
    if not 0 <= limit <= MAX_LISTED:
        raise InvalidInputError(f"limit: {limit} is outside 0-{MAX_LISTED:,}", "limit")
    with caller.database.read() as tx:
        load = Load(tx, tx.now + millis(seconds), slots)
    load.play()
    names = {each: name for each, (name, route) in load.routes.items() if route.workspace_id == caller.workspace.id}
    own = [run for run in load.runs if run.job.workflow_id in names and run.fate != "unmade"]
    late = [run for run in own if _wait(run) >= WAIT_MS or _is_unserved(run)]
    workflows, zone = _workflows(load, names, own, late), machine_zone_name()
    longest = nlargest(limit, late, key=lambda run: float("inf") if run.starts_at is None else _wait(run))
    return Forecast(
        starts_at=moment(load.now, zone),
        ends_at=moment(load.until, zone),
        slots=load.slots,
        runs=sum(each.runs for each in workflows),
        waiting=sum(each.waiting for each in workflows),
        unserved=sum(each.unserved for each in workflows),
        skipped=sum(each.skipped for each in workflows),
        longest_wait_seconds=max((each.longest_wait_seconds for each in workflows), default=0),
        queue_is_cut=load.queue_is_cut,
        workflows=workflows,
        coming=[_view(run, names, zone) for run in islice(own, limit)],
        waits=[_view(run, names, zone) for run in sorted(longest, key=lambda run: run.due_at)],
        bucket_seconds=seconds / BUCKETS,
        buckets=_buckets(load, names, own, late, zone),
    )


def _wait(run: Run) -> int:
    return 0 if run.starts_at is None else run.starts_at - (run.waits_from or run.due_at)


def _is_unserved(run: Run) -> bool:
    return run.starts_at is None and run.fate is None


def _view(run: Run, names: dict[int, str], zone: str) -> ComingRun:
    obstacle: Obstacle | None = (run.waits_for or "slot") if _wait(run) >= WAIT_MS else None
    return ComingRun(
        workflow=names[run.job.workflow_id],
        trigger=run.job.trigger,
        run=run.id,
        due_at=moment(run.due_at, zone),
        starts_at=moment(run.starts_at, zone),
        ends_at=moment(run.ends_at, zone),
        wait_seconds=None if run.starts_at is None else _wait(run) / 1000,
        waits_for="worker" if _is_unserved(run) else obstacle,
        fate=None if run.fate == "unmade" else run.fate,
    )


def _workflows(load: Load, names: dict[int, str], own: Sequence[Run], late: Sequence[Run]) -> list[WorkflowForecast]:
    runs, skipped, steady, unserved = (dict.fromkeys(load.routes, 0) for _ in range(4))
    for run in own:
        (skipped if run.fate == "skipped" else runs)[run.job.workflow_id] += 1
    for job, counts, passed_over in load.steady:
        skipped[job.workflow_id] += passed_over
        steady[job.workflow_id] += sum(counts)
        unserved[job.workflow_id] += 0 if job.lane.workers else sum(counts)
    waits: defaultdict[int, list[int]] = defaultdict(list)
    for run in late:
        if run.starts_at is None:
            unserved[run.job.workflow_id] += 1
        else:
            waits[run.job.workflow_id].append(_wait(run))
    return [
        WorkflowForecast(
            id=name,
            runs=runs[each] + steady[each],
            usual_seconds=load.durations[each] / 1000 if each in load.durations else None,
            waiting=len(waits[each]),
            longest_wait_seconds=max(waits[each], default=0) / 1000,
            unserved=unserved[each],
            skipped=skipped[each],
            steady=steady[each] > 0,
        )
        for each, name in sorted(names.items(), key=lambda pair: pair[1])
        if runs[each] or steady[each] or skipped[each]
    ]


def _buckets(load: Load, names: dict[int, str], own: Sequence[Run], late: Sequence[Run], zone: str) -> list[Bucket]:
    now, until = load.now, load.until
    width = (until - now) / BUCKETS
    runs, waiting, longest, busy = ([0.0] * BUCKETS for _ in range(4))

    def place(time: int) -> int:
        return 0 if time <= now else BUCKETS - 1 if time >= until else int((time - now) / width)

    for run in own:
        runs[place(run.due_at)] += run.fate != "skipped"
    for run in late:
        waiting[index := place(run.due_at)] += 1
        longest[index] = max(longest[index], _wait(run))
    for run in (*load.running, *load.runs):
        if run.starts_at is not None and run.ends_at is not None and run.starts_at < until:
            start, stop = max(run.starts_at - now, 0), min(run.ends_at, until) - now
            for index in range(place(run.starts_at), place(run.ends_at) + 1):
                busy[index] += min(stop, (index + 1) * width) - max(start, index * width)
    share = BUCKETS // STEADY_STRETCHES
    for job, counts, _ in load.steady:
        for index in range(BUCKETS):
            runs[index] += counts[index // share] / share if job.workflow_id in names else 0
            busy[index] += counts[index // share] / share * job.duration if job.lane.workers else 0
    return [
        Bucket(
            starts_at=moment(now + round(index * width), zone),
            runs=round(runs[index]),
            waiting=round(waiting[index]),
            longest_wait_seconds=longest[index] / 1000,
            busy_slots=round(min(busy[index] / width, load.slots), 3),
        )
        for index in range(BUCKETS)
    ]
