"""Recorders, recording plans and their channels, as people define them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Text, bindparam, case, delete, exists, func, select, true, update

from tickwork.store.host_access import has_host_access
from tickwork.store.sql import Batch, Prepared, among
from tickwork.store.tables.recording import channels, planned_channels, recorders, recording_plans
from tickwork.store.tables.workspaces import connections
from tickwork.store.transaction import Transaction


class StoredRecorder(NamedTuple):
    id: int
    name: str
    settings: str
    trusted_url: str | None
    problem: str | None
    failures: int
    retry_at: int | None


class StoredPlan(NamedTuple):
    id: int
    name: str
    enabled: bool
    timezone: str
    windows: str
    updated_at: int


class StoredChannel(NamedTuple):
    id: int
    recorder_id: int
    stream: str
    asked_on: bool
    confirmed: bool
    ask_at: int | None
    held_until: int | None
    actual: str
    error: str | None
    checked_at: int | None


CHANNEL = [channels.c[name] for name in StoredChannel._fields]
IS_IDLE = channels.c.ask_at.is_(None)

_TRUSTED_URL = case((~recorders.c.trust_is_lent | has_host_access(recorders.c.workspace_id), recorders.c.trusted_url))
_RECORDERS = Prepared(
    select(*(_TRUSTED_URL if name == "trusted_url" else recorders.c[name] for name in StoredRecorder._fields))
    .where(recorders.c.workspace_id == bindparam("workspace"))
    .order_by(recorders.c.name)
)
_PLANS = Prepared(
    select(*(recording_plans.c[name] for name in StoredPlan._fields))
    .where(recording_plans.c.workspace_id == bindparam("workspace"))
    .order_by(recording_plans.c.name)
)


def lock_recording(tx: Transaction, workspace_id: int) -> None:
    """Held by every writer, after the gate lock if it takes that too."""
    tx.lock(f"recording {workspace_id}")


def in_workspace(workspace_id: int) -> ColumnElement[bool]:
    return channels.c.recorder_id.in_(select(recorders.c.id).where(recorders.c.workspace_id == workspace_id))


def recorders_of(tx: Transaction, workspace_id: int) -> list[StoredRecorder]:
    return list(map(StoredRecorder._make, tx.rows(_RECORDERS, workspace=workspace_id)))


def connection_urls(tx: Transaction, workspace_id: int) -> dict[str, str | None]:
    query = select(connections.c.name, connections.c.url).where(connections.c.workspace_id == workspace_id)
    return dict(tx.execute(query).all())


def save_recorder(
    tx: Transaction, workspace_id: int, name: str, settings: str, trusted_url: str | None, lent: bool
) -> None:
    values = {"settings": settings, "trusted_url": trusted_url, "trust_is_lent": lent, "failures": 0, "retry_at": None}
    statement = tx.upsert(recorders).values(workspace_id=workspace_id, name=name, **values)
    tx.execute(statement.on_conflict_do_update(index_elements=["workspace_id", "name"], set_=values))


def delete_recorder(tx: Transaction, recorder_id: int) -> None:
    tx.execute(delete(recorders).where(recorders.c.id == recorder_id))


def channel_counts(tx: Transaction, workspace_id: int) -> dict[int, int]:
    """By recorder."""
    query = select(channels.c.recorder_id, func.count()).where(in_workspace(workspace_id))
    return dict(tx.execute(query.group_by(channels.c.recorder_id)).all())


def plans_of(tx: Transaction, workspace_id: int) -> list[StoredPlan]:
    return list(map(StoredPlan._make, tx.rows(_PLANS, workspace=workspace_id)))


def save_plan(tx: Transaction, workspace_id: int, name: str, enabled: bool, timezone: str, windows: str) -> int:
    values = {"enabled": enabled, "timezone": timezone, "windows": windows, "updated_at": tx.now}
    statement = tx.upsert(recording_plans).values(workspace_id=workspace_id, name=name, **values)
    statement = statement.on_conflict_do_update(index_elements=["workspace_id", "name"], set_=values)
    plan_id: int = tx.execute(statement.returning(recording_plans.c.id)).scalar_one()
    return plan_id


def delete_plan(tx: Transaction, plan_id: int) -> None:
    tx.execute(delete(recording_plans).where(recording_plans.c.id == plan_id))


def plan_sizes(tx: Transaction, plan_ids: Collection[int]) -> dict[int, int]:
    query = select(planned_channels.c.plan_id, func.count()).where(among(planned_channels.c.plan_id, plan_ids))
    return dict(tx.execute(query.group_by(planned_channels.c.plan_id)).all())


def plans_with(tx: Transaction, channel_ids: Collection[int]) -> list[tuple[int, int]]:
    """Pairs of a channel and a plan that it is in."""
    query = select(planned_channels.c.channel_id, planned_channels.c.plan_id)
    return [(row[0], row[1]) for row in tx.execute(query.where(among(planned_channels.c.channel_id, channel_ids)))]


def find_channels(
    tx: Transaction,
    workspace_id: int,
    *,
    plan_id: int | None = None,
    recorder_id: int | None = None,
    after: int = 0,
    limit: int | None = None,
) -> list[StoredChannel]:
    query = select(*CHANNEL).where(in_workspace(workspace_id), channels.c.id > after)
    if plan_id is not None:
        query = query.join(planned_channels).where(planned_channels.c.plan_id == plan_id)
    if recorder_id is not None:
        query = query.where(channels.c.recorder_id == recorder_id)
    return list(map(StoredChannel._make, tx.execute(query.order_by(channels.c.id).limit(limit))))


_named = Batch(recorder_id=BigInteger, stream=Text)


def add_to_plan(tx: Transaction, plan_id: int, named: Sequence[tuple[int, str]]) -> None:
    """Channels are a recorder's id and a stream."""
    # SQLite needs a WHERE to tell the upsert's ON from a join's.
    new = tx.upsert(channels).from_select(list(_named.c), _named.select().where(true()), include_defaults=False)
    tx.rows(Prepared(new.on_conflict_do_nothing()), named)
    same = (channels.c.recorder_id == _named["recorder_id"]) & (channels.c.stream == _named["stream"])
    pairs = _named.select(bindparam("plan", type_=BigInteger), channels.c.id).join(channels, same).where(true())
    joining = tx.upsert(planned_channels).from_select(["plan_id", "channel_id"], pairs)
    tx.rows(Prepared(joining.on_conflict_do_nothing()), named, plan=plan_id)


def remove_from_plan(tx: Transaction, plan_id: int, channel_ids: Collection[int]) -> None:
    listed = among(planned_channels.c.channel_id, channel_ids)
    tx.execute(delete(planned_channels).where(planned_channels.c.plan_id == plan_id, listed))


def forget_unplanned(tx: Transaction, which: ColumnElement[bool]) -> None:
    """Channels that are in no plan, and are owed no stop."""
    planned = exists().where(planned_channels.c.channel_id == channels.c.id)
    tx.execute(delete(channels).where(which, IS_IDLE, ~planned))


def has_work(tx: Transaction, workspace_id: int) -> bool:
    """Whether there is an enabled plan, or something left to stop."""
    plan = exists().where(recording_plans.c.workspace_id == workspace_id, recording_plans.c.enabled)
    return bool(tx.execute(select(plan | exists().where(in_workspace(workspace_id), ~IS_IDLE))).scalar())


def channels_left_on(tx: Transaction, workspace_id: int, recorder: str) -> int:
    """How many are on or owed a stop, if there is such a recorder and it answers."""
    query = select(func.count()).join_from(channels, recorders).where(~IS_IDLE, recorders.c.problem.is_(None))
    named = (recorders.c.workspace_id == workspace_id) & (recorders.c.name == recorder)
    return int(tx.execute(query.where(named)).scalar_one())


def doubt_channels(tx: Transaction, recorder_id: int) -> None:
    """Have everything that is on, or is owed a stop, asked for again at the first chance."""
    busy = update(channels).where(channels.c.recorder_id == recorder_id, ~IS_IDLE, channels.c.confirmed)
    tx.execute(busy.values(confirmed=False, actual="unknown", ask_at=tx.now))
