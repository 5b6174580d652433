"""The task table: one row for each workflow that has exactly one interval schedule. Every change is all or nothing."""

import json
from collections.abc import Callable, Sequence
from typing import TypeVar

from tickwork.definitions.workflow import Workflow
from tickwork.model.errors import ConflictError, InvalidInputError, NotFoundError
from tickwork.model.roles import Role
from tickwork.model.values import storable
from tickwork.model.workflows import Owner, OwnerKind, StoredWorkflow
from tickwork.operations.caller import Caller
from tickwork.operations.host_access import check_host_access
from tickwork.operations.saving import OwnedElsewhereError, Submission, definition_of, save
from tickwork.operations.task_table_binding import SCHEDULE_ID, with_row_values
from tickwork.operations.task_table_rows import NewRow, RowChange, RowQuery, TaskRow, TaskRows, view_rows
from tickwork.operations.tuning import Tuning, apply_tuning
from tickwork.operations.workflows import set_paused
from tickwork.store import task_table as store
from tickwork.store.gates import lock_gates
from tickwork.store.task_table import MAX_LOG_LINES, LogLine, RowFilter
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import declared_triggers
from tickwork.store.workflows import pause_workflow, set_dormant, workflows_by_name

T = TypeVar("T")


def list_rows(caller: Caller, query: RowQuery) -> TaskRows:
    which = RowFilter(caller.workspace.id, query.keyword, query.unique_ids or None)
    page = () if query.all else (query.limit, (query.page - 1) * query.limit)
    with caller.database.read() as tx:
        return TaskRows(list=view_rows(tx, store.find_rows(tx, which, *page)), count=store.count_rows(tx, which))


def get_row(caller: Caller, unique_id: str) -> TaskRow:
    with caller.database.read() as tx:
        return _view(tx, caller, unique_id)


def rows_without_handler(caller: Caller) -> set[str]:
    with caller.database.read() as tx:
        names = {each.id: each.name for each in store.find_rows(tx, RowFilter(caller.workspace.id))}
        return {names[each] for each in store.without_worker(tx, names)}


def create_row(caller: Caller, row: NewRow) -> TaskRow:
    return _transact(caller, Role.EDITOR, lambda tx: _create(tx, caller, row, tx.now))


def update_rows(caller: Caller, changes: Sequence[tuple[str, RowChange]]) -> list[TaskRow]:
    """Each change comes with the present id of its row. A new title or id takes an editor."""
    return _transact(caller, Role.OPERATOR, lambda tx: [_update(tx, caller, *each) for each in changes])


def reset_row(caller: Caller, unique_id: str) -> TaskRow:
    """Back to the values that it was declared or made with, and no longer paused."""

    def work(tx: Transaction) -> TaskRow:
        workflow, before = _find(tx, caller, unique_id), _view(tx, caller, unique_id)
        apply_tuning(tx, caller, workflow, Tuning(), reset=True)
        set_paused(tx, caller, workflow, False)
        return _touch(tx, caller, workflow, before)

    return _transact(caller, Role.OPERATOR, work)


def delete_rows(caller: Caller, unique_ids: Sequence[str]) -> list[TaskRow]:
    """Returns the rows as they were. Their runs stay in the history."""
    return _transact(caller, Role.EDITOR, lambda tx: [_delete(tx, caller, each) for each in dict.fromkeys(unique_ids)])


def _transact(caller: Caller, role: Role, work: Callable[[Transaction], T]) -> T:
    caller.require(role)

    def locked(tx: Transaction) -> T:
        lock_gates(tx)
        return work(tx)

    return caller.database.transact(locked)


def _find(tx: Transaction, caller: Caller, unique_id: str) -> StoredWorkflow:
    name = storable(unique_id)
    if not (found := store.find_rows(tx, RowFilter(caller.workspace.id, names=[name]))):
        raise NotFoundError(f'the task table has no row "{name[:100]}"')
    return found[0]


def _view(tx: Transaction, caller: Caller, unique_id: str) -> TaskRow:
    if not (rows := view_rows(tx, [_find(tx, caller, unique_id)])):
        raise NotFoundError(f'the row "{unique_id}" has just been removed')
    return rows[0]


def _create(tx: Transaction, caller: Caller, row: NewRow, created_at: int) -> TaskRow:
    name = row.unique_id
    old = workflows_by_name(tx, caller.workspace.id, [name]).get(name)
    lent = old if old is not None and old.retired_at is None else None
    # An app's task without a trigger is only a handler, and this is the row for it.
    if lent and (lent.owner.kind != OwnerKind.APP or declared_triggers(tx, [lent.id])):
        raise ConflictError(f'there is already a workflow "{name}", which belongs to {lent.owner}')
    data = json.loads(lent.version.definition) if lent else {"id": name, "steps": [{"task": name}]}
    schedule = {"id": SCHEDULE_ID, "every": row.interval, "overlap": _overlap(row.block_status)}
    data |= {"title": row.title or data.get("title"), "triggers": [schedule]}
    workflow = with_row_values(data, row.timeout, row.counter)
    save(tx, caller, [Submission(workflow, Owner(OwnerKind.API))], may_take_from=lambda owner: True).raise_first()
    stored = _find(tx, caller, name)
    store.forget_row(tx, stored.id)
    lender = {"lender": lent.owner.name, "lent_definition": lent.version.definition} if lent else {}
    store.note(tx, stored.id, follows_handler=True, first_counter=row.counter, created_at=created_at, **lender)
    # Only a worker knows whether its handler takes items, so it is the worker that wakes the row.
    set_dormant(tx, [stored.id], True)
    set_paused(tx, caller, stored, not row.status)
    _append(tx, stored, row.logs)
    return _view(tx, caller, name)


def _update(tx: Transaction, caller: Caller, unique_id: str, change: RowChange) -> TaskRow:
    stored, before = _find(tx, caller, unique_id), _view(tx, caller, unique_id)
    if change.gives("unique_id") and change.unique_id != unique_id:
        _rename(tx, caller, before, change.unique_id)
        stored = _find(tx, caller, change.unique_id)
    retitled = None
    if change.gives("title") and change.title != before.title:
        retitled = _editable(caller, stored).model_copy(update={"title": change.title or None})
        caller.audit(tx, "workflow.update", stored.name)
    if change.gives("status"):
        if change.status and not stored.enabled:
            raise ConflictError(f'the workflow "{unique_id}" has "enabled: false" in {stored.owner}')
        set_paused(tx, caller, stored, not change.status)
    if change.gives("timeout") and change.timeout is None and before.timeout is not None:
        raise InvalidInputError("timeout: a value is needed; to drop a tuned one, reset the row", "timeout")
    # Unchanged, `blockStatus` 1 leaves an overlap of `queue` or `replace` alone.
    new_overlap = change.gives("block_status") and change.block_status != before.block_status
    tuning = {
        "trigger": next(each.name for each in declared_triggers(tx, [stored.id]) if each.kind == "every"),
        "every": change.interval if change.gives("interval") else None,
        "overlap": _overlap(change.block_status) if new_overlap else None,
        "batch_timeout": change.timeout,
        "batch_size": change.counter if change.gives("counter") else None,
    }
    apply_tuning(tx, caller, stored, Tuning.model_validate(tuning), workflow=retitled)
    _append(tx, stored, change.logs)
    return _touch(tx, caller, stored, before)


def _rename(tx: Transaction, caller: Caller, row: TaskRow, new_id: str) -> None:
    """The id is what binds a handler, so this makes another task. The runs so far stay under the old id."""
    stored = _find(tx, caller, row.unique_id)
    _editable(caller, stored)
    if not store.notes_of(tx, [stored.id])[stored.id].follows_handler:
        raise InvalidInputError("only a row that was made in the task table can be given another id", "uniqueId")
    _delete(tx, caller, row.unique_id)
    values = row.model_dump(include=set(NewRow.model_fields), exclude_none=True)
    _create(tx, caller, NewRow.model_validate(values | {"uniqueId": new_id}), row.created_at)


def _delete(tx: Transaction, caller: Caller, unique_id: str) -> TaskRow:
    stored, row = _find(tx, caller, unique_id), _view(tx, caller, unique_id)
    _editable(caller, stored)
    notes = store.notes_of(tx, [stored.id])[stored.id]
    if notes.lender is not None and notes.lent_definition is not None:
        lent = Submission(Workflow.from_data(json.loads(notes.lent_definition)), Owner(OwnerKind.APP, notes.lender))
        save(tx, caller, [lent], may_take_from=lambda owner: True).raise_first()
    else:
        save(tx, caller, [], retire=[stored.name])
    # Whoever takes the id next starts afresh.
    set_dormant(tx, [stored.id], False)
    pause_workflow(tx, stored.id, None)
    store.forget_row(tx, stored.id)
    return row


def _editable(caller: Caller, stored: StoredWorkflow) -> Workflow:
    caller.require(Role.EDITOR)
    if stored.readonly:
        raise OwnedElsewhereError(stored)
    workflow = definition_of(stored)
    check_host_access(caller, workflow, stored)
    return workflow


def _append(tx: Transaction, stored: StoredWorkflow, lines: Sequence[str]) -> None:
    store.append_lines(tx, [LogLine(stored.id, line) for line in lines[-MAX_LOG_LINES:]])


def _touch(tx: Transaction, caller: Caller, stored: StoredWorkflow, before: TaskRow) -> TaskRow:
    store.note(tx, stored.id, updated_at=max(tx.now, before.updated_at + 1))
    return _view(tx, caller, stored.name)


def _overlap(block_status: int) -> str:
    return "skip" if block_status else "allow"
