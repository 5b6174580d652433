"""The keys of the items that a trigger has met. They outlive runs, and stay while the source keeps asking."""

import hashlib
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import BigInteger, Integer, Text, bindparam, delete, select, update

from tickwork.schedules.days import DAY_MS
from tickwork.store.sql import Batch, Prepared, among
from tickwork.store.tables.polls import polls, seen_keys, webhooks
from tickwork.store.transaction import Transaction

REFRESHED_AFTER_DAYS = 7
KEPT_DAYS = 90
_PLAIN_CHARACTERS = 100

_TRIGGER, _DAY = bindparam("trigger", type_=BigInteger), bindparam("today", type_=Integer)
_key = Batch(key=Text)
# A subquery for each key, so that no planner reads all of a trigger's keys to answer for a few.
_day = select(seen_keys.c.day).where(seen_keys.c.trigger_id == _TRIGGER, seen_keys.c.key == _key["key"])
_DAYS = Prepared(_key.select(_key["key"], _day.correlate(_key.table).scalar_subquery()))
_ADD = Prepared(seen_keys.insert().from_select(["trigger_id", "key", "day"], _key.select(_TRIGGER, _key["key"], _DAY)))


def days_met(tx: Transaction, trigger_id: int, keys: Iterable[str]) -> dict[str, int]:
    """For those of the keys that the trigger has met, the day on which they were last written."""
    given = {_stored(key): key for key in keys}
    rows = tx.rows(_DAYS, [(key,) for key in given], trigger=trigger_id)
    return {given[key]: day for key, day in rows if day is not None}


def remember(tx: Transaction, trigger_id: int, keys: Sequence[str], day: int) -> set[str]:
    """Returns the keys that are new. The caller holds the gate lock, so no other transaction finds them new too."""
    new = set(keys).difference(days_met(tx, trigger_id, keys))
    tx.rows(_ADD, sorted((_stored(key),) for key in new), trigger=trigger_id, today=day)
    return new


def refresh(tx: Transaction, trigger_id: int, keys: Iterable[str], day: int) -> None:
    which = (seen_keys.c.trigger_id == trigger_id, among(seen_keys.c.key, map(_stored, keys)))
    tx.execute(update(seen_keys).where(*which).values(day=day))


def forget_all(tx: Transaction, trigger_ids: Collection[int]) -> None:
    if trigger_ids:
        tx.execute(delete(seen_keys).where(among(seen_keys.c.trigger_id, trigger_ids)))


def triggers_with_expired_keys(tx: Transaction) -> list[tuple[int, int]]:
    """Each with the day before which its keys have expired."""
    found: list[tuple[int, int]] = []
    for table, today in ((polls, polls.c.day), (webhooks, bindparam("today", tx.now // DAY_MS, Integer))):
        oldest_kept = today - (KEPT_DAYS + REFRESHED_AFTER_DAYS)
        expired = select(seen_keys).where(seen_keys.c.trigger_id == table.c.trigger_id, seen_keys.c.day < oldest_kept)
        query = select(table.c.trigger_id, oldest_kept).where(oldest_kept > 0, expired.exists())
        found += [(trigger_id, day) for trigger_id, day in tx.execute(query)]
    return found


def forget_expired(tx: Transaction, trigger_id: int, before_day: int, most: int) -> int:
    which = (seen_keys.c.trigger_id == trigger_id, seen_keys.c.day < before_day)
    some = select(seen_keys.c.key).where(*which).limit(most).correlate(None)
    return tx.execute(delete(seen_keys).where(*which, seen_keys.c.key.in_(some))).rowcount


def _stored(key: str) -> str:
    if len(key) <= _PLAIN_CHARACTERS and key.isprintable() and not key.startswith("#"):
        return key
    return "#" + hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
