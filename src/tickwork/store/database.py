"""The door to the store: opens lazily, migrates, survives a fork, and turns outages into one kind of error."""

import os
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import Any, TypeVar

from sqlalchemy import Connection

from tickwork.model.clock import Clock
from tickwork.model.errors import StoreUnavailableError
from tickwork.store.backends import Backend, backend_for
from tickwork.store.migrations import VERSION_TABLE, is_current, migrate
from tickwork.store.transaction import Transaction

T = TypeVar("T")
DEADLOCK_TRIES = 5

_databases: "weakref.WeakSet[Database]" = weakref.WeakSet()
_forking = threading.Lock()
_held_over_fork = ExitStack()


class Database:
    def __init__(
        self, url: str, clock: Clock | None = None, furnish: Callable[[Transaction], object] = lambda tx: None
    ) -> None:
        """`furnish` adds what a database holds from the start, in the transaction that migrates it."""
        self._furnish = furnish
        self._url = url
        self._injected_clock = clock
        self._migrated = False
        self._migrating = threading.Lock()
        _databases.add(self)

    @cached_property
    def backend(self) -> Backend:
        return backend_for(self._url)

    @cached_property
    def clock(self) -> Clock:
        self._ensure_schema()
        return self._injected_clock or self.backend.clock

    @property
    def description(self) -> str:
        """Where the data is, without a password."""
        url = self.backend.engine.url
        return str(self.backend.file or f"PostgreSQL {url.host or 'local'}:{url.port or 5432}/{url.database}")

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """For queries alone. Each sees what is committed when it starts, and none waits for a writer."""
        with self._open(self.clock, writing=False) as tx:
            yield tx

    @contextmanager
    def snapshot(self) -> Iterator[Transaction]:
        """`read`, with every query seeing the same moment."""
        with self.read() as tx:
            cursor = tx.connection.connection.cursor()
            cursor.execute(self.backend.begin_snapshot)
            try:
                # The moment is that of the first query.
                cursor.execute(f"SELECT * FROM {VERSION_TABLE}")
                cursor.fetchall()
                yield tx
            finally:
                _roll_back(tx.connection, cursor)

    @contextmanager
    def write(self, careful: bool = False, brief: bool = False) -> Iterator[Transaction]:
        """All or nothing, and on disk when the block ends."""
        clock = self.clock
        with self.backend.writing(), self._open(clock, writing=True, careful=careful, brief=brief) as tx:
            yield tx
        for callback in tx.callbacks:
            callback()

    def transact(self, work: Callable[[Transaction], T], careful: bool = False, brief: bool = False) -> T:
        """`write`, tried again when PostgreSQL undoes it: to break a deadlock, or for stalling while `brief`."""
        tries_left = DEADLOCK_TRIES
        while True:
            try:
                with self.write(careful, brief) as tx:
                    return work(tx)
            except StoreUnavailableError as error:
                tries_left, brief = tries_left - 1, False
                if not (tries_left and error.__cause__ and self.backend.was_undone(error.__cause__)):
                    raise

    def turn(self, parts: Sequence[Callable[[Transaction], object]], brief: bool) -> None:
        """One commit where commits are what costs; apart where held locks are."""
        if self.backend.one_commit_per_turn:
            self.transact(lambda tx: [part(tx) for part in parts])
        else:
            for part in parts:
                self.transact(part, brief=brief)

    def release_space(self) -> bool:
        """Give some of the space of deleted rows back to the disk, and say whether more remains."""
        with self.backend.writing(), self.read() as tx:
            return self.backend.release_space(tx.connection.connection.cursor())

    def close(self) -> None:
        """Close the idle connections. The next use opens new ones."""
        if "backend" in self.__dict__:
            self.backend.engine.dispose()

    def _ensure_schema(self) -> None:
        with self._migrating:
            if self._migrated:
                return
            clock = self._injected_clock or self.backend.clock
            with self._open(clock, writing=False) as tx:
                current = is_current(tx)
            if not current:
                with self.backend.writing(), self._open(clock, writing=True) as tx:
                    migrate(tx)
                    self._furnish(tx)
            self._migrated = True

    @contextmanager
    def _open(
        self, clock: Clock, *, writing: bool, careful: bool = False, brief: bool = False
    ) -> Iterator[Transaction]:
        backend = self.backend
        connection = None
        try:
            connection, cursor = self._connect(writing, brief)
            tx = Transaction(connection, cursor, backend, clock.now(), careful)
            yield tx
            if writing:
                backend.commit(cursor, tx.hinted)
        except BaseException as error:
            if connection is not None and writing:
                _roll_back(connection, cursor)
            if (cause := backend.outage(error)) is None:
                raise
            if connection is not None:
                connection.invalidate()
            raise StoreUnavailableError(f"the database cannot be used: {cause}") from error
        finally:
            if connection is not None:
                connection.close()

    def _connect(self, writing: bool, brief: bool, again: bool = True) -> tuple[Connection, Any]:
        connection = self.backend.engine.connect()
        try:
            cursor = connection.connection.cursor()
            self.backend.check_in(cursor)
            if writing:
                self.backend.begin(cursor, brief)
        except BaseException as error:
            connection.invalidate()
            connection.close()
            # After a restart of the server every pooled connection is dead, while a new one works.
            if again and self.backend.file is None and self.backend.outage(error):
                self.close()
                return self._connect(writing, brief, again=False)
            raise
        return connection, cursor

    def _forget_parent(self) -> None:
        self._migrating = threading.Lock()
        if "backend" in self.__dict__:
            self.backend.engine.dispose(close=False)


def _roll_back(connection: Connection, cursor: Any) -> None:
    try:
        cursor.execute("ROLLBACK")
    except Exception:
        with suppress(Exception):
            connection.invalidate()


def _before_fork() -> None:
    # SQLite keeps its locks per process, so a child must inherit neither a write in progress nor an idle connection.
    _forking.acquire()
    for database in list(_databases):
        if "backend" in database.__dict__:
            with suppress(StoreUnavailableError):
                _held_over_fork.enter_context(database.backend.writing())
            database.close()


def _after_fork() -> None:
    _held_over_fork.close()
    _forking.release()


def _after_fork_in_child() -> None:
    for database in list(_databases):
        database._forget_parent()
    _after_fork()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child)
