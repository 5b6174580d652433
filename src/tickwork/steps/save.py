"""The `save` step: a file value appears whole in a folder, under a safe name, and replaces nothing."""

import asyncio
import errno
import os
import re
import unicodedata
import uuid
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from tickwork.model.errors import StepError
from tickwork.model.spec import Spec
from tickwork.model.templates import Expression, Template, evaluate, render
from tickwork.model.values import Json
from tickwork.steps.base import Step, StepContext
from tickwork.steps.file_values import as_files
from tickwork.steps.processes.threads import outlast

_MAX_STEM_BYTES = 200
# Separators, what Windows shares refuse, controls, and the marks that make "exe.pdf" of "fdp.exe".
_UNSAFE = re.compile(r'[/\\:*?"<>|\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_EXTENSION = re.compile(r"(\.tar)?\.[A-Za-z0-9]{1,10}$")
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS)


class SaveRequest(Spec):
    file: Expression = Field(description="A file, or a list of files, such as attachments.")
    folder: Template = Field(
        min_length=1, pattern=r"^[^\x00]*$", description="Where to save. It is created if need be."
    )
    name: Template | None = Field(default=None, description="The name to save under, if not the file's own.")


class SaveStep(Step):
    kind: ClassVar[str] = "save"

    save: SaveRequest

    async def run(self, context: StepContext) -> Json:
        scope = context.scope
        value = evaluate(self.save.file, scope)
        base = Path.home() if self.save.folder.startswith("~/") else Path(context.folder or ".")
        folder = base / render(self.save.folder.removeprefix("~/"), scope, escape=safe_name)
        paths = []
        for file in as_files(value, self.save.file):
            name = render(self.save.name, {**scope, "file": file}) if self.save.name else file["name"]
            path = await _write_to_the_end(folder.absolute(), safe_name(name), await context.read_file(file["file"]))
            context.write(f"saved {path}\n")
            paths.append(str(path))
        return paths if isinstance(value, list) else paths[0]

    @property
    def reaches_host(self) -> bool:
        return True


def safe_name(name: str) -> str:
    """One visible path segment that Linux, macOS and Windows shares all accept."""
    name = _UNSAFE.sub("_", unicodedata.normalize("NFC", name)).strip(". ")
    if not name or name.startswith("-") or _DEVICE.match(name):
        name = f"_{name}"
    stem, extension = _split(name)
    return stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore") + extension


def _split(name: str) -> tuple[str, str]:
    extension = _EXTENSION.search(name)
    return (name[: extension.start()], extension[0]) if extension else (name, "")


async def _write_to_the_end(folder: Path, name: str, content: bytes) -> Path:
    writing = asyncio.get_running_loop().run_in_executor(None, _write, folder, name, content)
    try:
        # No file may appear after the step has ended.
        return await outlast(writing)
    except OSError as error:
        raise StepError(f"cannot save {name} in {folder}: {error.strerror}") from None


def _write(folder: Path, name: str, content: bytes) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".tickwork-{uuid.uuid4().hex}.tmp"
    try:
        with draft.open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        # A file that already holds these bytes is the answer, so a retry leaves no second copy.
        path = next(each for each in _candidates(folder, name) if _publish(draft, each) or _holds(each, content))
    finally:
        draft.unlink(missing_ok=True)
    _sync(folder)
    return path


def _candidates(folder: Path, name: str) -> Iterator[Path]:
    yield folder / name
    stem, extension = _split(name)
    for number in count(2):
        yield folder / f"{stem} ({number}){extension}"


def _publish(draft: Path, path: Path) -> bool:
    """Give the draft this name, unless the name is taken."""
    try:
        try:
            os.link(draft, path)
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            # FAT and many network shares: reserve the name, then move the draft over the reservation.
            path.touch(exist_ok=False)
            draft.replace(path)
    except FileExistsError:
        return False
    return True


def _holds(path: Path, content: bytes) -> bool:
    try:
        is_plain = path.is_file() and not path.is_symlink()
        return is_plain and path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def _sync(folder: Path) -> None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        # A drop folder cannot be opened for reading, and some shares cannot sync a folder.
        if error.errno not in (errno.EACCES, errno.EINVAL, errno.ENOTSUP):
            raise
