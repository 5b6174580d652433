"""Schedules that a program adds to a workflow under keys of its own, such as one for each customer."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from tickwork.model.errors import ConflictError, InvalidInputError, NotFoundError
from tickwork.model.roles import Role
from tickwork.model.values import Json, Variables, storable
from tickwork.model.workflows import StoredTrigger, StoredWorkflow
from tickwork.operations.calendars import calendars_of
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_workflow
from tickwork.operations.keyed_drafts import DECLARED_SCHEDULE, KeyedDraft, KeyedDrafter, check_key
from tickwork.operations.saving import definition_of
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Moment, Page, moment
from tickwork.operations.workflows import TriggerView, view_trigger
from tickwork.schedules.calendars import Calendar
from tickwork.schedules.timing import Timing
from tickwork.store import triggers as store
from tickwork.store.gates import lock_gates
from tickwork.store.transaction import Transaction

# Small enough that a node's turn never waits long for the write lock.
SCHEDULES_PER_COMMIT = 5000


class KeyedSchedule(TriggerView):
    key: str
    cron: str | None
    every: float | None
    at: Moment | None
    variables: Variables
    paused: bool
    runs_left: int | None


def save_schedules(caller: Caller, workflow: str, rows: Iterable[Mapping[str, Json]]) -> int:
    """Add or replace schedules, and return their number. Of two rows with one key, the later counts.

    Every row is checked before any is written. They are then committed in chunks, and saving them again is harmless.
    """
    caller.require(Role.EDITOR)
    with caller.database.read() as tx:
        found = find_workflow(tx, caller, workflow)

    def calendar(name: str) -> Calendar:
        with caller.database.read() as tx:
            return calendars_of(tx, caller.workspace.id)(name)

    drafter, by_key = KeyedDrafter(found.name, calendar), {}
    for number, row in enumerate(rows, 1):
        try:
            keyed = drafter.draft(row)
        except InvalidInputError as error:
            where = f'schedule "{str(row["key"])[:60]}"' if isinstance(row, Mapping) and row.get("key") else None
            raise InvalidInputError(f"{where or f'row {number}'}: {error}", error.field) from None
        by_key[keyed.draft.name] = keyed
    for key in sorted(by_key.keys() & {DECLARED_SCHEDULE, *definition_of(found).trigger_names}):
        raise ConflictError(f'the key "{key}" is kept for a trigger that "{found.name}" itself declares')
    # Equal timings together, so that each is compiled once however many there are.
    drafts = sorted(by_key.values(), key=lambda keyed: keyed.draft.timing or "")
    for first in range(0, len(drafts), SCHEDULES_PER_COMMIT):
        caller.database.transact(partial(_save, caller, found, drafter, drafts[first : first + SCHEDULES_PER_COMMIT]))
    return len(drafts)


def _save(
    caller: Caller, workflow: StoredWorkflow, drafter: KeyedDrafter, chunk: Sequence[KeyedDraft], tx: Transaction
) -> None:
    lock_gates(tx)
    drafts = {keyed.draft.name: keyed.draft for keyed in chunk}
    # A schedule that names no zone stays in the one that it was given first, whichever machine saves it again.
    unzoned = {keyed.draft.name: keyed for keyed in chunk if keyed.draft.default_zone}
    for old in store.triggers_by_name(tx, [(workflow.id, key) for key in unzoned]).values():
        if old.retired_at is None and old.default_zone not in (None, drafts[old.name].default_zone):
            drafts[old.name] = drafter.in_zone(unzoned[old.name], old.default_zone)
    store.save_triggers(tx, [(workflow.id, draft) for draft in drafts.values()], declared=False)
    caller.audit(tx, "schedule.save", workflow.name, next(iter(drafts)) if len(drafts) == 1 else f"{len(drafts)} keys")


def get_schedule(caller: Caller, workflow: str, key: str | int) -> KeyedSchedule | None:
    with caller.database.read() as tx:
        found = find_workflow(tx, caller, workflow)
        trigger = _find(tx, found, key)
    return _view(trigger, found) if trigger else None


def list_schedules(
    caller: Caller, workflow: str, cursor: str | None = None, limit: int = DEFAULT_PAGE_SIZE
) -> Page[KeyedSchedule]:
    with caller.database.read() as tx:
        found = find_workflow(tx, caller, workflow)
        triggers = store.keyed_schedules(tx, found.id, storable(cursor or ""), limit)
    views = [_view(trigger, found) for trigger in triggers]
    return Page(items=views, next=views[-1].key if len(views) == limit else None)


def set_schedule_paused(caller: Caller, workflow: str, key: str | int, paused: bool) -> None:
    caller.require(Role.OPERATOR)

    def work(tx: Transaction) -> None:
        lock_gates(tx)
        if (trigger := _find(tx, find_workflow(tx, caller, workflow), key)) is None:
            raise NotFoundError(f'"{workflow}" has no schedule with the key "{key}"')
        if (trigger.paused_by is not None) != paused:
            store.pause_trigger(tx, trigger.id, caller.who if paused else None)
            caller.audit(tx, "schedule.pause" if paused else "schedule.resume", workflow, trigger.name)

    caller.database.transact(work)


def remove_schedule(caller: Caller, workflow: str, key: str | int) -> bool:
    """False if there was none. Its history stays."""
    caller.require(Role.EDITOR)

    def work(tx: Transaction) -> bool:
        lock_gates(tx)
        if trigger := _find(tx, find_workflow(tx, caller, workflow), key):
            store.retire_triggers(tx, [trigger.id])
            caller.audit(tx, "schedule.remove", workflow, trigger.name)
        return trigger is not None

    return caller.database.transact(work)


def _find(tx: Transaction, workflow: StoredWorkflow, key: str | int) -> StoredTrigger | None:
    name = workflow.id, check_key(key)
    trigger = store.triggers_by_name(tx, [name]).get(name)
    return None if trigger is None or trigger.declared or trigger.retired_at is not None else trigger


def _view(trigger: StoredTrigger, workflow: StoredWorkflow) -> KeyedSchedule:
    timing = Timing()
    # One that cannot be evaluated has a `problem`, and must not take the list down with it.
    with suppress(ValueError):
        timing = Timing.from_text(str(trigger.timing))
    return KeyedSchedule(
        **dict(view_trigger(trigger, workflow)),
        key=trigger.name,
        cron=timing.cron,
        every=timing.every and timing.every / 1000,
        at=moment(timing.at, timing.timezone),
        variables=json.loads(trigger.variables or "{}"),
        paused=trigger.paused_by is not None,
        runs_left=trigger.runs_left,
    )
