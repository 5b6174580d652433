"""Copies every table from one database into an empty one, a row at a time, whichever kinds they are."""

from collections.abc import Generator, Iterable
from contextlib import closing
from typing import Any

from sqlalchemy import Table, delete, exists, select

from tickwork.model.errors import ConflictError
from tickwork.model.workflows import OwnerKind
from tickwork.store.tables import whole_schema
from tickwork.store.tables.workflows import workflows
from tickwork.store.tables.workspaces import workspaces
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import DEFAULT_WORKSPACE

Row = tuple[Any, ...]

# Each side waits for the other, for as long as a table takes.
_PATIENT = "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0"


def is_empty(tx: Transaction) -> bool:
    """Whether it holds only what a new database is born with: the default workspace, and Tickwork's own tasks."""
    others = (table for table in whole_schema().sorted_tables if table is not workspaces and not _of_workflows(table))
    signs_of_use = select(
        exists().where(workspaces.c.name != DEFAULT_WORKSPACE),
        exists().where(workflows.c.owner_kind != OwnerKind.BUILT_IN.value),
        *(exists(table.select()) for table in others),
    )
    return not any(tx.execute(signs_of_use).one())


def _of_workflows(table: Table) -> bool:
    """Whether each of its rows is part of some workflow, so that the workflow's owner speaks for it."""
    parents = {key.column.table for key in table.foreign_keys if not key.parent.nullable} - {table}
    return table is workflows or any(map(_of_workflows, parents))


def copy_tables(source: Transaction, target: Transaction) -> dict[str, int]:
    """Returns the number of rows in each table. `source` is a snapshot."""
    tables = whole_schema().sorted_tables
    # Asked before the lock as well, so that a database in use is never held up.
    _require_empty(target)
    if not _is_sqlite(target):
        names = ", ".join(f'"{table.name}"' for table in tables)
        _cursor(target).execute(f"{_PATIENT}; LOCK TABLE {names} IN EXCLUSIVE MODE")
        _require_empty(target)
    target.execute(delete(workspaces))
    counts = {}
    for table in tables:
        with closing(_read(source, table)) as rows:
            counts[table.name] = _write(target, table, rows)
        if table.kwargs.get("sqlite_autoincrement") and (last := _last_id(source, table)):
            _set_last_id(target, table, last)
    return counts


def _require_empty(tx: Transaction) -> None:
    if not is_empty(tx):
        raise ConflictError("the target database is not empty: name a new one, on which no node has been started")


def _read(tx: Transaction, table: Table) -> Generator[Row, None, None]:
    query = f'SELECT {_columns(table)} FROM "{table.name}"'
    with closing(_cursor(tx)) as cursor:
        if not _is_sqlite(tx):
            cursor.execute(_PATIENT)
        yield from cursor.execute(query) if _is_sqlite(tx) else cursor.stream(query, binary=True)


def _write(tx: Transaction, table: Table, rows: Iterable[Row]) -> int:
    cursor, into = _cursor(tx), f'"{table.name}" ({_columns(table)})'
    if _is_sqlite(tx):
        cursor.executemany(f"INSERT INTO {into} VALUES ({', '.join('?' * len(table.c))})", rows)
    else:
        with cursor.copy(f"COPY {into} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    return max(int(cursor.rowcount), 0)


def _last_id(tx: Transaction, table: Table) -> int | None:
    """The highest that was ever given out, which may belong to a row that is gone."""
    if _is_sqlite(tx):
        query = "SELECT max(seq) FROM sqlite_sequence WHERE name = ?"
    else:
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id')::regclass)"
    last: int | None = _cursor(tx).execute(query, (table.name,)).fetchall()[0][0]
    return last


def _set_last_id(tx: Transaction, table: Table, last: int) -> None:
    cursor = _cursor(tx)
    if _is_sqlite(tx):
        cursor.execute("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
        cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (?, ?)", (table.name, last))
    else:
        cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", (table.name, last))


def _columns(table: Table) -> str:
    return ", ".join(f'"{column.name}"' for column in table.c)


def _cursor(tx: Transaction) -> Any:
    return tx.connection.connection.cursor()


def _is_sqlite(tx: Transaction) -> bool:
    return tx.backend.file is not None
