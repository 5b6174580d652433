"""Saving, retiring, pausing and finding triggers. A schedule keeps its position unless its timing changes."""

from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import BigInteger, Boolean, ColumnElement, Text, bindparam, func, insert, literal_column, select, update

from tickwork.model.runs import Cause, Gap, RunState
from tickwork.model.succession import successors
from tickwork.model.workflows import StoredTrigger, TriggerDraft
from tickwork.schedules.timing import Timing
from tickwork.store.gates import lock_gates
from tickwork.store.positions import IS_ACTIVE, already_run, first_due_time, restart, routes_of, settle
from tickwork.store.queue import NOW, add_gaps
from tickwork.store.rerouting import move_overlap, regate_overlap
from tickwork.store.sql import Batch, Prepared, among
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.transaction import Transaction

_STORED = [triggers.c[name] for name in StoredTrigger._fields]
_DRAFT: dict[str, Any] = {name: triggers.c[name].type for name in TriggerDraft._fields}
_POSITION: dict[str, Any] = {"runs_left": BigInteger, "next_due_at": BigInteger, "wake_at": BigInteger}

_named = Batch(workflow_id=BigInteger, name=Text)
_BY_NAME = Prepared(
    _named.select(*_STORED).join(
        triggers, (triggers.c.workflow_id == _named["workflow_id"]) & (triggers.c.name == _named["name"])
    )
)
_new = Batch(workflow_id=BigInteger, **_DRAFT, **_POSITION)
_ADD = Prepared(
    insert(triggers).from_select(
        [*_new.c, "declared", "created_at", "timed_at", "moved_at"],
        _new.select(*_new.c.values(), bindparam("declared", type_=Boolean), *(NOW.label(name) for name in "abc")),
    )
)
_changed = Batch(id=BigInteger, **_DRAFT, **_POSITION, timed_at=BigInteger)
_CHANGE = Prepared(
    update(triggers)
    .where(triggers.c.id == _changed["id"])
    .values({name: value for name, value in _changed.c.items() if name != "id"})
    .values(declared=bindparam("is_declared", type_=Boolean), retired_at=None, problem=None, moved_at=NOW)
)


def triggers_by_name(tx: Transaction, names: Sequence[tuple[int, str]]) -> dict[tuple[int, str], StoredTrigger]:
    """By workflow id and name, retired ones included."""
    return {row[1:3]: StoredTrigger._make(row) for row in tx.rows(_BY_NAME, names)}


def save_triggers(tx: Transaction, drafts: Sequence[tuple[int, TriggerDraft]], declared: bool) -> None:
    """Add or change triggers, each given with its workflow's id."""
    lock_gates(tx)
    wanted = {(workflow_id, draft.name): draft for workflow_id, draft in drafts}
    stored = triggers_by_name(tx, list(wanted))
    running = among(workflows.c.id, {workflow_id for workflow_id, _ in wanted}) & IS_ACTIVE
    active = set(tx.execute(select(workflows.c.id).where(running)).scalars())
    settle(tx, [old.id for key, old in stored.items() if old.timing != wanted[key].timing])
    ran = already_run(tx, [old.id for key, old in stored.items() if wanted[key].calendar])
    added, changed, too_late = [], [], []
    for key, draft in wanted.items():
        old = stored.get(key)
        retimed = old is None or old.retired_at is not None or old.timing != draft.timing
        if old and not retimed and old.draft == draft and old.declared == declared:
            continue
        runs_left = draft.max_runs if retimed or old is None else _runs_left(old, draft)
        if old and not retimed and old.next_due_at is not None and runs_left != 0:
            due_at: int | None = old.next_due_at
        else:
            its_ran = ran.get(old.id) if old else None
            due_at = first_due_time(draft.timing, runs_left, tx.now, its_ran) if key[0] in active else None
        if retimed and due_at is None and draft.kind == "at" and key[0] in active:
            too_late.append(key)
        if old is None:
            added.append((key[0], *draft, runs_left, due_at, due_at))
        else:
            changed.append((old.id, *draft, runs_left, due_at, due_at, tx.now if retimed else old.timed_at))
            if (old.overlap == "allow") != (draft.overlap == "allow"):
                regate_overlap(tx, old.id, gated=draft.overlap not in (None, "allow"))
    tx.rows(_ADD, added, declared=declared, now=tx.now)
    tx.rows(_CHANGE, changed, is_declared=declared, now=tx.now)
    _miss_past_times(tx, list(triggers_by_name(tx, too_late).values()))
    tx.hint()


def _runs_left(old: StoredTrigger, draft: TriggerDraft) -> int | None:
    if draft.max_runs is None:
        return None
    made = old.max_runs - old.runs_left if old.max_runs is not None and old.runs_left is not None else 0
    return max(draft.max_runs - made, 0)


def _miss_past_times(tx: Transaction, past: Sequence[StoredTrigger]) -> None:
    routes = routes_of(tx, {trigger.workflow_id for trigger in past})
    gaps = []
    for trigger in past:
        at = Timing.from_text(str(trigger.timing)).at or tx.now
        gap = Gap(RunState.MISSED, Cause.EDIT, "its time had passed when the schedule was saved", at, at)
        gaps.append((routes[trigger.workflow_id], trigger.id, gap))
    add_gaps(tx, gaps)


def retire_triggers(tx: Transaction, trigger_ids: Collection[int]) -> None:
    if trigger_ids:
        which = among(triggers.c.id, trigger_ids)
        settle(tx, list(trigger_ids))
        tx.execute(update(triggers).where(which).values(retired_at=tx.now, paused_by=None))
        restart(tx, which)


def hand_over(tx: Transaction, before: Sequence[StoredTrigger], kinds: Mapping[int, Mapping[str, str]]) -> None:
    """A schedule that an edit has renamed does not start beside its own unfinished run.

    `before` is `declared_triggers` from before the edit, and `kinds` has each workflow's triggers after it.
    """
    heirs: dict[tuple[int, str], StoredTrigger] = {}
    for workflow_id, group in groupby(before, lambda each: each.workflow_id):
        named = {each.name: each for each in group}
        heirs |= {(workflow_id, new): named[old] for old, new in successors(named, kinds[workflow_id]).items()}
    for key, heir in triggers_by_name(tx, list(heirs)).items():
        if heir.overlap != "allow":
            move_overlap(tx, heirs[key].id, heir.id)


def pause_trigger(tx: Transaction, trigger_id: int, paused_by: str | None) -> None:
    """With None, resume it."""
    lock_gates(tx)
    if paused_by is None:
        settle(tx, [trigger_id])
    tx.execute(update(triggers).where(triggers.c.id == trigger_id).values(paused_by=paused_by))


def reset_positions(tx: Transaction, workflow_id: int) -> None:
    restart(tx, triggers.c.workflow_id == workflow_id)


def declared_triggers(tx: Transaction, workflow_ids: Collection[int]) -> list[StoredTrigger]:
    # Schedules that programs add can outnumber these by far, so the condition is written as its index has it.
    return _find(tx, among(triggers.c.workflow_id, workflow_ids) & literal_column("triggers.declared"), None)


def keyed_schedules(tx: Transaction, workflow_id: int, after: str, limit: int) -> list[StoredTrigger]:
    return _find(tx, (triggers.c.workflow_id == workflow_id) & ~triggers.c.declared & (triggers.c.name > after), limit)


def triggers_by_id(tx: Transaction, trigger_ids: Collection[int]) -> dict[int, StoredTrigger]:
    rows = tx.execute(select(*_STORED).where(among(triggers.c.id, trigger_ids)))
    return {row.id: StoredTrigger._make(row) for row in rows}


def keyed_schedule_counts(tx: Transaction, workflow_ids: Collection[int]) -> dict[int, tuple[int, int | None]]:
    """For each workflow that has any: how many, and the earliest due time."""
    query = (
        select(triggers.c.workflow_id, func.count(), func.min(triggers.c.next_due_at))
        .where(among(triggers.c.workflow_id, workflow_ids), ~triggers.c.declared, triggers.c.retired_at.is_(None))
        .group_by(triggers.c.workflow_id)
    )
    return {workflow_id: (count, due_at) for workflow_id, count, due_at in tx.execute(query)}


def _find(tx: Transaction, which: ColumnElement[bool], limit: int | None) -> list[StoredTrigger]:
    query = select(*_STORED).where(which, triggers.c.retired_at.is_(None))
    rows = tx.execute(query.order_by(triggers.c.workflow_id, triggers.c.name).limit(limit))
    return list(map(StoredTrigger._make, rows))
