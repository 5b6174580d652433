"""Workflow files into the store. A workflow belongs to its file, and moves freely among the paths applied with it."""

import os
from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tickwork.definitions.reading import Document, Problem, Reading, read_paths
from tickwork.model.errors import InvalidInputError, TickworkError
from tickwork.model.workflows import Owner, OwnerKind
from tickwork.operations.caller import Caller
from tickwork.operations.first_polls import save_and_poll
from tickwork.operations.saving import OwnedElsewhereError, Saved, Submission, save
from tickwork.store.gates import lock_gates
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import owners_of

MAX_PROBLEMS_SHOWN = 20


class Applied(NamedTuple):
    saved: list[Saved]
    problems: list[Problem]


class _DryRunError(Exception):
    """Rolls a dry run's transaction back."""


def apply_paths(
    caller: Caller,
    paths: Sequence[Path],
    *,
    prune: bool = False,
    dry_run: bool = False,
    take_over: bool = False,
    warn: Callable[[str], object] | None = None,
) -> list[Saved]:
    """All or nothing."""
    caller.require_administrator()
    reading = read_paths(paths)
    raise_problems(reading.problems)
    for path in paths if prune else ():
        if not any(_lies_in(document.path, [path]) for document in reading.documents):
            raise InvalidInputError(f"{path}: there are no workflows in it, so pruning would retire all that it had")
    if not reading.documents:
        raise InvalidInputError(f"{', '.join(map(str, paths))}: there are no workflows in it (*.yaml or *.yml)")
    saved: list[Saved] = []

    def work(tx: Transaction) -> None:
        saved[:], problems = apply_reading(tx, caller, reading, paths, paths if prune else (), take_over)
        raise_problems(problems)
        if dry_run:
            raise _DryRunError

    with suppress(_DryRunError):
        save_and_poll(caller, work, warn)
    return saved


def apply_reading(
    tx: Transaction,
    caller: Caller,
    reading: Reading,
    paths: Sequence[Path],
    pruned_paths: Sequence[Path],
    take_over: bool = False,
    unread_ids: Set[str] = frozenset(),
) -> Applied:
    """Save the good documents. Below `pruned_paths`, retire what is gone, but nothing that is broken or unread."""
    one_machine = caller.database.backend.file is not None

    def may_take_from(owner: Owner) -> bool:
        if take_over or owner.kind != OwnerKind.FILE:
            return take_over and owner.kind != OwnerKind.BUILT_IN
        # Among many machines, a file that is not here may well be on another.
        return _lies_in(owner.name, paths) or (one_machine and not Path(owner.name).exists())

    lock_gates(tx)
    documents = {document.workflow.id: document for document in reading.documents}
    kept = reading.ids | unread_ids
    broken = [problem.path for problem in reading.problems]
    owned = files_owned(tx, caller, pruned_paths)
    gone = [name for name, file in owned.items() if name not in kept and not _lies_in(file, broken)]
    saving = save(tx, caller, [_submission(document) for document in documents.values()], sorted(gone), may_take_from)
    refusals = [_problem(documents[submission.workflow.id], error) for submission, error in saving.refused]
    return Applied(saving.saved, [*reading.problems, *refusals])


def files_owned(tx: Transaction, caller: Caller, paths: Sequence[Path]) -> dict[str, str]:
    """The file of each stored workflow that came from one of these paths."""
    owners = owners_of(tx, caller.workspace.id, OwnerKind.FILE) if paths else {}
    folders = _as_folders(paths)
    return {name: file for name, file in owners.items() if (file + os.sep).startswith(folders)}


def raise_problems(problems: Sequence[Problem]) -> None:
    if problems:
        lines = [str(problem) for problem in problems[:MAX_PROBLEMS_SHOWN]]
        if len(problems) > len(lines):
            lines.append(f"and {len(problems) - len(lines)} more")
        raise InvalidInputError("\n".join(lines))


def _absolute(path: str | Path) -> str:
    # Links are kept, so that a `current` link to the latest release stays one owner.
    return os.path.abspath(path)  # noqa: PTH100


def _lies_in(file: str | Path, paths: Sequence[Path]) -> bool:
    return (_absolute(file) + os.sep).startswith(_as_folders(paths))


def _as_folders(paths: Sequence[Path]) -> tuple[str, ...]:
    return tuple(_absolute(path).rstrip(os.sep) + os.sep for path in paths)


def _submission(document: Document) -> Submission:
    file = _absolute(document.path)
    return Submission(document.workflow, Owner(OwnerKind.FILE, file), str(Path(file).parent))


def _problem(document: Document, error: TickworkError) -> Problem:
    field = error.field if isinstance(error, InvalidInputError) else "id"
    advice = " (`tickwork apply --take-over` moves it here)" if isinstance(error, OwnedElsewhereError) else ""
    return Problem(document.path, document.line_of(field), f"{error}{advice}", document.workflow.id)
