"""Bringing the store in line with a Python app's declared tasks, without touching what others own."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from tickwork.definitions.workflow import Workflow
from tickwork.model.errors import ConflictError, InvalidInputError
from tickwork.model.lanes import app_tag, tags_of
from tickwork.model.workflows import Owner, OwnerKind, StoredWorkflow
from tickwork.operations.caller import Caller
from tickwork.operations.saving import Saved, Submission, definition_of, save
from tickwork.steps.task import TaskStep
from tickwork.store.gates import lock_gates
from tickwork.store.nodes import live_nodes, tasks_loaded_by
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import owners_of, workflows_by_name


class AppIdentity(NamedTuple):
    name: str
    is_named: bool = True
    folder: str | None = None
    """Of an app that goes by its module's name, which an unrelated app may have too."""
    former_names: frozenset[str] = frozenset()

    def goes_by(self, owner: Owner) -> bool:
        return owner.kind == OwnerKind.APP and (owner.name == self.name or owner.name in self.former_names)

    def surely_made(self, task: StoredWorkflow) -> bool:
        return self.is_named or (self.folder is not None and task.version.folder == self.folder)

    def check_no_namesake_made(self, task: StoredWorkflow) -> None:
        """Two apps that shared a name and a task would each take the other's runs."""
        theirs = task.version.folder
        if self.folder is None or theirs is None or task.retired_at is not None or not self.goes_by(task.owner):
            return
        # A folder that is gone is where this app used to be, or where it is on another machine.
        if theirs != self.folder and Path(theirs).is_dir() and Path(theirs).resolve() != Path(self.folder).resolve():
            raise ConflictError(
                f'the task "{task.name}" was saved by an unnamed app "{self.name}" in {theirs}; write '
                f'Tickwork(name="{self.name}") if that is this app, or else give this one another name'
            )


class Synced(NamedTuple):
    saved: list[Saved]
    problems: list[str]
    spared: list[str]
    """Not declared here, but loaded by a live node, whose code may well be the newer."""


def sync_app(caller: Caller, app: AppIdentity, declared: Sequence[Workflow]) -> Synced:
    """At a node's start: save the declared tasks, and retire those of the app's own that are no longer declared."""

    def work(tx: Transaction) -> Synced:
        lock_gates(tx)
        names = {workflow.id for workflow in declared}
        owners = owners_of(tx, caller.workspace.id, OwnerKind.APP)
        dropped = sorted(name for name in owners.keys() - names if app.goes_by(Owner(OwnerKind.APP, owners[name])))
        stored = workflows_by_name(tx, caller.workspace.id, [*names, *dropped])
        for name in sorted(names & stored.keys()):
            app.check_no_namesake_made(stored[name])
        foreign = {name: task for name, task in stored.items() if _is_foreign(app, task)}
        problems = [_clash(task) for task in foreign.values() if not _calls_handler(app, task)]
        retired = [name for name in dropped if declared and app.surely_made(stored[name])]
        if kept := [name for name in dropped if name not in retired]:
            why = "it has no name= to tell it from other apps" if declared else "it declares no task at all"
            problems.append(f'the app "{app.name}" does not declare {", ".join(kept)}, but retires none, since {why}')
        own = [workflow for workflow in declared if workflow.id not in foreign]
        loaded = _loaded_tasks(tx, caller, app) if retired else set()
        saved = _save(tx, caller, app, own, [name for name in retired if name not in loaded])
        return Synced(saved, problems, [name for name in retired if name in loaded])

    return caller.database.transact(work)


class SparedTasks:
    """Retires the tasks that a node's start has spared, once the nodes that had them are gone."""

    def __init__(self, caller: Caller, app: AppIdentity, names: Collection[str]) -> None:
        self._caller = caller
        self._app = app
        self._names = set(names)
        self._unloaded: set[str] = set()

    def review(self) -> None:
        """It takes two reviews in a row, so that a node which merely restarts keeps its tasks."""
        if not self._names:
            return
        with self._caller.database.read() as tx:
            unloaded = self._names - _loaded_tasks(tx, self._caller, self._app)
        gone, self._unloaded = unloaded & self._unloaded, unloaded
        if gone:
            self._names -= self._caller.database.transact(lambda tx: self._retire(tx, gone))

    def _retire(self, tx: Transaction, names: set[str]) -> set[str]:
        caller, app = self._caller, self._app
        lock_gates(tx)
        names = names - _loaded_tasks(tx, caller, app)
        stored = workflows_by_name(tx, caller.workspace.id, names).values()
        _save(
            tx, caller, app, [], [each.name for each in stored if each.retired_at is None and app.goes_by(each.owner)]
        )
        return names


def _loaded_tasks(tx: Transaction, caller: Caller, app: AppIdentity) -> set[str]:
    tags = {app_tag(name) for name in (app.name, *app.former_names)}
    return tasks_loaded_by(tx, caller.workspace.id, [node.id for node in live_nodes(tx) if tags & tags_of(node.tags)])


def save_task_if_new(caller: Caller, app: AppIdentity, task: Workflow) -> None:
    """For a producer, whose code may be older than the workers': it neither changes a task nor brings one back."""

    def is_stored(tx: Transaction) -> bool:
        stored = workflows_by_name(tx, caller.workspace.id, [task.id]).get(task.id)
        if stored is None:
            return False
        app.check_no_namesake_made(stored)
        if _is_foreign(app, stored) and not _calls_handler(app, stored):
            raise ConflictError(_clash(stored))
        return stored.retired_at is None or app.goes_by(stored.owner)

    def work(tx: Transaction) -> None:
        lock_gates(tx)
        if not is_stored(tx):
            _save(tx, caller, app, [task], [])

    with caller.database.read() as tx:
        if is_stored(tx):
            return
    caller.database.transact(work)


def _save(
    tx: Transaction, caller: Caller, app: AppIdentity, tasks: Sequence[Workflow], retired: Sequence[str]
) -> list[Saved]:
    owner = Owner(OwnerKind.APP, app.name)
    saving = save(tx, caller, [Submission(task, owner, app.folder) for task in tasks], retired, app.goes_by)
    for submission, error in saving.refused:
        if isinstance(error, InvalidInputError):
            raise InvalidInputError(f'task "{submission.workflow.id}": {error}', error.field)
    saving.raise_first()
    return saving.saved


def _is_foreign(app: AppIdentity, workflow: StoredWorkflow) -> bool:
    return workflow.retired_at is None and not app.goes_by(workflow.owner)


def _calls_handler(app: AppIdentity, workflow: StoredWorkflow) -> bool:
    """As a row of the task table does, to which the app only lends its function."""
    return workflow.owner.kind != OwnerKind.BUILT_IN and any(
        isinstance(step, TaskStep) and step.task == workflow.name and step.app in (None, app.name)
        for step in definition_of(workflow).steps
    )


def _clash(workflow: StoredWorkflow) -> str:
    owner = workflow.owner
    renamed = f', or give former_names="{owner.name}" if that is this app' if owner.kind == OwnerKind.APP else ""
    return f'the task "{workflow.name}" is not saved, since that id belongs to {owner}; rename the task{renamed}'
