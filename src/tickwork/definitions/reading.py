"""Workflow files in, workflows and problems out. A broken file costs only itself."""

import json
import os
import stat
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tickwork.definitions.faults import FaultError, Place, place_of, value_at
from tickwork.definitions.fields import with_text
from tickwork.definitions.workflow import Workflow
from tickwork.definitions.yaml_documents import Node, YamlError, check_variables, read_documents

MAX_FILE_BYTES = 8 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Problem:
    path: Path
    line: int | None
    message: str
    workflow_id: str | None = None
    """The workflow that it is about, where the file can be read that far."""
    field: str | None = None

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.line is None else f"{self.path}:{self.line}: {self.message}"


@dataclass(frozen=True, slots=True)
class Document:
    workflow: Workflow
    path: Path
    line: int
    node: Node | None = field(default=None, repr=False, compare=False)

    def line_of(self, field: str | None) -> int:
        return self.node.nearest(place_of(field)).line if self.node and field else self.line

    def locate(self, field: str | None = None) -> str:
        """`reports.yaml:12` for a field such as `triggers[0].calendar`."""
        return f"{self.path}:{self.line_of(field)}"


@dataclass(frozen=True, slots=True)
class Reading:
    documents: list[Document] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def ids(self) -> set[str]:
        """Those of broken workflows too, where they can be told."""
        broken = {problem.workflow_id for problem in self.problems if problem.workflow_id is not None}
        return broken.union(document.workflow.id for document in self.documents)


def read_paths(paths: Iterable[str | Path]) -> Reading:
    """Read files and folders. A file that is reached in two ways is read once."""
    return combine(read_each(paths).values())


def read_each(paths: Iterable[str | Path], skipped: Container[Path] = ()) -> dict[Path, Reading]:
    """File by file, without looking for an id that two of them use."""
    readings = {}
    seen: set[str] = set()
    for path in paths:
        for found in _walk(Path(path), set()):
            if isinstance(found, Problem):
                readings[found.path] = Reading(problems=[found])
            elif (real := os.path.realpath(found)) not in seen:
                seen.add(real)
                if found not in skipped:
                    readings[found] = read_file(found)
    return readings


def workflow_files(path: str | Path) -> list[Path]:
    """The path itself if it is no folder, else the workflow files below it, in order of name."""
    return [found for found in _walk(Path(path), set()) if isinstance(found, Path)]


def is_workflow_name(name: str) -> bool:
    # Editors keep their backups and locks as .#a.yaml, #a.yaml#, ~$a.yaml and a.yaml~.
    return name.lower().endswith((".yaml", ".yml")) and not name.startswith((".", "#", "~"))


def read_file(path: str | Path) -> Reading:
    text = file_text(path := Path(path))
    return Reading(problems=[text]) if isinstance(text, Problem) else read_text(text, path)


def file_text(path: Path) -> str | Problem:
    try:
        with path.open("rb") as file:
            return decode(file.read(MAX_FILE_BYTES + 1), path)
    except OSError as error:
        return _unreadable(path, error)


def decode(content: bytes, path: Path) -> str | Problem:
    if len(content) > MAX_FILE_BYTES:
        return _too_large(path)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        return Problem(path, content[: error.start].count(b"\n") + 1, "this is not UTF-8 text; save the file as UTF-8")


def read_text(text: str, name: str | Path = "<text>") -> Reading:
    path = Path(name)
    if len(text) > MAX_FILE_BYTES:
        return Reading(problems=[_too_large(path)])
    try:
        nodes = read_documents(text)
    except YamlError as error:
        return Reading(problems=[Problem(path, error.line, str(error))])
    return combine(_read_node(node, path) for node in nodes)


def _read_node(node: Node, path: Path) -> Reading:
    workflow_id = node.nearest(("id",)).typed if isinstance(node.value, dict) else None
    try:
        workflow = _workflow_of(node)
        for variables in _variables_in(node):
            check_variables(variables)
    except YamlError as error:
        return Reading(problems=[Problem(path, error.line, str(error), workflow_id)])
    except FaultError as error:
        return Reading(problems=[Problem(path, node.nearest(error.place).line, str(error), workflow_id, error.field)])
    return Reading([Document(workflow, path, node.line, node)])


def _variables_in(node: Node) -> list[Node]:
    """The workflow's own, and those of its triggers."""
    triggers = node.nearest(("triggers",))
    listed = (triggers.children or {}).values() if isinstance(triggers.value, list) else [triggers]
    return [found for each in (node, *listed) if (found := (each.children or {}).get("variables"))]


def _workflow_of(node: Node) -> Workflow:
    def as_typed(place: Place) -> str | None:
        return node.nearest(place).typed

    workflow = Workflow.from_data(node.value, as_typed)
    # A step may itself turn a number into text, without knowing that 1.1 was typed as 1.10.
    if respelt := set(node.respelt()):
        read = workflow.to_data()
        if places := {place for place in respelt if value_at(read, place) == json.dumps(value_at(node.value, place))}:
            return Workflow.from_data(with_text(node.value, places, as_typed), as_typed)
    return workflow


def combine(readings: Iterable[Reading]) -> Reading:
    """Where two workflows have one id, neither is kept: a stray copy must not replace the one that is running."""
    by_id: dict[str, list[Document]] = {}
    problems = []
    for reading in readings:
        problems += reading.problems
        for document in reading.documents:
            by_id.setdefault(document.workflow.id, []).append(document)
    for workflow_id, (first, *others) in by_id.items():
        for other in others:
            message = f'the id "{workflow_id}" is also used at {first.locate("id")}'
            problems.append(Problem(other.path, other.line_of("id"), message, workflow_id))
    return Reading([documents[0] for documents in by_id.values() if len(documents) == 1], problems)


def _walk(path: Path, visited: set[tuple[int, int]]) -> Iterator[Path | Problem]:
    try:
        status = path.stat()
        if not stat.S_ISDIR(status.st_mode):
            yield path
            return
        if (status.st_dev, status.st_ino) in visited:
            return
        visited.add((status.st_dev, status.st_ino))
        with os.scandir(path) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        yield _unreadable(path, error)
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_symlink():
            # A broken link is reported, so that its workflows are not taken for removed.
            if is_workflow_name(entry.name) or os.path.isdir(entry):  # noqa: PTH112
                yield from _walk(path / entry.name, visited)
        elif entry.is_dir():
            yield from _walk(path / entry.name, visited)
        elif entry.is_file() and is_workflow_name(entry.name):
            yield path / entry.name


def _unreadable(path: Path, error: OSError) -> Problem:
    return Problem(path, None, f"cannot be read: {error.strerror}")


def _too_large(path: Path) -> Problem:
    return Problem(path, None, f"the file is over the limit of {MAX_FILE_BYTES // 1024 // 1024} MiB")
