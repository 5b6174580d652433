"""Keeps the store in step with workflow files while a node serves them.

It looks at the files rather than listening for events, which network mounts and swapped links do not give.
"""

import logging
import time
from collections.abc import Sequence
from pathlib import Path

from tickwork.definitions.reading import Reading, combine, read_each, workflow_files
from tickwork.engine.options import Service
from tickwork.model.errors import InvalidInputError
from tickwork.operations.applying import apply_reading, files_owned, raise_problems
from tickwork.operations.caller import Caller
from tickwork.operations.first_polls import save_and_poll

LOOK_SECONDS = 1.0
# A change is applied once it has stood this long, so that a file is not read while it is being saved.
SETTLE_SECONDS = 0.25
# A refusal can end without a change to the file, say when its calendar is added.
RETRY_REFUSED_SECONDS = 30.0
# Looking at a large folder takes at most one part in this many of a core.
LOOK_SHARE = 100

Stamps = dict[Path, tuple[int, int, int]]

log = logging.getLogger("tickwork")


class FileFollower(Service):
    def __init__(self, caller: Caller, paths: Sequence[Path]) -> None:
        self._caller = caller
        self._paths = paths
        self._applied: Stamps = {}
        self._seen: Stamps = {}
        self._ids: dict[Path, set[str]] = {}
        """The workflows of each file that was applied without any problem."""
        self._reported: set[str] = set()
        self._retry_at: float | None = None

    def apply_first(self) -> None:
        """Raises when a path is missing, or when there are problems and nothing at all to run."""
        for path in self._paths:
            if not path.exists():
                raise InvalidInputError(f"{path}: there is no such file or folder")
        stamps, readings = self._stamps(), read_each(self._paths)
        reading = combine(readings.values())
        with self._caller.database.read() as tx:
            if not reading.documents and not files_owned(tx, self._caller, self._paths):
                raise_problems(reading.problems)
        self._apply(stamps, readings, {})

    def step(self) -> float:
        started_at = time.thread_time()
        stamps, before = self._stamps(), self._seen
        pause = max(LOOK_SECONDS, (time.thread_time() - started_at) * LOOK_SHARE)
        self._seen = stamps
        if stamps != self._applied and stamps != before:
            return SETTLE_SECONDS
        retrying = self._retry_at is not None and self._caller.database.clock.monotonic() >= self._retry_at
        if stamps != self._applied or retrying:
            self._apply_changes(stamps)
        return pause

    def _apply_changes(self, stamps: Stamps) -> None:
        unread = {file: ids for file, ids in self._ids.items() if stamps.get(file) == self._applied.get(file)}
        readings = read_each(self._paths, unread)
        read_ids = combine(readings.values()).ids
        # An id that now stands twice is reported from both of its files.
        if clashing := [file for file, ids in unread.items() if ids & read_ids]:
            unread = {file: ids for file, ids in unread.items() if file not in clashing}
            readings = read_each(self._paths, unread)
        self._apply(stamps, readings, unread)

    def _apply(self, stamps: Stamps, readings: dict[Path, Reading], unread: dict[Path, set[str]]) -> None:
        reading = combine(readings.values())
        unread_ids = {name for ids in unread.values() for name in ids}
        # A folder that is empty from the start is more likely a missing mount than a wish to retire everything.
        pruned = [path for path in self._paths if any(file.is_relative_to(path) for file in (*stamps, *self._applied))]
        database = self._caller.database
        saved, problems = save_and_poll(
            self._caller,
            lambda tx: apply_reading(tx, self._caller, reading, self._paths, pruned, unread_ids=unread_ids),
        )
        troubled = {problem.workflow_id for problem in problems}
        self._ids = unread | {
            file: each.ids
            for file, each in readings.items()
            if file in stamps and not each.problems and troubled.isdisjoint(each.ids)
        }
        self._applied = self._seen = stamps
        refused = len(problems) > len(reading.problems)
        self._retry_at = database.clock.monotonic() + RETRY_REFUSED_SECONDS if refused else None
        for each in saved:
            if each.change != "unchanged":
                log.info("workflow %s %s", each.id, each.change)
        for problem in map(str, problems):
            if problem not in self._reported:
                log.error("%s (not applied; the last good version, if any, keeps running)", problem)
        self._reported = set(map(str, problems))

    def _stamps(self) -> Stamps:
        stamps = {}
        for file in (file for path in self._paths for file in workflow_files(path)):
            try:
                status = file.stat()
            except OSError:
                continue
            stamps[file] = status.st_ino, status.st_ctime_ns, status.st_size
        return stamps
