"""Variable sets: named sample variables on a workflow, to run it without waiting for its trigger."""

import json
from collections.abc import Callable, Collection

from tickwork.engine.polling.intake import encode_item
from tickwork.model.errors import InvalidInputError
from tickwork.model.roles import Role
from tickwork.model.values import Variables
from tickwork.model.workflows import StoredWorkflow
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_run, find_variable_set, find_workflow, tidy_set_name
from tickwork.operations.starting import encode_variables
from tickwork.operations.views import Moment, View, moment
from tickwork.store.transaction import Transaction
from tickwork.store.variable_sets import StoredVariableSet, put_variable_set, remove_variable_set, variable_sets_of

MAX_NAME_CHARACTERS = 200
MAX_SETS = 200


class VariableSet(View):
    name: str
    variables: Variables
    """These replace the workflow's own, as those of `run --var` do."""
    event: Variables | None
    """A saved item. Its fields are variables just as they are when its trigger gives it."""
    updated_at: Moment
    updated_by: str


def list_variable_sets(caller: Caller, workflow: str) -> list[VariableSet]:
    with caller.database.read() as tx:
        return list(map(_view, variable_sets_of(tx, find_workflow(tx, caller, workflow).id).values()))


def get_variable_set(caller: Caller, workflow: str, name: str) -> VariableSet:
    with caller.database.read() as tx:
        return _view(find_variable_set(tx, find_workflow(tx, caller, workflow).id, name))


def save_variable_set(
    caller: Caller,
    workflow: str,
    name: str,
    variables: Variables | None = None,
    *,
    event: Variables | None = None,
    run: int | None = None,
) -> VariableSet:
    """Add or replace one. With `run`, it holds what that run was given, with `variables` laid over it."""
    if run is not None and event is not None:
        raise InvalidInputError("a set takes its item from either a run or an event", "event")

    def content(tx: Transaction, _: StoredWorkflow) -> tuple[Variables, Variables | None]:
        if run is None:
            return variables or {}, event
        past = find_run(tx, caller, run)
        return {**json.loads(past.variables or "{}"), **(variables or {})}, json.loads(past.event or "null")

    return _save(caller, workflow, name, content)


def edit_variable_set(
    caller: Caller, workflow: str, name: str, changes: Variables, remove: Collection[str] = ()
) -> VariableSet:
    """Change some of its values. One that is a field of the saved item is changed there, so `event` shows it too."""

    def content(tx: Transaction, stored: StoredWorkflow) -> tuple[Variables, Variables | None]:
        old = _view(find_variable_set(tx, stored.id, name))
        variables, event = old.variables, old.event or {}
        for each in remove:
            if each not in variables and each not in event:
                raise InvalidInputError(f'the set has no variable "{each[:100]}"', "remove")
            variables.pop(each, None)
            event.pop(each, None)
        for each, value in changes.items():
            (event if each in event and each not in variables else variables)[each] = value
        return variables, None if old.event is None else event

    return _save(caller, workflow, name, content)


def delete_variable_set(caller: Caller, workflow: str, name: str) -> None:
    caller.require(Role.EDITOR)

    def work(tx: Transaction) -> None:
        stored = find_workflow(tx, caller, workflow)
        found = find_variable_set(tx, stored.id, name)
        remove_variable_set(tx, stored.id, found.name)
        caller.audit(tx, "variable_set.delete", stored.name, found.name)

    caller.database.transact(work)


def keep_variable_set(
    tx: Transaction, caller: Caller, workflow: StoredWorkflow, name: str, variables: Variables, event: Variables | None
) -> VariableSet:
    """For operations that have checked the role."""
    name = tidy_set_name(name)
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise InvalidInputError(f"a variable set's name has 1 to {MAX_NAME_CHARACTERS} characters", "name")
    if len(variable_sets_of(tx, workflow.id).keys() | {name}) > MAX_SETS:
        raise InvalidInputError(f"a workflow has at most {MAX_SETS} variable sets; delete one first", "name")
    item = None if event is None else encode_item(event)
    new = StoredVariableSet(name, encode_variables(variables), item, tx.now, caller.who)
    put_variable_set(tx, caller.workspace.id, workflow.id, new)
    caller.audit(tx, "variable_set.save", workflow.name, name)
    return _view(new)


def _save(
    caller: Caller,
    workflow: str,
    name: str,
    content: Callable[[Transaction, StoredWorkflow], tuple[Variables, Variables | None]],
) -> VariableSet:
    caller.require(Role.EDITOR)

    def work(tx: Transaction) -> VariableSet:
        # Or two edits at once would each undo the other.
        tx.lock("variable sets")
        stored = find_workflow(tx, caller, workflow)
        return keep_variable_set(tx, caller, stored, name, *content(tx, stored))

    return caller.database.transact(work)


def _view(stored: StoredVariableSet) -> VariableSet:
    return VariableSet(
        name=stored.name,
        variables=json.loads(stored.variables or "{}"),
        event=json.loads(stored.event or "null"),
        updated_at=moment(stored.updated_at),
        updated_by=stored.updated_by,
    )
