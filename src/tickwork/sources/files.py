"""The `files` source: each new file in a local, S3 or SFTP folder, once it has stopped growing.

A file's key covers its path, size and version, so one that is still being written has another key on every poll. The
cursor says since when each key that has not run has stood still.
"""

import mimetypes
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import ClassVar, Self
from unicodedata import normalize
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from tickwork.model.durations import Duration, millis
from tickwork.model.errors import HOST_ACCESS_WITHDRAWN, InvalidInputError
from tickwork.model.files import MAX_FILE_BYTES, describe_file
from tickwork.model.values import Json, storable
from tickwork.network.guard import cause_of
from tickwork.schedules.zones import from_millis
from tickwork.sources.base import Item, Page, PollContext, Source, SourceError, failing_the_poll
from tickwork.sources.folders import Folder, Listed, LocalFolder
from tickwork.sources.keys import digest

MAX_FILES = 200_000
_MAX_WATCHED = 10_000
_BYTES_PER_POLL = MAX_FILE_BYTES
# Hidden files, Office's lock files, and the names under which browsers and FTP clients write.
_NOT_A_DOCUMENT = re.compile(r"(^|/)(\.|~\$|(thumbs\.db|desktop\.ini)$)|\.(tmp|part|partial|filepart|crdownload)$")


class FilesSource(Source):
    kind: ClassVar[str] = "files"
    field_names: ClassVar[tuple[str, ...]] = ("name", "path", "relative_path", "size", "modified", "file")

    path: str = Field(min_length=1, description="A folder on this machine, s3://bucket/prefix or sftp://host/folder.")
    pattern: str | list[str] = Field(default="*", description="Which names to take, such as *.pdf, in any case.")
    recursive: bool = Field(default=False, description="Whether to look in subfolders too.")
    connection: str | None = Field(default=None, description="The connection for S3 or SFTP.")
    settle: Duration = Field(default=5.0, description="How long a file must stay unchanged.")
    content: bool = Field(default=True, description="Whether to fetch each file. Turn it off for very large ones.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.reaches_host:
            if self.connection or "\0" in self.path:
                raise InvalidInputError("a local folder takes a plain path and no connection")
        elif not (re.match(r"s3://[A-Za-z0-9][\w.-]*(/|$)", self.path) or _is_sftp(self.path)):
            raise InvalidInputError("path must be a local folder, s3://bucket/prefix or sftp://host[:port]/folder")
        elif not self.connection:
            raise InvalidInputError("an S3 or SFTP folder needs a connection")
        return self

    @property
    def origin(self) -> Json:
        return [self.path.rstrip("/"), self.recursive]

    @property
    def reaches_host(self) -> bool:
        return "://" not in self.path

    @property
    def addresses(self) -> Iterable[str]:
        return [self.path] if self.path.startswith("sftp://") else []

    @property
    def connection_names(self) -> Iterable[str]:
        return [self.connection] if self.connection else []

    def poll(self, cursor: Json, context: PollContext) -> Page:
        with self._folder(context) as folder:
            files = self._list(folder)
            unseen = context.unseen(list(files))
            since = context.since if cursor is None else None
            # Files that the pattern leaves out are remembered too, so that widening it replays nothing.
            new = [key for key, file in files.items() if key in unseen and self._wants(file, since)]
            passed = sorted(unseen.difference(new))

            before = cursor["unchanged_since"] if cursor else {}
            settled_by = context.now - millis(self.settle)
            watched = {key: before.get(key, context.now) for key in new[:_MAX_WATCHED]}
            if not folder.shows_unfinished_files:
                ready, watched = new, {}
            else:
                ready = [key for key, moment in watched.items() if moment <= settled_by]

            items, tried, size = [], 0, 0
            for key in ready[: context.limit]:
                tried += 1
                watched.pop(key, None)
                if item := self._item(key, files[key], folder):
                    items.append(item)
                    if (size := size + sum(map(len, item.files.values()))) >= _BYTES_PER_POLL:
                        break
        return Page(items, {"unchanged_since": watched}, len(ready) - tried if items else 0, passed)

    def sample(self, context: PollContext) -> Item | None:
        with self._folder(context) as folder:
            wanted = [(key, file) for key, file in self._list(folder).items() if self._wants(file, None)]
            return next(filter(None, (self._item(key, file, folder) for key, file in reversed(wanted))), None)

    @contextmanager
    def _folder(self, context: PollContext) -> Iterator[Folder]:
        try:
            with failing_the_poll():
                if self.connection is None:
                    if not context.trusted:
                        raise SourceError(HOST_ACCESS_WITHDRAWN)
                    home = Path.home() / self.path[2:] if self.path.startswith("~/") else self.path
                    yield LocalFolder(Path(context.folder or ".", home).absolute())
                elif self.path.startswith("s3://"):
                    from tickwork.sources.s3_folder import S3Folder

                    yield S3Folder(self.path, context.connections.get(self.connection), context.trusted)
                else:
                    from tickwork.sources.sftp_folder import open_sftp

                    with open_sftp(self.path, context.connections.get(self.connection), context.trusted) as folder:
                        yield folder
        except OSError as error:
            raise SourceError(f"cannot read {self.path}: {cause_of(error)}") from None

    def _list(self, folder: Folder) -> dict[str, Listed]:
        """By key, oldest first."""
        files = list(islice(folder.list(self.recursive), MAX_FILES + 1))
        if len(files) > MAX_FILES:
            raise SourceError(f"{self.path} holds more than {MAX_FILES:,} files; move the old ones away")
        files.sort(key=lambda file: (file.modified, file.path))
        return {digest([file.path, file.size, file.version]): file for file in files}

    def _wants(self, file: Listed, since: int | None) -> bool:
        if file.problem:
            return True
        path = _folded(file.path)
        if (since is not None and file.arrived_by <= since) or _NOT_A_DOCUMENT.search(path):
            return False
        patterns = [self.pattern] if isinstance(self.pattern, str) else self.pattern
        return any(fnmatchcase(path if "/" in each else path.rpartition("/")[2], _folded(each)) for each in patterns)

    def _item(self, key: str, file: Listed, folder: Folder) -> Item | None:
        """None if the file has gone or changed since it was listed."""
        name = storable(file.path.rpartition("/")[2])
        fields: dict[str, Json] = {
            "name": name,
            "path": storable(folder.locate(file)),
            "relative_path": storable(file.path),
            "size": file.size,
            "modified": from_millis(file.modified, "UTC").isoformat(timespec="seconds"),
            "file": None,
        }
        if file.problem or not self.content:
            return Item(key, fields, problem=file.problem and f"{name}: {file.problem}")
        if file.size > MAX_FILE_BYTES:
            limit = f"over the limit of {MAX_FILE_BYTES:,}; with `content: false` runs get its path alone"
            return Item(key, fields, problem=f"{name} has {file.size:,} bytes, {limit}")
        try:
            content = folder.read(file)
        except FileNotFoundError:
            return None
        except PermissionError as error:
            return Item(key, fields, problem=f"cannot read {name}: {cause_of(error)}")
        if len(content) != file.size:
            return None
        value = describe_file(name, mimetypes.guess_type(f"/{name}")[0] or "application/octet-stream", content)
        return Item(key, {**fields, "file": value}, {value["file"]: content})


def _folded(name: str) -> str:
    """A Mac writes が as two characters."""
    return normalize("NFC", name).lower()


def _is_sftp(location: str) -> bool:
    try:
        url = urlsplit(location)
        return url.scheme == "sftp" and bool(url.hostname) and url.port != 0 and not url.username and not url.query
    except ValueError:
        return False
