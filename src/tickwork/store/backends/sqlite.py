"""SQLite: one machine, one writer at a time, every commit synced to disk."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pysqlite3.dbapi2 as driver
from sqlalchemy import URL, Insert, Table, create_engine, event
from sqlalchemy.dialects.sqlite import insert

from tickwork.model.clock import Clock, SystemClock
from tickwork.model.errors import SetupError, StoreUnavailableError
from tickwork.store.backends.fifo_hints import FifoHints

LOCK_WAIT_SECONDS = 15
_OUTAGES = ("locked", "disk is full", "disk I/O", "unable to open", "readonly", "not a database", "malformed")


class Sqlite:
    one_commit_per_turn = True
    begin_snapshot = "BEGIN"

    def __init__(self, url: URL) -> None:
        if url.database in (None, "", ":memory:") or url.host:
            raise SetupError("SQLite needs a file: sqlite:///relative/path.db or sqlite:////absolute/path.db")
        path = Path(str(url.database)).expanduser().resolve()
        self.file: Path | None = path
        self.clock: Clock = SystemClock()
        self._hints = FifoHints(path.with_name(f"{path.name}-hints"))
        self._writer = threading.Lock()
        _create_private(path)
        self.engine = create_engine(
            url.set(drivername="sqlite", database=str(path)),
            module=driver,
            paramstyle="named",
            isolation_level="AUTOCOMMIT",
            pool_reset_on_return=None,
            pool_use_lifo=True,
            max_overflow=-1,
            connect_args={"timeout": LOCK_WAIT_SECONDS, "check_same_thread": False, "cached_statements": 512},
        )
        event.listen(self.engine, "connect", _configure)

    @contextmanager
    def writing(self) -> Iterator[None]:
        # Threads queue here, since SQLite's own wait sleeps for up to 100 ms at a time.
        if not self._writer.acquire(timeout=LOCK_WAIT_SECONDS):
            raise StoreUnavailableError("the database is locked by a long write")
        try:
            yield
        finally:
            self._writer.release()

    def check_in(self, cursor: Any) -> None:
        """The clock is this machine's own."""

    def begin(self, cursor: Any, brief: bool) -> None:
        cursor.execute("BEGIN IMMEDIATE")

    def commit(self, cursor: Any, hint: bool) -> None:
        cursor.execute("COMMIT")
        if hint:
            self._hints.send()

    def lock(self, cursor: Any, name: str) -> None:
        """A write transaction already excludes every other."""

    def insert(self, table: Table) -> Insert:
        return insert(table)

    def outage(self, error: BaseException) -> str | None:
        cause = getattr(error, "orig", error)
        if isinstance(cause, driver.DatabaseError) and any(word in str(cause) for word in _OUTAGES):
            return f"{self.file}: {cause}"
        return None

    def was_undone(self, error: BaseException) -> bool:
        return False

    def listen(self, wake: Callable[[], None]) -> Callable[[], None]:
        return self._hints.listen(wake)

    def release_space(self, cursor: Any) -> bool:
        # Only a script runs this pragma to its end; `execute` would free a single page.
        cursor.executescript("PRAGMA incremental_vacuum(2000)")
        if cursor.execute("PRAGMA freelist_count").fetchall()[0][0]:
            return True
        cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        return False


def _create_private(path: Path) -> None:
    # An existing file is left alone: closing any descriptor of it would drop this process's locks.
    if path.exists():
        return
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        pass
    except OSError as error:
        raise SetupError(f"cannot create the database {path}: {error.strerror}") from None


def _configure(connection: Any, _record: object) -> None:
    if connection.execute("PRAGMA journal_mode").fetchall() != [("wal",)]:
        _switch_to_wal(connection)
    connection.executescript(
        "PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA temp_store=MEMORY;"
        "PRAGMA cache_size=-16000; PRAGMA journal_size_limit=16000000; PRAGMA wal_autocheckpoint=2000"
    )


def _switch_to_wal(connection: Any) -> None:
    # This does not wait for a lock, and processes that start together on a new file all try it.
    for tries_left in reversed(range(LOCK_WAIT_SECONDS * 20)):
        try:
            connection.executescript("PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL")
            return
        except driver.OperationalError as error:
            if "locked" not in str(error) or not tries_left:
                raise
            time.sleep(0.05)
