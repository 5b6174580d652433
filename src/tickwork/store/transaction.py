"""One unit of work on the database, handed to every function of the store."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from sqlalchemy import Connection, CursorResult, Executable, Insert, Table

from tickwork.store.backends import Backend
from tickwork.store.sql import Prepared, encode_batch

T = TypeVar("T")


class Transaction:
    def __init__(self, connection: Connection, cursor: Any, backend: Backend, now: int, careful: bool = False) -> None:
        self.connection = connection
        self.backend = backend
        self.now = now
        self.hinted = False
        self.callbacks: list[Callable[[], object]] = []
        self._cursor = cursor
        self._careful = careful
        self._locks: set[str] = set()

    def execute(
        self, statement: Executable, parameters: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
    ) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, parameters)

    def rows(
        self, statement: Prepared, batch: Sequence[tuple[Any, ...]] | None = None, /, **parameters: Any
    ) -> list[tuple[Any, ...]]:
        """Run a hot statement, on the rows of its Batch if it has one. SQLite gives booleans as 0 and 1."""
        if batch is not None:
            if not batch:
                return []
            parameters["batch"] = encode_batch(batch)
        text, constants = statement.compiled(self.connection.dialect)
        cursor = self._cursor
        cursor.execute(text, {**constants, **parameters})
        return cursor.fetchall() if cursor.description else []

    def upsert(self, table: Table) -> Any:
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        statement: Insert = self.backend.insert(table)
        return statement

    def lock(self, name: str) -> None:
        """Wait until no other transaction holds this name, and hold it to the end of this one."""
        if name not in self._locks:
            self.backend.lock(self._cursor, name)
            self._locks.add(name)

    def hint(self) -> None:
        """Wake the nodes once this is committed."""
        self.hinted = True

    def after_commit(self, callback: Callable[[], object]) -> None:
        self.callbacks.append(callback)

    def each(
        self, rows: Sequence[T], apply: Callable[[T], object], set_aside: Callable[[T, Exception], object]
    ) -> None:
        """`together`, for work that has no batch form."""
        self.together(rows, lambda some: list(map(apply, some)), set_aside)

    def together(
        self, rows: Sequence[T], apply: Callable[[Sequence[T]], object], set_aside: Callable[[T, Exception], object]
    ) -> None:
        """Apply the rows as one batch; in a careful transaction one by one, so that a bad row spoils only itself."""
        if not self._careful:
            if rows:
                apply(rows)
            return
        for row in rows:
            callbacks, locks = len(self.callbacks), set(self._locks)
            self._cursor.execute("SAVEPOINT one_row")
            try:
                apply([row])
            except Exception as error:
                if self.backend.outage(error) is not None:
                    raise
                self._cursor.execute("ROLLBACK TO SAVEPOINT one_row")
                del self.callbacks[callbacks:]
                self._locks = locks
                set_aside(row, error)
            self._cursor.execute("RELEASE SAVEPOINT one_row")
