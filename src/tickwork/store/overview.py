"""What the overview reads. However long the history or the queue, each query visits a bounded number of runs."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, case, func, literal_column, select

from tickwork.model.runs import BACKFILL_RANK, Stage
from tickwork.model.workflows import StoredWorkflow
from tickwork.store.alert_records import AlertKind, Facts
from tickwork.store.sql import among, at_stage, constant
from tickwork.store.tables.alerts import incidents
from tickwork.store.tables.polls import polls
from tickwork.store.tables.runs import runs
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import find_workflows


class OpenIncident(NamedTuple):
    workflow: str
    title: str | None
    facts: Facts


class Backlog(NamedTuple):
    """One workflow's runs that are due and have not started."""

    size: int
    first_id: int
    since: int


class BrokenTrigger(NamedTuple):
    workflow: str
    title: str | None
    trigger: str
    problem: str


class Tally(NamedTuple):
    bucket: int
    state: str
    lateness: int | None
    """How many of the edges the wait for a first attempt reached."""
    size: int


def _in_use(workspace_id: int) -> ColumnElement[bool]:
    # Adding zero keeps the planner from starting at the workflows, of which few are in trouble.
    return (workflows.c.workspace_id + 0 == workspace_id) & workflows.c.retired_at.is_(None)


def open_incidents(tx: Transaction, workspace_id: int, kind: AlertKind, limit: int) -> tuple[list[OpenIncident], int]:
    """The latest ones, and how many there are in all."""
    query = (
        select(workflows.c.name, workflows.c.title, incidents.c.facts, func.count().over())
        .join_from(incidents, workflows)
        .where(incidents.c.kind == kind.value, incidents.c.ongoing, _in_use(workspace_id))
    )
    rows = tx.execute(query.order_by(incidents.c.changed_at.desc(), workflows.c.name).limit(limit)).all()
    return [OpenIncident(row[0], row[1], Facts.from_text(row[2])) for row in rows], rows[0][3] if rows else 0


def backlogs(tx: Transaction, workspace_id: int, most: int) -> list[Backlog]:
    """Longest wait first, out of `most` runs at each stage."""
    found: dict[int, Backlog] = {}
    for stage in (Stage.READY, Stage.BEHIND_LIMIT, Stage.BEHIND_OVERLAP):
        # A retry has waited since its own time came, and a backfill since it was asked for.
        since = case((runs.c.rank == constant(BACKFILL_RANK), runs.c.created_at), else_=runs.c.due_at)
        since = case((runs.c.attempt > constant(0), func.coalesce(runs.c.ready_at, since)), else_=since)
        waiting = select(runs.c.workflow_id, runs.c.id, since.label("since"))
        waiting = waiting.where(at_stage(stage), runs.c.workspace_id + 0 == workspace_id)
        some = waiting.limit(most).subquery()
        query = select(some.c.workflow_id, func.count(), func.min(some.c.id), func.min(some.c.since))
        for workflow_id, size, first_id, oldest in tx.execute(query.group_by(some.c.workflow_id)):
            old = found.get(workflow_id, Backlog(0, first_id, oldest))
            found[workflow_id] = Backlog(old.size + size, min(old.first_id, first_id), min(old.since, oldest))
    return sorted(found.values(), key=lambda backlog: backlog.since)


def count_running(tx: Transaction, workspace_id: int) -> int:
    running = at_stage(Stage.RUNNING), runs.c.workspace_id + 0 == workspace_id
    return int(tx.execute(select(func.count()).where(*running)).scalar_one())


def count_workflows(tx: Transaction, workspace_id: int) -> int:
    """Dormant ones, such as a recording task without plans, are nobody's work yet."""
    return int(tx.execute(select(func.count()).where(_in_use(workspace_id), ~workflows.c.dormant)).scalar_one())


def workflow_titles(tx: Transaction, workspace_id: int, names: Collection[str] | None, limit: int) -> dict[str, str]:
    """By id, in order. An id stands in for a missing title."""
    query = select(workflows.c.name, func.coalesce(workflows.c.title, workflows.c.name))
    query = query.where(workflows.c.workspace_id == workspace_id, workflows.c.retired_at.is_(None))
    if names is not None:
        query = query.where(among(workflows.c.name, names))
    return dict(tx.execute(query.order_by(workflows.c.name).limit(limit)).all())


def broken_triggers(tx: Transaction, workspace_id: int, limit: int) -> list[BrokenTrigger]:
    named = workflows.c.name, workflows.c.title, triggers.c.name
    query = select(*named, triggers.c.problem).join_from(triggers, workflows)
    query = query.where(triggers.c.problem.is_not(None), triggers.c.retired_at.is_(None), _in_use(workspace_id))
    return list(map(BrokenTrigger._make, tx.execute(query.limit(limit))))


def workflows_with_bad_polls(tx: Transaction, workspace_id: int, due_before: int, limit: int) -> list[StoredWorkflow]:
    """Those at work that have a poll which failed last time, or is overdue."""
    bad = (polls.c.failures > 0) | (polls.c.poll_at < due_before)
    ids = select(triggers.c.workflow_id).join(polls).where(bad, triggers.c.retired_at.is_(None))
    at_work = workflows.c.enabled & workflows.c.paused_by.is_(None)
    return find_workflows(tx, workflows.c.id.in_(ids) & _in_use(workspace_id) & at_work, limit)


def history_floor(tx: Transaction, workspace_id: int, most: int) -> tuple[int, int] | None:
    """The id and the time of making of the run that comes before the newest `most`, if there is one."""
    ids = select(runs.c.id).where(runs.c.workspace_id == workspace_id).order_by(runs.c.id.desc()).offset(most).limit(1)
    query = select(runs.c.id, runs.c.created_at).where(runs.c.id == ids.correlate(None).scalar_subquery())
    row = tx.execute(query).first()
    return None if row is None else (row.id, row.created_at)


def tally_runs(
    tx: Transaction, workspace_id: int, after_id: int, since: int, width: int, edges: tuple[int, ...]
) -> list[Tally]:
    """The runs due from `since` until now, in buckets of `width`. A stretch of gaps counts where it ends."""
    due_at, wait = func.coalesce(runs.c.last_due_at, runs.c.due_at), runs.c.started_at - runs.c.due_at
    unmeasured = (runs.c.attempt != constant(1)) | (runs.c.rank == constant(BACKFILL_RANK)) | wait.is_(None)
    classes = [(wait < constant(edge), constant(index)) for index, edge in enumerate(edges)]
    lateness = case((unmeasured, None), *classes, else_=constant(len(edges)))
    bucket = (due_at - since) // width
    query = select(bucket, runs.c.state, lateness, func.sum(runs.c["count"])).where(
        runs.c.workspace_id == workspace_id, runs.c.id > after_id, due_at >= since, due_at <= tx.now
    )
    rows = tx.execute(query.group_by(*map(literal_column, "123")))
    return [Tally(int(bucket), state, late, int(size)) for bucket, state, late, size in rows]
