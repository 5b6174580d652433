"""A folder that the `files` source watches, and the one on this machine."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tickwork.sources.base import SourceError


@dataclass(frozen=True, slots=True)
class Listed:
    path: str
    """Within the folder, with forward slashes."""
    size: int = 0
    modified: int = 0
    arrived_by: int = 0
    """The latest time at which it may have come into the folder."""
    version: str = ""
    """Changes when the file is written again."""
    problem: str | None = None


class Folder(Protocol):
    @property
    def shows_unfinished_files(self) -> bool: ...

    def list(self, recursive: bool) -> Iterator[Listed]:
        """Regular files. A folder that cannot be listed raises, and is never taken for an empty one."""

    def read(self, file: Listed) -> bytes:
        """At most one byte more than was listed. FileNotFoundError and PermissionError concern this file alone."""

    def locate(self, file: Listed) -> str:
        """Its full path or URL."""


class LocalFolder:
    shows_unfinished_files = True

    def __init__(self, root: Path) -> None:
        self._root = root

    def list(self, recursive: bool) -> Iterator[Listed]:
        folders = [""]
        while folders:
            folder = folders.pop()
            try:
                with os.scandir(self._root / folder) as scan:
                    entries = list(scan)
            except OSError as error:
                if not folder or not isinstance(error, FileNotFoundError | PermissionError):
                    raise SourceError(f"cannot list the folder {self._root / folder}: {error.strerror}") from None
                if isinstance(error, PermissionError):
                    yield Listed(folder.rstrip("/"), problem="this folder may not be listed")
                continue
            for entry in entries:
                try:
                    # Whoever can drop a link into the folder could otherwise have any file of ours read.
                    facts = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                if stat.S_ISREG(facts.st_mode):
                    # A file that is moved in keeps its modification time, but gets a new change time.
                    modified, changed = facts.st_mtime_ns // 1_000_000, facts.st_ctime_ns // 1_000_000
                    yield Listed(folder + entry.name, facts.st_size, modified, changed, str(facts.st_mtime_ns))
                elif recursive and stat.S_ISDIR(facts.st_mode) and not entry.name.startswith("."):
                    folders.append(f"{folder}{entry.name}/")

    def read(self, file: Listed) -> bytes:
        with open(self.locate(file), "rb", opener=_open_no_link) as stream:
            return stream.read(file.size + 1)

    def locate(self, file: Listed) -> str:
        return str(self._root / file.path)


def _open_no_link(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
