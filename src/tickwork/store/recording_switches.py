"""Which channels need a call to their recorder, the intention stored before each call, and what came of it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Text, bindparam, case, exists, false, select, update

from tickwork.store.queue import NOW
from tickwork.store.recording import CHANNEL, StoredChannel, forget_unplanned
from tickwork.store.sql import Batch, Prepared, among, encode_batch
from tickwork.store.tables.recording import channels, planned_channels, recorders
from tickwork.store.tables.runs import runs
from tickwork.store.transaction import Transaction


class DueChannel(NamedTuple):
    id: int
    recorder_id: int
    is_urgent: bool
    """Otherwise it is believed to be on, and only due for a check."""


class Report(NamedTuple):
    channel_id: int
    actual: str
    error: str | None
    ask_at: int | None


_HELD = bindparam("held", type_=BigInteger)
_open_plans = Batch(id=BigInteger)
_IS_WANTED = channels.c.id.in_(
    select(planned_channels.c.channel_id).where(planned_channels.c.plan_id.in_(_open_plans.select()))
)
_IS_FREE = channels.c.held_until.is_(None) | (channels.c.held_until <= NOW)
_FLIPS = channels.c.asked_on != _IS_WANTED
# A flip is tried even while the recorder is being left alone, so that the intention is always on record.
_IS_DUE = _FLIPS | ((channels.c.ask_at <= NOW) & (recorders.c.retry_at.is_(None) | (recorders.c.retry_at <= NOW)))
_DUE = Prepared(
    select(channels.c.id, channels.c.recorder_id, _FLIPS | ~channels.c.confirmed)
    .join_from(channels, recorders)
    .where(recorders.c.workspace_id == bindparam("workspace"), _IS_FREE, _IS_DUE)
    .order_by(channels.c.recorder_id, channels.c.ask_at, channels.c.id)
)
_ORIGIN = Prepared(select(runs.c.workspace_id, runs.c.workflow_id).where(runs.c.id == bindparam("run")))


def origin_of(tx: Transaction, run_id: int) -> tuple[int, int]:
    """The ids of a run's workspace and workflow."""
    workspace_id, workflow_id = tx.rows(_ORIGIN, run=run_id)[0]
    return workspace_id, workflow_id


def due_channels(tx: Transaction, workspace_id: int, open_plan_ids: Collection[int]) -> list[DueChannel]:
    plans = encode_batch([(each,) for each in open_plan_ids])
    return list(map(DueChannel._make, tx.rows(_DUE, batch=plans, workspace=workspace_id, now=tx.now)))


def hold_channels(
    tx: Transaction, channel_ids: Collection[int], open_plan_ids: Collection[int], until: int
) -> list[StoredChannel]:
    """Store what is about to be asked of these channels, and return those that no other batch holds."""
    wanted: ColumnElement[bool] = exists().where(
        planned_channels.c.channel_id == channels.c.id, among(planned_channels.c.plan_id, open_plan_ids)
    )
    flips = channels.c.asked_on != wanted
    statement = (
        update(channels)
        .where(among(channels.c.id, channel_ids), _IS_FREE, flips | (channels.c.ask_at <= NOW))
        .values(asked_on=wanted, confirmed=case((flips, false()), else_=channels.c.confirmed))
        .values(ask_at=NOW, held_until=until)
    )
    return sorted(map(StoredChannel._make, tx.execute(statement.returning(*CHANNEL), {"now": tx.now})))


_reports = Batch(id=BigInteger, actual=Text, error=Text, ask_at=BigInteger)
_REPORT = Prepared(
    update(channels)
    .where(channels.c.id == _reports["id"], channels.c.held_until == _HELD)
    .values({name: _reports[name] for name in ("actual", "error", "ask_at")})
    .values(confirmed=_reports["error"].is_(None), checked_at=NOW, held_until=None)
)
_ids = Batch(id=BigInteger)
_RELEASE = Prepared(
    update(channels).where(channels.c.id == _ids["id"], channels.c.held_until == _HELD).values(held_until=None)
)


def release_channels(tx: Transaction, held: Sequence[StoredChannel], reports: Sequence[Report]) -> None:
    """Those without a report stay due. A batch that has lost its hold changes nothing."""
    until = held[0].held_until
    tx.rows(_REPORT, [tuple(each) for each in reports], held=until, now=tx.now)
    if len(reports) < len(held):
        tx.rows(_RELEASE, [(each.id,) for each in held], held=until)
    if stopped := [each.channel_id for each in reports if each.ask_at is None]:
        forget_unplanned(tx, among(channels.c.id, stopped))


def set_health(tx: Transaction, recorder_id: int, problem: str | None, failures: int, retry_at: int | None) -> None:
    statement = update(recorders).where(recorders.c.id == recorder_id)
    tx.execute(statement.values(problem=problem, failures=failures, retry_at=retry_at))
