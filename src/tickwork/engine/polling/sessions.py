"""Keeps the triggers of one mailbox from opening more sessions at once than its server allows a user."""

import threading
from contextlib import AbstractContextManager, nullcontext

from tickwork.engine.polling.fetching import is_watchable
from tickwork.sources.base import Source

# Dovecot allows 10 and Gmail 15, and people's own mail programs need some.
SESSIONS_PER_CONNECTION = 4


class Sessions:
    def __init__(self) -> None:
        self._turns: dict[tuple[int | str, ...], threading.Semaphore] = {}

    def turn(self, workspace_id: int, source: Source) -> AbstractContextManager[object]:
        """Only sources that can be watched hold sessions."""
        names = tuple(source.connection_names)
        if not (names and is_watchable(source)):
            return nullcontext()
        return self._turns.setdefault((workspace_id, *names), threading.Semaphore(SESSIONS_PER_CONNECTION))
