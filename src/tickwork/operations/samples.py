"""Test fetches, and registering a trigger together with its sample. None of this moves a live position."""

import json

from tickwork.definitions.triggers import AppTrigger, WebhookTrigger
from tickwork.definitions.workflow import Workflow
from tickwork.engine.polling.fetching import Fetching
from tickwork.engine.polling.intake import ItemTrigger, encode_item, judge_item
from tickwork.model.errors import ConflictError, InvalidInputError
from tickwork.model.roles import Role
from tickwork.model.runs import Cause
from tickwork.model.values import Json, Variables, storable
from tickwork.model.workflows import Owner, OwnerKind, StoredWorkflow
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_trigger, find_workflow, tidy_set_name
from tickwork.operations.first_polls import save_and_poll
from tickwork.operations.host_access import check_host_access
from tickwork.operations.saving import OwnedElsewhereError, Submission, definition_of, save
from tickwork.operations.variable_sets import MAX_NAME_CHARACTERS, keep_variable_set
from tickwork.operations.views import View
from tickwork.sources.base import Item
from tickwork.store.files import files_named_in, missing_files, store_files
from tickwork.store.gates import lock_gates
from tickwork.store.transaction import Transaction
from tickwork.store.webhooks import newest_delivery


class Sample(View):
    fields: Variables | None
    """The newest item, as a run would get it. None if the source holds nothing that matches."""
    problem: str | None = None
    """Why this item would be recorded as unreadable, and start nothing."""
    passes_filter: bool = True
    variable_set: str | None = None
    """The name under which it was saved, if it was."""


class Registered(View):
    workflow: str
    trigger: str
    version: int
    sample: Sample


def fetch_sample(
    caller: Caller,
    workflow: str,
    trigger: str,
    *,
    save_set: bool = False,
    name: str | None = None,
    variables: Variables | None = None,
) -> Sample:
    """A saved trigger's newest item; for a webhook, its last delivery.

    The set that `save_set` makes may be given another `name` than the trigger's, and further `variables`.
    """
    caller.require(Role.EDITOR)
    with caller.database.read() as tx:
        stored = find_workflow(tx, caller, workflow)
        row, definition = find_trigger(tx, stored, trigger), definition_of(stored)
        found = _item_trigger(definition.named_triggers.get(row.name))
        delivery = newest_delivery(tx, row.id) if isinstance(found, WebhookTrigger) else None
    if isinstance(found, AppTrigger):
        item = _fetch(caller, found, bool(stored.version.trusted), stored.version.folder)
    else:
        item = None if delivery is None else Item("", json.loads(delivery))
    sample = _view(definition, found, item)
    if not save_set:
        return sample
    if sample.fields is None or (item and item.problem):
        raise ConflictError(f"there is nothing to save: {sample.problem or 'the trigger has no item to show yet'}")
    return caller.database.transact(lambda tx: _keep(tx, caller, stored, found, sample, name, variables))


def fetch_unsaved_sample(caller: Caller, trigger: dict[str, Json], workflow: str | None = None) -> Sample:
    """For a trigger as it would stand in a file; it needs no id yet. Its filter sees the variables of `workflow`."""
    caller.require(Role.EDITOR)
    variables: Variables = {}
    if workflow is not None:
        with caller.database.read() as tx:
            variables = definition_of(find_workflow(tx, caller, workflow)).variables
    alone = Workflow.from_data(
        {"id": "test", "variables": variables, "triggers": [{"id": "test", **trigger}], "steps": [{"text": "test"}]}
    )
    check_host_access(caller, alone, None)
    found = _item_trigger(alone.triggers[0])
    return _view(alone, found, _fetch_unsaved(caller, found))


def register_trigger(
    caller: Caller,
    workflow: str,
    trigger: dict[str, Json],
    fields: Variables | None = None,
    *,
    keep_sample: bool = True,
) -> Registered:
    """Add a trigger to a workflow of the API, and keep its sample as a variable set: both or neither.

    `fields` are those that a test fetch showed. Without them, or if their files are gone, it is fetched now.
    """
    caller.require(Role.EDITOR)
    with caller.database.read() as tx:
        definition = _with_trigger(caller, find_workflow(tx, caller, workflow), trigger)
        found = _item_trigger(definition.triggers[-1])
        item = None if fields is None or not keep_sample else Item("", fields)
        if item and missing_files(tx, caller.workspace.id, files_named_in(None, encode_item(item.fields))):
            item = None
    if keep_sample and item is None:
        item = _fetch_unsaved(caller, found)
    sample = _view(definition, found, item)

    def work(tx: Transaction) -> Registered:
        lock_gates(tx)
        changed = _with_trigger(caller, find_workflow(tx, caller, workflow), trigger)
        save(tx, caller, [Submission(changed, Owner(OwnerKind.API))]).raise_first()
        stored = find_workflow(tx, caller, workflow)
        is_usable = item is not None and not item.problem and sample.fields is not None
        kept = _keep(tx, caller, stored, found, sample) if is_usable else sample
        return Registered(workflow=stored.name, trigger=found.name, version=stored.version.number, sample=kept)

    return save_and_poll(caller, work)


def _with_trigger(caller: Caller, stored: StoredWorkflow, trigger: dict[str, Json]) -> Workflow:
    if stored.readonly:
        raise OwnedElsewhereError(stored)
    before = definition_of(stored)
    if trigger.get("id") in before.trigger_names:
        raise ConflictError(f'the workflow "{stored.name}" already has a trigger "{trigger["id"]}"')
    data = before.to_data()
    after = Workflow.from_data({**data, "triggers": [*data.get("triggers", ()), trigger]})
    check_host_access(caller, after, stored)
    return after


def _item_trigger(trigger: object) -> ItemTrigger:
    if not isinstance(trigger, ItemTrigger):
        raise InvalidInputError("a schedule has no items to fetch; `tickwork next` shows its due times", "trigger")
    return trigger


def _fetch_unsaved(caller: Caller, trigger: ItemTrigger) -> Item | None:
    return _fetch(caller, trigger, caller.may_reach_host, None) if isinstance(trigger, AppTrigger) else None


def _fetch(caller: Caller, trigger: AppTrigger, trusted: bool, folder: str | None) -> Item | None:
    fetching = Fetching(caller.installation.vault.connections_of(caller.workspace.id))
    with fetching.guarded():
        item = trigger.source.sample(fetching.look(caller.database.clock.now(), trusted, folder))
    if item is None:
        return None
    if item.files:
        caller.database.transact(lambda tx: store_files(tx, caller.workspace.id, item.files))
    return Item(item.key, item.fields, problem=item.problem and fetching.masker.mask(item.problem))


def _view(workflow: Workflow, trigger: ItemTrigger, item: Item | None) -> Sample:
    if item is None:
        return Sample(fields=None)
    event, cause, reason, _ = judge_item(workflow, trigger, item)
    problem = storable(reason) if cause == Cause.UNREADABLE else None
    return Sample(fields=json.loads(event or "null"), problem=problem, passes_filter=cause is None)


def _keep(
    tx: Transaction,
    caller: Caller,
    workflow: StoredWorkflow,
    trigger: ItemTrigger,
    sample: Sample,
    name: str | None = None,
    variables: Variables | None = None,
) -> Sample:
    if name is None:
        name = tidy_set_name(trigger.description or "")[:MAX_NAME_CHARACTERS] or trigger.name
    kept = keep_variable_set(tx, caller, workflow, name, {**trigger.variables, **(variables or {})}, sample.fields)
    return sample.model_copy(update={"variable_set": kept.name})
