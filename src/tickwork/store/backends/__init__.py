"""The little that differs between SQLite and PostgreSQL."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import URL, Engine, Insert, Table, make_url
from sqlalchemy.exc import ArgumentError

from tickwork.model.clock import Clock
from tickwork.model.errors import SetupError
from tickwork.model.extras import missing_extra


class Backend(Protocol):
    engine: Engine
    clock: Clock
    """The database's time, which every node goes by."""
    file: Path | None
    """Where the data lies, if it serves this machine alone."""
    one_commit_per_turn: bool
    begin_snapshot: str

    def writing(self) -> AbstractContextManager[object]:
        """Held around a write transaction."""

    def check_in(self, cursor: Any) -> None:
        """Bring the clock up to date, if it has been a while."""

    def begin(self, cursor: Any, brief: bool) -> None:
        """A brief transaction may be ended by the database as soon as it stalls."""

    def commit(self, cursor: Any, hint: bool) -> None: ...
    def lock(self, cursor: Any, name: str) -> None: ...
    def insert(self, table: Table) -> Insert: ...
    def outage(self, error: BaseException) -> str | None:
        """The cause, if the error is about reaching or writing the database rather than about the statement."""

    def was_undone(self, error: BaseException) -> bool:
        """Whether the database itself rolled the transaction back, so that trying it again repeats nothing."""

    def listen(self, wake: Callable[[], None]) -> Callable[[], None]:
        """Call `wake` on every hint, until the returned function is called."""

    def release_space(self, cursor: Any) -> bool:
        """Give some free pages back to the disk, and say whether more remain."""


def backend_for(url: str) -> Backend:
    parsed = _parse(url)
    if parsed.get_backend_name() == "sqlite":
        from tickwork.store.backends.sqlite import Sqlite

        return Sqlite(parsed)
    try:
        from tickwork.store.backends.postgresql import Postgresql
    except ImportError:
        raise missing_extra("postgresql", "PostgreSQL") from None
    return Postgresql(parsed)


def _parse(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        # The text is not repeated, since it may hold a password.
        raise SetupError("the database URL must look like sqlite:///path/to/file.db or postgresql://user@host/name")
    return parsed
