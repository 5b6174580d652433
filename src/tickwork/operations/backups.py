"""Backing an installation up, restoring it, and moving it to another database. All span every workspace."""

import os
from pathlib import Path

from tickwork.model.errors import ConflictError, SetupError
from tickwork.model.runs import RunState
from tickwork.operations.caller import Caller
from tickwork.operations.installation import Installation
from tickwork.operations.task_table_built_in import store_built_in
from tickwork.operations.views import Moment, View, moment
from tickwork.store.audit import Change, record_changes
from tickwork.store.backups import open_backup, write_backup
from tickwork.store.backups_pausing import resume_restored, still_restored
from tickwork.store.copying import copy_tables, is_empty
from tickwork.store.nodes import live_nodes
from tickwork.store.sealed import any_sealed
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import all_workspaces


class BackupView(View):
    file: str
    bytes: int
    taken_at: Moment
    rows: dict[str, int]
    key: str
    """Where the key is, which the backup does not hold."""


class CopyView(View):
    database: str
    rows: dict[str, int]
    key_problem: str | None
    """Why its secrets cannot be opened yet."""


class GivenUpView(View):
    workspace: str
    workflow: str
    state: RunState
    runs: list[int]


class PassedOverView(View):
    workspace: str
    workflow: str
    trigger: str
    since: Moment


class RestoreView(CopyView):
    taken_at: Moment | None
    paused_workflows: int
    held_runs: int
    """They are queued again by the resume."""
    unsent_alerts: int
    given_up: list[GivenUpView]
    """Runs that may or may not have done their work, and that nothing starts again."""
    passed_over: list[PassedOverView]


class ResumeView(View):
    workflows: int
    runs: int


def back_up(caller: Caller, file: Path) -> BackupView:
    """Writes nothing to the database, so that it still works when the database's disk is full."""
    caller.require_administrator()
    taken_at, rows = write_backup(caller.database, file)
    key = key_place(caller.installation)
    return BackupView(file=str(file), bytes=file.stat().st_size, taken_at=moment(taken_at), rows=rows, key=key)


def restore(caller: Caller, file: Path, *, redo: bool = False) -> RestoreView:
    """Into the caller's database, in one transaction, so that no node ever sees it unpaused."""
    caller.require_administrator()
    with open_backup(file) as backup, backup.database.snapshot() as source, caller.database.write() as tx:
        rows = copy_tables(source, tx)
        # An earlier version's backup may lack some of Tickwork's own tasks.
        store_built_in(tx)
        stilled = still_restored(tx, redo)
        taken = f"as of {moment(backup.taken_at).isoformat()}" if backup.taken_at else None
        _audit(tx, caller, "database.restore", file.name, taken)
    return RestoreView(
        database=caller.database.description,
        rows=rows,
        key_problem=key_problem(caller.installation),
        taken_at=moment(backup.taken_at),
        paused_workflows=stilled.paused_workflows,
        held_runs=stilled.held_runs,
        unsent_alerts=stilled.unsent_alerts,
        given_up=[GivenUpView(**each._asdict()) for each in stilled.given_up],
        passed_over=[PassedOverView(**each._asdict() | {"since": moment(each.since)}) for each in stilled.passed_over],
    )


def resume_after_restore(caller: Caller) -> ResumeView:
    """What was paused before the backup stays paused."""
    caller.require_administrator()

    def work(tx: Transaction) -> ResumeView:
        if any(resumed := resume_restored(tx)):
            _audit(tx, caller, "database.resume", "restore")
        return ResumeView(**resumed._asdict())

    return caller.database.transact(work)


def copy_database(caller: Caller, target: Installation) -> CopyView:
    """From the caller's database, which is left as it is. The copy goes on exactly where that stopped."""
    caller.require_administrator()
    database = caller.database
    with database.snapshot() as source:
        _require_stopped(source)
        if is_empty(source):
            raise ConflictError(f"{database.description} is empty, so there is nothing to copy; is its URL right?")
        with target.database.write() as tx:
            rows = copy_tables(source, tx)
            _audit(tx, caller, "database.copy", database.description)
            with database.read() as meanwhile:
                _require_stopped(meanwhile)
    if key_problem(target):
        _carry_keys(caller.installation.vault.keys.file, target.vault.keys.file)
    return CopyView(database=target.database.description, rows=rows, key_problem=key_problem(target))


def key_place(installation: Installation) -> str:
    return str(installation.vault.keys.file or "TICKWORK_KEY")


def key_problem(installation: Installation) -> str | None:
    """Why the database's secrets cannot be opened here, if it has any and they cannot."""
    try:
        with installation.database.write() as tx:
            # Sealing looks for the key in use. With nothing sealed, it would make one.
            if any_sealed(tx):
                installation.vault.seal(tx, "", ())
    except SetupError as error:
        return str(error)
    return None


def _carry_keys(source: Path | None, target: Path | None) -> None:
    """At the end, since the file may serve other databases, whose newest key comes first."""
    if source is None or target is None or source == target or not source.exists():
        return
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with os.fdopen(os.open(target, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb", buffering=0) as file:
            file.write(b"\n" + source.read_bytes())
            os.fsync(file.fileno())
    except OSError as error:
        raise SetupError(f"the data is copied, but {source} cannot be added to {target}: {error.strerror}") from None


def _require_stopped(tx: Transaction) -> None:
    if up := live_nodes(tx):
        names = ", ".join(node.name for node in up[:20])
        raise ConflictError(f"nodes are up on the source ({names}): stop them first, or both would do the same work")


def _audit(tx: Transaction, caller: Caller, action: str, target: str, detail: str | None = None) -> None:
    for workspace in all_workspaces(tx):
        record_changes(tx, workspace.id, caller.who, [Change(action, target, detail)])
