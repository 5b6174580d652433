"""Which node listens for news from which origin. A lost watch costs only delay: polls go on without it."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import delete, func, select

from tickwork.store.polls import IS_RUNNING, WITH_WORKFLOWS
from tickwork.store.sql import Prepared
from tickwork.store.tables.polls import polls, watches
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.transaction import Transaction

WATCH_LEASE_MS = 45_000


class Watched(NamedTuple):
    """An origin, with the trigger whose settings reach it."""

    origin: str
    workspace_id: int
    version_id: int
    name: str


# One watch serves every trigger of an origin, since mail servers allow a user only a few sessions.
_first = select(func.min(polls.c.trigger_id)).select_from(WITH_WORKFLOWS).group_by(polls.c.origin)
_WANTED = Prepared(
    select(polls.c.origin, workflows.c.workspace_id, workflows.c.version_id, triggers.c.name)
    .select_from(WITH_WORKFLOWS)
    .where(polls.c.trigger_id.in_(_first.where(polls.c.watchable, polls.c.failures == 0, IS_RUNNING).correlate(None)))
)


def wanted_watches(tx: Transaction) -> list[Watched]:
    return list(map(Watched._make, tx.rows(_WANTED)))


def hold_watches(tx: Transaction, token: str, origins: Collection[str]) -> set[str]:
    """Take or renew these, give up any others, and return those that the token now holds."""
    tx.lock("watches")
    until = tx.now + WATCH_LEASE_MS
    # One that ends too far ahead was taken before the clock stepped back.
    is_current = watches.c.held_until.between(tx.now, until + WATCH_LEASE_MS)
    tx.execute(delete(watches).where((watches.c.token == token) | ~is_current))
    free = set(origins).difference(tx.execute(select(watches.c.origin)).scalars())
    if free:
        tx.execute(watches.insert().values(token=token, held_until=until), [{"origin": origin} for origin in free])
    return free
