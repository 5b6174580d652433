"""Backup files. Whatever the database, a backup is one SQLite file with Tickwork's tables and the time it was taken."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pysqlite3.dbapi2 as driver
from sqlalchemy import URL, text

from tickwork.model.errors import ConflictError, InvalidInputError, SetupError
from tickwork.store.copying import copy_tables, is_empty
from tickwork.store.database import Database
from tickwork.store.migrations import VERSION_TABLE

_STAMP = "tickwork_backup"


class Written(NamedTuple):
    taken_at: int
    rows: dict[str, int]


class Opened(NamedTuple):
    database: Database
    taken_at: int | None
    """None for a plain copy of a SQLite database."""


def write_backup(database: Database, path: Path) -> Written:
    """The file appears whole or not at all. Only an earlier backup is ever replaced."""
    try:
        path = path.resolve()
        if path.exists():
            _require_replaceable(path, database)
        with database.read() as tx:
            # A mistyped URL, or another user's default, opens as a new database, and its backups would look fine.
            if is_empty(tx):
                raise ConflictError(f"{database.description} is empty, so there is nothing to back up; is --db right?")
        with _scratch(path.parent, f".{path.name[:100]}.") as (file, draft):
            with draft.read() as tx:
                # One file, which can be read from a read-only disk, and each page written once.
                tx.execute(text("PRAGMA journal_mode=DELETE")).all()
            with database.snapshot() as source, draft.write() as target:
                written = Written(source.now, copy_tables(source, target))
                target.execute(text(f"CREATE TABLE {_STAMP} AS SELECT {source.now} AS taken_at"))
            draft.close()
            file.replace(path)
        _sync(path.parent)
    except OSError as error:
        raise SetupError(f"the backup {path} cannot be written: {error.strerror}") from None
    return written


@contextmanager
def open_backup(path: Path) -> Iterator[Opened]:
    """A checked copy at today's schema. The file itself is only read."""
    if not path.is_file():
        raise InvalidInputError(f"there is no file {path}")
    with _scratch(None, "tickwork-restore-") as (file, database):
        try:
            with _reading(path) as original, closing(driver.connect(file)) as copy:
                if not _has_table(original, VERSION_TABLE):
                    raise InvalidInputError(f"{path} is not a Tickwork backup")
                original.backup(copy)
                if (verdict := copy.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                    raise InvalidInputError(f"the backup {path} is damaged: {verdict}")
                taken_at = _taken_at(copy)
        except driver.DatabaseError as error:
            raise InvalidInputError(f"{path} cannot be read as a Tickwork backup: {error}") from None
        yield Opened(database, taken_at)


@contextmanager
def _scratch(folder: Path | None, prefix: str) -> Iterator[tuple[Path, Database]]:
    with tempfile.TemporaryDirectory(dir=folder, prefix=prefix) as private:
        file = Path(private, "tickwork.db")
        with closing(Database(URL.create("sqlite", database=str(file)).render_as_string())) as database:
            yield file, database


def _require_replaceable(path: Path, database: Database) -> None:
    try:
        if path.is_file() and path != database.backend.file:
            with _reading(path) as found:
                # A backup that has since been served as a database is in WAL mode.
                is_backup = _taken_at(found) and found.execute("PRAGMA journal_mode").fetchone()[0] != "wal"
            if is_backup or not path.stat().st_size:
                return
    except driver.DatabaseError:
        pass
    raise ConflictError(f"{path} exists and is not a Tickwork backup: name another file")


def _reading(path: Path) -> "closing[Any]":
    return closing(driver.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True))


def _has_table(connection: Any, name: str) -> bool:
    return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)).fetchall())


def _taken_at(connection: Any) -> int | None:
    if not _has_table(connection, _STAMP):
        return None
    return int(connection.execute(f"SELECT taken_at FROM {_STAMP}").fetchone()[0])


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
