"""Incidents, which group a workflow's repeated trouble, and the conditions that keep some of them going."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Text, and_, case, delete, exists, literal, select, true

from tickwork.model.runs import Cause, Stage
from tickwork.store.alert_records import AlertKind, Facts, Incident, IncidentKey
from tickwork.store.queue import NOW
from tickwork.store.sql import Batch, Prepared, among, at_stage
from tickwork.store.tables.alerts import incidents, success_marks
from tickwork.store.tables.runs import runs
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.transaction import Transaction

WOKEN_AT_ONCE = 500

_COUNTERS = [field.name for field in fields(Incident)][2:]
_KEY = [incidents.c[name] for name in IncidentKey._fields]
_keys = Batch(workflow_id=BigInteger, kind=Text, audience=Text)
_IS_KEY = and_(*(column == _keys[column.name] for column in _KEY))
_BY_KEY = Prepared(
    _keys.select(*_KEY, incidents.c.facts, *(incidents.c[name] for name in _COUNTERS)).join(incidents, _IS_KEY)
)
_ids = Batch(id=BigInteger)
_FAILING = Prepared(
    _ids.select(incidents.c.workflow_id)
    .join(incidents, incidents.c.workflow_id == _ids["id"])
    # Joining "" keeps the planner off the index on kind.
    .where(incidents.c.kind + "" == AlertKind.FAILURE.value, incidents.c.ongoing)
)
_DUE = Prepared(select(*_KEY).where(incidents.c.wake_at <= NOW).limit(WOKEN_AT_ONCE))


def failing_workflows(tx: Transaction, workflow_ids: Iterable[int]) -> set[int]:
    return {workflow_id for (workflow_id,) in tx.rows(_FAILING, [(each,) for each in workflow_ids])}


def due_incidents(tx: Transaction) -> list[IncidentKey]:
    return list(map(IncidentKey._make, tx.rows(_DUE, now=tx.now)))


def lock_incidents(tx: Transaction) -> None:
    tx.lock("incidents")


def incidents_for_update(tx: Transaction, keys: Collection[IncidentKey]) -> dict[IncidentKey, Incident]:
    lock_incidents(tx)
    rows = tx.rows(_BY_KEY, [tuple(key) for key in keys])
    return {(key := IncidentKey._make(row[:3])): Incident(key, Facts.from_text(row[3]), *row[4:]) for row in rows}


def save_incidents(tx: Transaction, changed: Collection[Incident]) -> None:
    rows = [
        each.key._asdict() | {name: getattr(each, name) for name in _COUNTERS} | {"facts": each.facts.to_text()}
        for each in changed
    ]
    if rows:
        statement = tx.upsert(incidents)
        changes = {name: statement.excluded[name] for name in ("facts", *_COUNTERS)}
        tx.execute(statement.on_conflict_do_update(index_elements=_KEY, set_=changes), rows)


def delete_incidents(tx: Transaction, keys: Iterable[IncidentKey]) -> None:
    for key in keys:
        tx.execute(delete(incidents).where(*(column == value for column, value in zip(_KEY, key, strict=True))))


_IS_ON = workflows.c.enabled & workflows.c.paused_by.is_(None) & workflows.c.retired_at.is_(None)
_EXPECTS_SUCCESS = _IS_ON & workflows.c.expect_success_within.is_not(None)
_IS_OVERDUE = success_marks.c.at + workflows.c.expect_success_within <= NOW


def mark_successes(tx: Transaction, workflow_ids: Collection[int]) -> None:
    if workflow_ids:
        statement = tx.upsert(success_marks).values(at=tx.now)
        statement = statement.on_conflict_do_update(index_elements=["workflow_id"], set_={"at": tx.now})
        tx.execute(statement, [{"workflow_id": each} for each in sorted(workflow_ids)])


_unmarked = select(workflows.c.id, workflows.c.updated_at).where(
    _EXPECTS_SUCCESS, ~exists().where(success_marks.c.workflow_id == workflows.c.id)
)
_needless = select(success_marks.c.workflow_id).join(workflows).where(~_EXPECTS_SUCCESS)
_MARKS_ARE_STALE = Prepared(select(_unmarked.exists() | _needless.exists()))


def marks_are_stale(tx: Transaction) -> bool:
    return bool(tx.rows(_MARKS_ARE_STALE)[0][0])


def renew_marks(tx: Transaction) -> None:
    """The count starts when a workflow gains its expectation, or is resumed or enabled. Other edits leave it."""
    tx.execute(delete(success_marks).where(among(success_marks.c.workflow_id, tx.execute(_needless).scalars())))
    tx.execute(tx.upsert(success_marks).from_select(["workflow_id", "at"], _unmarked).on_conflict_do_nothing())


class Overdue(NamedTuple):
    workflow_id: int
    within: int
    since: int


_NEWLY_OVERDUE = Prepared(
    select(workflows.c.id, workflows.c.expect_success_within, success_marks.c.at)
    .join_from(success_marks, workflows)
    .where(_EXPECTS_SUCCESS, _IS_OVERDUE)
    .where(
        ~exists().where(
            incidents.c.workflow_id == workflows.c.id, incidents.c.kind == AlertKind.OVERDUE.value, incidents.c.ongoing
        )
    )
)


def newly_overdue(tx: Transaction) -> list[Overdue]:
    return list(map(Overdue._make, tx.rows(_NEWLY_OVERDUE, now=tx.now)))


def _any_trigger(condition: Any) -> Any:
    own = (triggers.c.workflow_id == workflows.c.id, triggers.c.retired_at.is_(None))
    return exists().where(*own, condition).correlate(workflows)


_has_parked = exists().where(runs.c.overlap_gate == triggers.c.id, at_stage(Stage.BEHIND_OVERLAP)).correlate(triggers)
_LASTS = {
    AlertKind.TRIGGER.value: _any_trigger(triggers.c.problem.is_not(None)),
    AlertKind.BLOCKED.value: _any_trigger((triggers.c.gap_cause == Cause.OVERLAP.value) | _has_parked),
    AlertKind.OVERDUE.value: exists().where(success_marks.c.workflow_id == workflows.c.id, _IS_OVERDUE),
}
_matters = case(
    {AlertKind.OVERDUE.value: _EXPECTS_SUCCESS, AlertKind.BLOCKED.value: _IS_ON},
    value=incidents.c.kind,
    else_=workflows.c.enabled & workflows.c.retired_at.is_(None),
)
_CONDITIONS = Prepared(
    select(*_KEY, _matters, case(_LASTS, value=incidents.c.kind, else_=true()))
    .join_from(incidents, workflows)
    .where(incidents.c.kind.in_([*map(literal, _LASTS)]), incidents.c.ongoing)
)


def ended_conditions(tx: Transaction) -> tuple[Sequence[IncidentKey], Sequence[IncidentKey]]:
    """The ongoing incidents whose cause has gone, and those whose workflow somebody has switched off."""
    rows = [(IncidentKey._make(row[:3]), *row[3:]) for row in tx.rows(_CONDITIONS, now=tx.now)]
    recovered = [key for key, matters, lasts in rows if matters and not lasts]
    return recovered, [key for key, matters, _ in rows if not matters]
