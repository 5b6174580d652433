"""The runs that are watched for a delay or a block. Checks read this short list, never the whole queue."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import BigInteger, Text, delete, exists, func, insert, select, update

from tickwork.model.runs import Stage
from tickwork.store.alert_records import AlertKind
from tickwork.store.sql import Batch, Prepared, among, at_stage
from tickwork.store.tables.alerts import incidents, watched_runs
from tickwork.store.tables.runs import output, runs
from tickwork.store.tables.workflows import triggers, versions, workflows
from tickwork.store.transaction import Transaction

CHECKED_AT_ONCE = 500


class Watch(NamedTuple):
    run_id: int
    kind: str
    check_at: int


_watches = Batch(run_id=BigInteger, kind=Text, check_at=BigInteger)
_ADD = Prepared(insert(watched_runs).from_select(list(_watches.c), _watches.select()))
_MOVE = Prepared(
    update(watched_runs)
    .where(watched_runs.c.run_id == _watches["run_id"], watched_runs.c.kind == _watches["kind"])
    .values(check_at=_watches["check_at"])
)
_ids = Batch(id=BigInteger)
_WITH_NOTIFY_DELAY = Prepared(
    _ids.select(versions.c.id)
    .join(versions, versions.c.id == _ids["id"])
    .where(versions.c.definition.like('%"notify_delay"%'))
)
_WITH_OUTPUT = Prepared(_ids.select().where(exists().where(output.c.run_id == _ids["id"]).correlate(_ids.table)))
_NEXT_TIMES = Prepared(
    select(
        select(func.min(watched_runs.c.check_at)).scalar_subquery(),
        select(func.min(incidents.c.wake_at)).where(incidents.c.wake_at.is_not(None)).scalar_subquery(),
    )
)


def versions_with_notify_delay(tx: Transaction, version_ids: Collection[int]) -> set[int]:
    """By their text, which is far quicker than parsing thousands of them, and misses none."""
    return {version_id for (version_id,) in tx.rows(_WITH_NOTIFY_DELAY, [(each,) for each in version_ids])}


def runs_with_output(tx: Transaction, run_ids: Collection[int]) -> set[int]:
    return {run_id for (run_id,) in tx.rows(_WITH_OUTPUT, [(each,) for each in run_ids])}


def add_watches(tx: Transaction, watches: Sequence[Watch]) -> None:
    tx.rows(_ADD, list(map(tuple, watches)))


def next_times(tx: Transaction) -> tuple[int | None, int | None]:
    """When a watched run, and when an incident, next needs looking at."""
    check_at, wake_at = tx.rows(_NEXT_TIMES)[0]
    return check_at, wake_at


def due_watches(tx: Transaction) -> list[Watch]:
    query = select(watched_runs).where(watched_runs.c.check_at <= tx.now)
    return list(map(Watch._make, tx.execute(query.order_by(watched_runs.c.check_at).limit(CHECKED_AT_ONCE))))


def move_watches(tx: Transaction, watches: Sequence[Watch]) -> None:
    tx.rows(_MOVE, list(map(tuple, watches)))


def end_watches(tx: Transaction, watches: Sequence[Watch]) -> set[tuple[int, str]]:
    """Returns those that no other node has ended first."""
    ended: set[tuple[int, str]] = set()
    for kind in (AlertKind.DELAY.value, AlertKind.BLOCKED.value):
        if run_ids := [watch.run_id for watch in watches if watch.kind == kind]:
            statement = delete(watched_runs).where(among(watched_runs.c.run_id, run_ids), watched_runs.c.kind == kind)
            ended |= {(run_id, kind) for run_id in tx.execute(statement.returning(watched_runs.c.run_id)).scalars()}
    return ended


def open_gaps(tx: Transaction, trigger_ids: Collection[int]) -> dict[int, str]:
    """The records of due times after which these schedules have started nothing, each with its kind of schedule."""
    query = select(triggers.c.gap_run_id, triggers.c.kind).where(among(triggers.c.id, trigger_ids))
    return dict(tx.execute(query.where(triggers.c.gap_run_id.is_not(None))).all())


def slot_holders(tx: Transaction, node_ids: Collection[int]) -> list[tuple[int, str, int]]:
    """Workspace, workflow and number of running attempts, the most first."""
    query = (
        select(workflows.c.workspace_id, workflows.c.name, func.count())
        .join_from(runs, workflows, workflows.c.id == runs.c.workflow_id)
        .where(at_stage(Stage.RUNNING), among(runs.c.node_id, node_ids))
        .group_by(workflows.c.workspace_id, workflows.c.name)
    )
    return [(row[0], row[1], row[2]) for row in tx.execute(query.order_by(func.count().desc(), workflows.c.name))]


def count_watches(tx: Transaction) -> int:
    count: int = tx.execute(select(func.count()).select_from(watched_runs)).scalar_one()
    return count
