"""App triggers' positions and leases. Only the holder of a poll's token can move its position."""

import secrets
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Integer,
    Text,
    bindparam,
    case,
    delete,
    func,
    insert,
    select,
    update,
)

from tickwork.schedules.days import DAY_MS
from tickwork.store.positions import IS_ACTIVE
from tickwork.store.queue import NOW, fit_reason
from tickwork.store.seen_keys import forget_all
from tickwork.store.sql import Batch, Prepared, among
from tickwork.store.tables.polls import polls, seen_keys
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.transaction import Transaction

LEASE_MS = 10_000
# A program may add a schedule under the name of a retired trigger, which brings its row back.
RETIRED_AT = func.coalesce(
    triggers.c.retired_at, workflows.c.retired_at, case((~triggers.c.declared, triggers.c.created_at))
)
IS_RUNNING = IS_ACTIVE & workflows.c.paused_by.is_(None) & triggers.c.paused_by.is_(None) & RETIRED_AT.is_(None)
WITH_WORKFLOWS = polls.join(triggers).join(workflows)


class Start(NamedTuple):
    """Where an app trigger's items come from, and from when."""

    trigger_id: int
    origin: str
    watchable: bool
    start_from: str
    since: int | None


class StoredPoll(NamedTuple):
    workflow_id: int
    name: str
    retired_at: int | None
    trigger_id: int
    origin: str
    start_from: str
    since: int | None
    poll_at: int
    token: str | None
    backlog: int
    failures: int
    last_good_at: int | None
    last_error: str | None
    last_error_at: int | None


class Lease(NamedTuple):
    workspace_id: int
    workflow_id: int
    version_id: int
    name: str
    trigger_id: int
    since: int | None
    cursor: str | None
    failures: int
    day: int
    token: str
    taken_at: int


def polls_of(tx: Transaction, workflow_ids: Collection[int]) -> list[StoredPoll]:
    """Retired ones included."""
    own = (polls.c[name] for name in StoredPoll._fields[3:])
    query = select(triggers.c.workflow_id, triggers.c.name, RETIRED_AT, *own).select_from(WITH_WORKFLOWS)
    return list(map(StoredPoll._make, tx.execute(query.where(among(triggers.c.workflow_id, workflow_ids)))))


def start_polls(tx: Transaction, starts: Sequence[Start]) -> None:
    """Begin afresh, with a poll at once, or at a start that lies ahead. One under way can no longer commit."""
    if starts:
        remove_polls(tx, [start.trigger_id for start in starts])
        rows = [
            {**start._asdict(), "poll_at": max(tx.now, start.since or 0), "not_before": start.since or 0}
            for start in starts
        ]
        tx.execute(insert(polls).values(moved_at=tx.now), rows)


def move_poll(tx: Transaction, old_trigger_id: int, new_trigger_id: int) -> None:
    """Hand a position, with its seen keys, to the trigger that has taken the old one's place."""
    remove_polls(tx, [new_trigger_id])
    for table in (polls, seen_keys):
        tx.execute(update(table).where(table.c.trigger_id == old_trigger_id).values(trigger_id=new_trigger_id))
    trouble = tx.execute(select(triggers.c.problem).where(triggers.c.id == old_trigger_id)).scalar()
    set_problem(tx, new_trigger_id, trouble)
    set_problem(tx, old_trigger_id, None)


def unbegun_polls(tx: Transaction, workspace_id: int, since: int) -> list[tuple[int, int, str]]:
    """Those that start from now, were saved at or after `since`, and have had no poll: trigger, version and name."""
    query = select(polls.c.trigger_id, workflows.c.version_id, triggers.c.name).select_from(WITH_WORKFLOWS)
    untried = polls.c.last_good_at.is_(None) & (polls.c.failures == 0)
    new = (workflows.c.workspace_id == workspace_id) & (polls.c.start_from == "now") & (polls.c.since >= since)
    return [
        (trigger_id, version_id, name)
        for trigger_id, version_id, name in tx.execute(query.where(IS_RUNNING, untried, new))
    ]


def remove_polls(tx: Transaction, trigger_ids: Collection[int]) -> None:
    if trigger_ids:
        tx.execute(delete(polls).where(among(polls.c.trigger_id, trigger_ids)))
        forget_all(tx, trigger_ids)
        tx.execute(update(triggers).where(among(triggers.c.id, trigger_ids)).values(problem=None))


_SOONEST = case((polls.c.not_before > NOW, polls.c.not_before), else_=NOW)


def revoke_leases(tx: Transaction, trigger_ids: Collection[int]) -> None:
    """After an edit: drop what a poll under way has fetched, and poll again from the same position."""
    if trigger_ids:
        statement = update(polls).where(among(polls.c.trigger_id, trigger_ids))
        tx.execute(statement.values(token=None, poll_at=_SOONEST), {"now": tx.now})


def ask_for_poll(tx: Transaction, trigger_id: int) -> None:
    _ask(tx, polls.c.trigger_id == trigger_id)


def announce_news(tx: Transaction, origin: str) -> None:
    """Poll every trigger of this origin, but for those that are backing off."""
    _ask(tx, polls.c.watchable & (polls.c.origin == origin) & (polls.c.failures == 0))


def _ask(tx: Transaction, which: ColumnElement[bool]) -> None:
    poll_at = case((polls.c.token.is_(None), _SOONEST), else_=polls.c.poll_at)
    tx.execute(update(polls).where(which).values(asked=True, poll_at=poll_at), {"now": tx.now})


_running = select(polls.c.poll_at).select_from(WITH_WORKFLOWS).where(IS_RUNNING).order_by(polls.c.poll_at)
NEXT_POLL_AT = _running.limit(1).scalar_subquery()
_due = (
    _running.with_only_columns(
        *(workflows.c[name] for name in ("workspace_id", "id", "version_id")),
        triggers.c.name,
        *(polls.c[name] for name in ("trigger_id", "since", "cursor", "failures", "day")),
    )
    .where(polls.c.poll_at <= NOW)
    .with_for_update(of=polls, skip_locked=True)
)
_DUE = Prepared(_due.limit(bindparam("most", type_=Integer)))
_ONE_DUE = Prepared(_due.where(polls.c.trigger_id == bindparam("trigger")))
_held = Batch(id=BigInteger, token=Text)
_of_batch = update(polls).where(polls.c.trigger_id == _held["id"])
_LEASED = {"poll_at": NOW + LEASE_MS, "moved_at": NOW}
_LEASE = Prepared(_of_batch.values(token=_held["token"], asked=False, **_LEASED))
_RENEW = Prepared(_of_batch.where(polls.c.token == _held["token"]).values(_LEASED).returning(polls.c.trigger_id))
_RELEASE = Prepared(_of_batch.where(polls.c.token == _held["token"]).values(token=None, poll_at=NOW))


def lease_due(tx: Transaction, most: int) -> list[Lease]:
    return _lease(tx, tx.rows(_DUE, now=tx.now, most=most))


def lease_if_due(tx: Transaction, trigger_id: int) -> Lease | None:
    return next(iter(_lease(tx, tx.rows(_ONE_DUE, now=tx.now, trigger=trigger_id))), None)


def _lease(tx: Transaction, rows: Sequence[tuple[Any, ...]]) -> list[Lease]:
    leases = [Lease._make((*row, secrets.token_hex(8), tx.now)) for row in rows]
    tx.rows(_LEASE, _tokens(leases), now=tx.now)
    return leases


def renew_leases(tx: Transaction, leases: Sequence[Lease]) -> int:
    """Returns how many were still held. Their rows stay locked to the end of the transaction."""
    return len(tx.rows(_RENEW, _tokens(leases), now=tx.now))


def release_leases(tx: Transaction, leases: Sequence[Lease]) -> None:
    tx.rows(_RELEASE, _tokens(leases), now=tx.now)


def _tokens(leases: Sequence[Lease]) -> list[tuple[int, str]]:
    return [(lease.trigger_id, lease.token) for lease in leases]


_NEXT_AT, _BACKLOG = bindparam("next_at", type_=BigInteger), bindparam("waiting", type_=BigInteger)
_ending = update(polls).where(polls.c.trigger_id == bindparam("trigger"), polls.c.token == bindparam("held"))
_is_new_day = (_BACKLOG == 0) & (polls.c.day_began_at + DAY_MS <= NOW)
_SUCCEED = Prepared(
    _ending.values(
        token=None,
        cursor=bindparam("position", type_=Text),
        poll_at=case((polls.c.asked, NOW), else_=_NEXT_AT),
        moved_at=NOW,
        backlog=_BACKLOG,
        failures=0,
        last_good_at=NOW,
        day=polls.c.day + case((_is_new_day, 1), else_=0),
        day_began_at=case((_is_new_day, NOW), else_=polls.c.day_began_at),
    ).returning(polls.c.poll_at)
)


def record_success(tx: Transaction, lease: Lease, cursor: str, backlog: int, next_at: int) -> int | None:
    """Move the position and end the lease. Returns when the next poll is due, or None if the lease had been lost."""
    values = {"position": cursor, "waiting": backlog, "next_at": next_at, "now": tx.now}
    rows = tx.rows(_SUCCEED, trigger=lease.trigger_id, held=lease.token, **values)
    return rows[0][0] if rows else None


def record_failure(tx: Transaction, lease: Lease, error: str, next_at: int, not_before: int) -> bool:
    """End the lease, and leave the position. False if the lease had been lost."""
    statement = _ending.values(
        token=None,
        poll_at=max(next_at, not_before),
        not_before=not_before,
        moved_at=tx.now,
        failures=lease.failures + 1,
        last_error=fit_reason(error),
        last_error_at=tx.now,
    )
    return tx.execute(statement, {"trigger": lease.trigger_id, "held": lease.token}).rowcount > 0


def note_error(tx: Transaction, trigger_id: int, error: str) -> None:
    statement = update(polls).where(polls.c.trigger_id == trigger_id)
    tx.execute(statement.values(last_error=fit_reason(error), last_error_at=tx.now))


def set_problem(tx: Transaction, trigger_id: int, problem: str | None) -> bool:
    """Whether this began or ended the trigger's trouble. The caller holds the gate lock."""
    which = triggers.c.id == trigger_id
    known = tx.execute(select(triggers.c.problem).where(which)).scalar()
    tx.execute(update(triggers).where(which).values(problem=problem and fit_reason(problem)))
    return (known is None) != (problem is None)


def stranded_polls(tx: Transaction) -> list[int]:
    """Those that a clock which has stepped back would leave waiting in the future."""
    return list(tx.execute(select(polls.c.trigger_id).where(polls.c.moved_at > tx.now + LEASE_MS)).scalars())


def bring_back(tx: Transaction, trigger_ids: Collection[int]) -> None:
    statement = update(polls).where(among(polls.c.trigger_id, trigger_ids))
    tx.execute(statement.values(token=None, poll_at=tx.now, moved_at=tx.now, not_before=0, day_began_at=tx.now))
