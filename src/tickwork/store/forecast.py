"""What is coming for the workers, from every workspace, since all share them."""

from collections import defaultdict
from collections.abc import Collection
from statistics import median_low
from typing import NamedTuple

from sqlalchemy import BigInteger, select

from tickwork.model.runs import Route, RunState
from tickwork.store.positions import ROUTE
from tickwork.store.sql import Batch, Prepared, among, constant
from tickwork.store.tables.runs import runs
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.transaction import Transaction

RUNS_FOR_USUAL_DURATION = 10


class ComingSchedule(NamedTuple):
    trigger_id: int
    name: str
    workflow_id: int
    timing: str
    next_due_at: int
    overlap: str
    max_waiting: int
    runs_left: int | None
    variables: str | None


class QueuedRun(NamedTuple):
    trigger: str | None
    id: int
    workflow_id: int
    stage: int
    lane: str
    rank: int
    due_at: int
    ready_at: int | None
    overlap_gate: int | None
    limit_gate: str | None
    capacity: int | None
    node_id: int | None
    started_at: int | None


def coming_schedules(tx: Transaction, until: int) -> list[ComingSchedule]:
    """Those that are not paused and have a due time by then."""
    query = select(triggers.c.id, *(triggers.c[name] for name in ComingSchedule._fields[1:])).join(workflows)
    unpaused = (triggers.c.paused_by.is_(None), workflows.c.paused_by.is_(None))
    rows = tx.execute(query.where(triggers.c.next_due_at <= until, *unpaused).order_by(triggers.c.id))
    return list(map(ComingSchedule._make, rows))


def queued_runs(tx: Transaction, limit: int) -> list[QueuedRun]:
    """Unfinished runs, those that have come furthest first."""
    trigger = select(triggers.c.name).where(triggers.c.id == runs.c.trigger_id).scalar_subquery()
    query = select(trigger, *(runs.c[name] for name in QueuedRun._fields[1:])).where(runs.c.stage.is_not(None))
    rows = tx.execute(query.order_by(runs.c.stage.desc(), runs.c.rank, runs.c.due_at).limit(limit))
    return list(map(QueuedRun._make, rows))


def named_routes(tx: Transaction, workflow_ids: Collection[int]) -> dict[int, tuple[str, Route]]:
    rows = tx.execute(select(workflows.c.name, *ROUTE).where(among(workflows.c.id, workflow_ids)))
    return {row.id: (row[0], Route._make(row[1:])) for row in rows}


_HAS_ENDED = runs.c.stage.is_(None) & (runs.c.attempt > constant(0)) & runs.c.started_at.is_not(None)
_recent = Batch(workflow_id=BigInteger, first_id=BigInteger)
_OF_WORKFLOW = runs.c.workflow_id == _recent["workflow_id"]
_FIRST_RECENT = Prepared(
    _recent.select(
        _recent["workflow_id"],
        select(runs.c.id)
        .where(_OF_WORKFLOW, _HAS_ENDED)
        .order_by(runs.c.id.desc())
        .offset(constant(RUNS_FOR_USUAL_DURATION - 1))
        .limit(constant(1))
        .correlate(_recent.table)
        .scalar_subquery(),
    )
)
_DURATIONS = Prepared(
    _recent.select(runs.c.workflow_id, runs.c.state, runs.c.finished_at - runs.c.started_at)
    .join(runs, _OF_WORKFLOW & (runs.c.id >= _recent["first_id"]))
    .where(_HAS_ENDED)
)


def usual_durations(tx: Transaction, workflow_ids: Collection[int]) -> dict[int, int]:
    """The median of each workflow's last few runs; of the successful ones among them, if there are any."""
    firsts = tx.rows(_FIRST_RECENT, [(each, 0) for each in workflow_ids])
    succeeded: defaultdict[int, list[int]] = defaultdict(list)
    others: defaultdict[int, list[int]] = defaultdict(list)
    for workflow_id, state, duration in tx.rows(_DURATIONS, [(each, first or 0) for each, first in firsts]):
        (succeeded if state == RunState.SUCCEEDED else others)[workflow_id].append(max(duration, 0))
    return {workflow_id: median_low(durations) for workflow_id, durations in (others | succeeded).items()}
