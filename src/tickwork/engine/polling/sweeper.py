"""Deletes the files and seen keys that nothing needs, and frees polls that a wrong clock has left in the future."""

from functools import partial

from tickwork.engine.janitor import BREATH_SECONDS, ROUND_SECONDS
from tickwork.engine.options import Service
from tickwork.store.database import Database
from tickwork.store.files import delete_unused_file, unused_files
from tickwork.store.polls import bring_back, stranded_polls
from tickwork.store.seen_keys import forget_expired, triggers_with_expired_keys

# A test fetch's files belong to nothing until someone saves the sample.
UNUSED_FILE_MS = 3_600_000
FILES_AT_ONCE = 100
KEYS_AT_ONCE = 2000
# Finding expired keys reads all of them.
KEY_ROUND_SECONDS = 6 * 3600.0


class Sweeper(Service):
    def __init__(self, database: Database) -> None:
        self._database = database
        self._files: list[tuple[int, str]] = []
        self._keys: list[tuple[int, int]] = []
        self._keys_due = 0.0

    def step(self) -> float:
        """One short write at a time, with a breath between them."""
        database = self._database
        if self._files:
            file = self._files.pop()
            database.transact(lambda tx: delete_unused_file(tx, *file, tx.now - UNUSED_FILE_MS))
        elif self._keys:
            if database.transact(lambda tx: forget_expired(tx, *self._keys[-1], KEYS_AT_ONCE)) < KEYS_AT_ONCE:
                self._keys.pop()
        elif not self._look():
            return ROUND_SECONDS
        return BREATH_SECONDS

    def _look(self) -> bool:
        now = self._database.clock.monotonic()
        with self._database.read() as tx:
            stranded = stranded_polls(tx)
            self._files = unused_files(tx, tx.now - UNUSED_FILE_MS, FILES_AT_ONCE)
            if now >= self._keys_due:
                self._keys, self._keys_due = triggers_with_expired_keys(tx), now + KEY_ROUND_SECONDS
        if stranded:
            self._database.transact(partial(bring_back, trigger_ids=stranded))
        return bool(self._files or self._keys)
