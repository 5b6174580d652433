"""PostgreSQL: many machines, row locks, and the server's clock. Nothing here outlives a transaction but LISTEN."""

import select
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import psycopg
from sqlalchemy import URL, Engine, Insert, Table, create_engine, event
from sqlalchemy.dialects.postgresql import insert

from tickwork.model.clock import Clock

CHANNEL = "tickwork"
_LOCK_SPACE = zlib.crc32(b"tickwork") >> 1
_CLOCK_SYNC_SECONDS = 2.0
# LISTEN does not work through a pooler, so a node looks for work this often instead.
_POOLED_LOOK_SECONDS = 0.1

# The queue's size changes faster than its statistics do, so a plan made while it was empty must not be a table scan.
# A node that freezes or loses power is cut off rather than left holding locks: in a turn, after a second.
_BEGIN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;"
    " SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off;"
    " SET LOCAL idle_in_transaction_session_timeout = '{}'"
)
# A connection that has gone silent is given up after about ten seconds.
_CONNECTION_DEFAULTS = {
    "application_name": "tickwork",
    "client_encoding": "utf8",
    "connect_timeout": "10",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}


class Postgresql:
    one_commit_per_turn = False
    begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def __init__(self, url: URL) -> None:
        self.file: Path | None = None
        self.engine = create_engine(
            url.set(drivername="postgresql+psycopg", query={**_CONNECTION_DEFAULTS, **url.query}),
            isolation_level="AUTOCOMMIT",
            pool_reset_on_return=None,
            pool_use_lifo=True,
            max_overflow=25,
        )
        self._pooled = False
        event.listen(self.engine, "connect", self._adapt_to_pooler, insert=True)
        self._server_clock = ServerClock(self.engine)
        self.clock: Clock = self._server_clock

    def _adapt_to_pooler(self, connection: psycopg.Connection[Any], _record: object) -> None:
        # A pooler such as PgBouncer announces a process id of its own, since the server's may change at any commit.
        connection.autocommit = True
        serving = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0]
        self._pooled = serving != connection.info.backend_pid
        if self._pooled:
            connection.prepare_threshold = None

    def writing(self) -> AbstractContextManager[object]:
        return nullcontext()

    def check_in(self, cursor: Any) -> None:
        # An idle connection has something to read only if the server has hung up. A query then fails here, where
        # another connection is tried, rather than in the caller's work.
        poll = select.poll()
        poll.register(cursor.connection.fileno(), select.POLLIN)
        if poll.poll(0):
            cursor.execute("SELECT 1", prepare=False)
        self._server_clock.refresh(cursor)

    def begin(self, cursor: Any, brief: bool) -> None:
        cursor.execute(_BEGIN.format("1s" if brief else "20s"), prepare=False)

    def commit(self, cursor: Any, hint: bool) -> None:
        cursor.execute(f"NOTIFY {CHANNEL}; COMMIT" if hint else "COMMIT", prepare=False)

    def lock(self, cursor: Any, name: str) -> None:
        cursor.execute("SELECT pg_advisory_xact_lock(%s::int, %s::int)", (_LOCK_SPACE, zlib.crc32(name.encode()) >> 1))

    def insert(self, table: Table) -> Insert:
        return insert(table)

    def outage(self, error: BaseException) -> str | None:
        cause = getattr(error, "orig", error)
        passing = (
            psycopg.OperationalError,
            psycopg.InterfaceError,
            psycopg.errors.IdleInTransactionSessionTimeout,
            psycopg.errors.ReadOnlySqlTransaction,
        )
        # A value that is too large is an OperationalError too, but no amount of waiting helps it.
        if isinstance(cause, passing) and not isinstance(cause, psycopg.errors.ProgramLimitExceeded):
            return f"PostgreSQL: {str(cause).partition(chr(10))[0]}"
        return None

    def was_undone(self, error: BaseException) -> bool:
        undone = (psycopg.errors.DeadlockDetected, psycopg.errors.IdleInTransactionSessionTimeout)
        return isinstance(getattr(error, "orig", error), undone)

    def listen(self, wake: Callable[[], None]) -> Callable[[], None]:
        stopped = threading.Event()
        threading.Thread(target=self._relay, args=(wake, stopped), name="tickwork-hints", daemon=True).start()
        return stopped.set

    def _relay(self, wake: Callable[[], None], stopped: threading.Event) -> None:
        while self._pooled and not stopped.wait(_POOLED_LOOK_SECONDS):
            wake()
        arguments, options = self.engine.dialect.create_connect_args(self.engine.url)
        while not stopped.is_set():
            try:
                with psycopg.connect(*arguments, **options, autocommit=True) as connection:
                    connection.execute(f"LISTEN {CHANNEL}")
                    # Hints sent before LISTEN are gone, so look once now.
                    wake()
                    while not stopped.is_set():
                        for _ in connection.notifies(timeout=1):
                            wake()
            except psycopg.Error:
                stopped.wait(1)

    def release_space(self, cursor: Any) -> bool:
        """Autovacuum makes the space of deleted rows reusable."""
        return False


class ServerClock:
    """The server's time, carried forward on this machine's monotonic clock, so that a wrong local date is harmless.

    A reading counts from when its answer arrived. The clock therefore errs late, never early.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._offset: float | None = None
        self._read_at = 0.0

    def now(self) -> int:
        """Never waits for the server once it has been read: `refresh` does that."""
        if self._offset is None:
            with self._engine.connect() as connection:
                self.refresh(connection.connection.cursor())
        assert self._offset is not None
        return int((time.monotonic() + self._offset) * 1000)

    def monotonic(self) -> float:
        return time.monotonic()

    def refresh(self, cursor: Any) -> None:
        asked_at = time.monotonic()
        if self._offset is not None and asked_at - self._read_at < _CLOCK_SYNC_SECONDS:
            return
        cursor.execute("SELECT extract(epoch FROM clock_timestamp())::float8")
        server_time = cursor.fetchall()[0][0]
        self._read_at = time.monotonic()
        least, most = server_time - self._read_at, server_time - asked_at
        # A slow answer says little, so an offset that it does not contradict is kept.
        self._offset = self._offset if self._offset is not None and least <= self._offset <= most else least
