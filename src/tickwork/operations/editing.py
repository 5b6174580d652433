"""Writing the workflows that belong to the API, from YAML text or from data.

An edit names the version that its author saw, and is refused if another has been saved since. None overwrites any.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from tickwork.definitions.reading import Document, read_text
from tickwork.definitions.triggers import Schedule
from tickwork.definitions.workflow import Workflow
from tickwork.model.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from tickwork.model.roles import Role
from tickwork.model.values import Json
from tickwork.model.workflows import Owner, OwnerKind, StoredVersion, StoredWorkflow
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_trigger, find_workflow
from tickwork.operations.first_polls import save_and_poll
from tickwork.operations.host_access import HostAccessError, check_host_access
from tickwork.operations.paging import numeric_cursor
from tickwork.operations.saving import OwnedElsewhereError, Submission, definition_of, save, save_again
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Moment, Page, View, moment
from tickwork.operations.workflows import TriggerView, WorkflowDetail, get_workflow, view_trigger
from tickwork.store import workflows as store
from tickwork.store.gates import lock_gates
from tickwork.store.transaction import Transaction

Written: TypeAlias = str | dict[str, Json]
"""One workflow: YAML text, or its data."""

API = Owner(OwnerKind.API)
MAX_VERSION = 2**31 - 2


class DefinitionError(InvalidInputError):
    """A fault in YAML text."""

    def __init__(self, message: str, field: str | None, line: int | None) -> None:
        super().__init__(message, field)
        self.line = line


class StaleVersionError(ConflictError):
    def __init__(self, workflow: StoredWorkflow, seen: int) -> None:
        version = workflow.version
        super().__init__(
            f'the workflow "{workflow.name}" is at version {version.number}, saved by {version.author}, '
            f"not at version {seen}; read it again and repeat the change"
        )


class VersionView(View):
    version: int
    author: str
    created_at: Moment


class VersionDetail(VersionView):
    definition: dict[str, Json]


class TriggerDetail(TriggerView):
    definition: dict[str, Json]
    version: int
    """The workflow's."""


def create_workflow(caller: Caller, written: Written) -> WorkflowDetail:
    """The id of a deleted workflow may be used again, and keeps its history."""
    caller.require(Role.EDITOR)
    with _reading(written) as workflow:

        def work(tx: Transaction) -> None:
            lock_gates(tx)
            old = store.workflows_by_name(tx, caller.workspace.id, [workflow.id]).get(workflow.id)
            if old is not None and old.retired_at is None:
                raise ConflictError(f'there is already a workflow "{old.name}", which belongs to {old.owner}')
            save(tx, caller, [Submission(workflow, API)]).raise_first()

        save_and_poll(caller, work)
    return get_workflow(caller, workflow.id)


def replace_workflow(caller: Caller, name: str, written: Written, version: int | None) -> WorkflowDetail:
    """An operator may change the schedules, and nothing else."""
    caller.require(Role.OPERATOR)
    with _reading(written) as workflow:
        return _edit(caller, name, version, lambda tx, old: workflow)


def delete_workflow(caller: Caller, name: str, version: int | None = None) -> None:
    """Its waiting runs are cancelled, what is running finishes, and its history stays."""
    caller.require(Role.EDITOR)

    def work(tx: Transaction) -> None:
        old = _editable(tx, caller, name, version)
        check_host_access(caller, None, old)
        # Or a later workflow of the same id would be born paused.
        if old.paused_by is not None:
            store.pause_workflow(tx, old.id, None)
        save(tx, caller, [], retire=[old.name])

    caller.database.transact(work)


def get_trigger(caller: Caller, workflow: str, trigger: str) -> TriggerDetail:
    with caller.database.read() as tx:
        stored = find_workflow(tx, caller, workflow)
        view = view_trigger(find_trigger(tx, stored, trigger), stored)
        definition, index = _find_declared(tx, stored, trigger)
    return TriggerDetail(
        **dict(view), definition=definition.to_data()["triggers"][index], version=stored.version.number
    )


def add_trigger(caller: Caller, name: str, trigger: dict[str, Json], version: int | None = None) -> WorkflowDetail:
    """The new trigger comes last."""

    def added(tx: Transaction, old: StoredWorkflow) -> Workflow:
        workflow = definition_of(old)
        if trigger.get("id") in workflow.trigger_names:
            raise ConflictError(f'the workflow "{old.name}" already has a trigger "{trigger["id"]}"')
        return _with_triggers(workflow, len(workflow.triggers), [trigger])

    return _edit(caller, name, version, added)


def replace_trigger(
    caller: Caller, name: str, trigger_name: str, trigger: dict[str, Json], version: int | None
) -> WorkflowDetail:
    """It keeps its id, unless it is given another."""

    def replaced(tx: Transaction, old: StoredWorkflow) -> Workflow:
        workflow, index = _find_declared(tx, old, trigger_name)
        kept_id = workflow.triggers[index].id
        return _with_triggers(workflow, index, [{"id": kept_id, **trigger} if kept_id else trigger])

    return _edit(caller, name, version, replaced)


def delete_trigger(caller: Caller, name: str, trigger_name: str, version: int | None = None) -> WorkflowDetail:
    return _edit(caller, name, version, lambda tx, old: _with_triggers(*_find_declared(tx, old, trigger_name), []))


def list_versions(
    caller: Caller, name: str, cursor: str | None = None, limit: int = DEFAULT_PAGE_SIZE
) -> Page[VersionView]:
    """Newest first. A deleted workflow still has them."""
    before = numeric_cursor(cursor)
    with caller.database.read() as tx:
        workflow = find_workflow(tx, caller, name, retired=True)
        found = store.versions_of(tx, workflow.id, before and min(before, MAX_VERSION), limit)
    return Page(items=list(map(_view_version, found)), next=str(found[-1].number) if len(found) == limit else None)


def get_version(caller: Caller, name: str, number: int) -> VersionDetail:
    with caller.database.read() as tx:
        workflow = find_workflow(tx, caller, name, retired=True)
        found = store.versions_of(tx, workflow.id, number + 1, 1) if 0 < number <= workflow.version.number else []
    if not found:
        raise NotFoundError(f'the workflow "{workflow.name}" has versions 1 to {workflow.version.number}, not {number}')
    return VersionDetail(**dict(_view_version(found[0])), definition=json.loads(found[0].definition))


def restore_version(caller: Caller, name: str, number: int, version: int | None = None) -> WorkflowDetail:
    """Save an earlier definition as a new version. This also brings back a deleted workflow."""
    caller.require(Role.EDITOR)
    definition = get_version(caller, name, number).definition
    with caller.database.read() as tx:
        deleted = find_workflow(tx, caller, name, retired=True).retired_at is not None
    return create_workflow(caller, definition) if deleted else replace_workflow(caller, name, definition, version)


def read_one_workflow(text: str) -> Document:
    reading = read_text(text)
    for problem in reading.problems:
        raise DefinitionError(problem.message, problem.field, problem.line)
    if len(reading.documents) != 1:
        line = reading.documents[1].line if reading.documents else None
        raise DefinitionError(f"expected one workflow, not {len(reading.documents)}", None, line)
    return reading.documents[0]


def _find_declared(tx: Transaction, stored: StoredWorkflow, trigger_name: str) -> tuple[Workflow, int]:
    """The definition, and the trigger's place in it."""
    trigger, workflow = find_trigger(tx, stored, trigger_name), definition_of(stored)
    if not trigger.declared:
        raise ConflictError(f'the schedule "{trigger.name}" was added by a program, and is not in the definition')
    return workflow, workflow.trigger_names.index(trigger.name)


@contextmanager
def _reading(written: Written) -> Iterator[Workflow]:
    """For text, faults found inside the block get their line too."""
    if not isinstance(written, str):
        yield Workflow.from_data(written)
        return
    document = read_one_workflow(written)
    try:
        yield document.workflow
    except InvalidInputError as error:
        raise DefinitionError(str(error), error.field, document.line_of(error.field)) from None
    except HostAccessError as error:
        error.line = document.line_of(error.field) if error.field else None
        raise


def _edit(
    caller: Caller, name: str, version: int | None, change: Callable[[Transaction, StoredWorkflow], Workflow]
) -> WorkflowDetail:
    caller.require(Role.OPERATOR)

    def work(tx: Transaction) -> None:
        old = _editable(tx, caller, name, version)
        workflow, before = change(tx, old), definition_of(old)
        if workflow.id != old.name:
            raise InvalidInputError(f'id: this is "{old.name}"; create a workflow to have another id', "id")
        same_work = _without_schedules(workflow) == _without_schedules(before)
        if same_work and workflow.to_data() != before.to_data():
            # Whoever changes when the work starts has not written it, so it neither gains trust nor loses it.
            save_again(tx, caller, old, old.version.overrides, workflow)
            caller.audit(tx, "workflow.update", old.name, "its schedules")
        elif caller.role.includes(Role.EDITOR):
            save(tx, caller, [Submission(workflow, API)]).raise_first()
        elif not same_work:
            raise ForbiddenError("an operator may change only schedules; anything else takes the editor role")

    save_and_poll(caller, work)
    return get_workflow(caller, name)


def _editable(tx: Transaction, caller: Caller, name: str, version: int | None) -> StoredWorkflow:
    lock_gates(tx)
    workflow = find_workflow(tx, caller, name)
    if workflow.readonly:
        raise OwnedElsewhereError(workflow)
    if version is not None and version != workflow.version.number:
        raise StaleVersionError(workflow, version)
    return workflow


def _with_triggers(workflow: Workflow, index: int, triggers: list[dict[str, Json]]) -> Workflow:
    """With `triggers` in the place of the one at `index`."""
    data = workflow.to_data()
    data.setdefault("triggers", [])[index : index + 1] = triggers
    return Workflow.from_data(data)


def _without_schedules(workflow: Workflow) -> str:
    others = [trigger for trigger in workflow.triggers if not isinstance(trigger, Schedule)]
    return json.dumps(workflow.model_copy(update={"triggers": others}).model_dump(mode="json"), sort_keys=True)


def _view_version(version: StoredVersion) -> VersionView:
    return VersionView(version=version.number, author=version.author, created_at=moment(version.created_at))
