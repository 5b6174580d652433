"""Every sealed value, whatever its table."""

from collections.abc import Callable
from functools import cache

from sqlalchemy import Column, delete, select, update

from tickwork.store.connections import forget_expired_consents
from tickwork.store.tables import whole_schema
from tickwork.store.transaction import Transaction


def lock_sealed(tx: Transaction) -> None:
    """Sealing and rotating take turns, so that everything is always sealed with one key."""
    tx.lock("vault")


def any_sealed(tx: Transaction) -> str | None:
    # An abandoned consent must not tie the installation to a lost key.
    forget_expired_consents(tx)
    for column in _sealed_columns():
        if sealed := tx.execute(select(column).where(column.is_not(None)).limit(1)).scalar():
            return str(sealed)
    return None


def replace_sealed(tx: Transaction, replacement: Callable[[str], str]) -> int:
    """Returns how many values there are."""
    count = 0
    for column in _sealed_columns():
        primary_key = list(column.table.primary_key)
        for sealed, *identity in tx.execute(select(column, *primary_key).where(column.is_not(None))).all():
            this_row = [part == value for part, value in zip(primary_key, identity, strict=True)]
            tx.execute(update(column.table).where(*this_row).values({column: replacement(sealed)}))
            count += 1
    return count


def discard_sealed(tx: Transaction) -> None:
    """With its row, unless the row can do without it."""
    for column in _sealed_columns():
        tx.execute(update(column.table).values({column: None}) if column.nullable else delete(column.table))


@cache
def _sealed_columns() -> list[Column[str]]:
    return [column for table in whole_schema().tables.values() for column in table.c if column.info.get("sealed")]
