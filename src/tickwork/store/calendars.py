"""A workspace's named calendars, and the schedules that use them."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import BigInteger, Text, delete, func, select, update

from tickwork.schedules.calendars import Calendar
from tickwork.store.positions import IS_ACTIVE
from tickwork.store.sql import Batch, Prepared
from tickwork.store.tables.calendars import calendars
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.transaction import Transaction


class StoredCalendar(NamedTuple):
    calendar: Calendar
    timezone: str
    updated_at: int
    updated_by: str


class CalendarUser(NamedTuple):
    """A schedule that names a calendar."""

    trigger_id: int
    trigger: str
    workflow_id: int
    workflow: str
    timing: str
    next_due_at: int | None
    runs_left: int | None
    active: bool
    retired: bool


def calendar_names(tx: Transaction, workspace_id: int) -> list[str]:
    return sorted(tx.execute(select(calendars.c.name).where(calendars.c.workspace_id == workspace_id)).scalars())


def calendar_named(tx: Transaction, workspace_id: int, name: str) -> StoredCalendar | None:
    query = select(calendars).where(calendars.c.workspace_id == workspace_id, calendars.c.name == name)
    if (row := tx.execute(query).first()) is None:
        return None
    return StoredCalendar(Calendar.from_data(json.loads(row.definition)), row.timezone, row.updated_at, row.updated_by)


def save_calendar(tx: Transaction, workspace_id: int, stored: StoredCalendar) -> None:
    values = stored._asdict()
    values["definition"] = json.dumps(values.pop("calendar").to_data())
    statement = tx.upsert(calendars).values(workspace_id=workspace_id, name=stored.calendar.name, **values)
    tx.execute(statement.on_conflict_do_update(index_elements=["workspace_id", "name"], set_=values))


def delete_calendar(tx: Transaction, workspace_id: int, name: str) -> None:
    tx.execute(delete(calendars).where(calendars.c.workspace_id == workspace_id, calendars.c.name == name))


def calendar_users(tx: Transaction, workspace_id: int, name: str) -> list[CalendarUser]:
    """Those of retired workflows too, whose keyed schedules come back with them."""
    query = (
        select(triggers.c.id, triggers.c.name, workflows.c.id, workflows.c.name, triggers.c.timing)
        .add_columns(triggers.c.next_due_at, triggers.c.runs_left, IS_ACTIVE, workflows.c.retired_at.is_not(None))
        .join_from(triggers, workflows)
        .where(workflows.c.workspace_id == workspace_id, triggers.c.calendar == name, triggers.c.retired_at.is_(None))
    )
    return list(map(CalendarUser._make, tx.execute(query.order_by(workflows.c.name, triggers.c.name))))


def calendar_uses(tx: Transaction, workspace_id: int) -> list[tuple[str, str, int]]:
    """Calendar, workflow, and how many of its schedules name the calendar."""
    query = (
        select(triggers.c.calendar, workflows.c.name, func.count())
        .join_from(triggers, workflows)
        .where(workflows.c.workspace_id == workspace_id, triggers.c.calendar.is_not(None))
        .where(triggers.c.retired_at.is_(None), workflows.c.retired_at.is_(None))
        .group_by(triggers.c.calendar, workflows.c.name)
    )
    return sorted(map(tuple, tx.execute(query)))


_retimed = Batch(id=BigInteger, timing=Text, next_due_at=BigInteger)
_RETIME = Prepared(
    update(triggers)
    .where(triggers.c.id == _retimed["id"])
    .values(timing=_retimed["timing"], next_due_at=_retimed["next_due_at"], wake_at=_retimed["next_due_at"])
)


def retime_schedules(tx: Transaction, rows: Sequence[tuple[int, str, int | None]]) -> None:
    """Trigger, timing and position, read and written under the gate lock.

    Unlike saving a trigger, this does not start from now: a position in the past is left for a scheduler to fire.
    """
    tx.rows(_RETIME, rows)
    tx.hint()


def timings_with_calendars(tx: Transaction) -> list[tuple[int, str]]:
    """Workflow and timing, in every workspace, of the schedules that have a calendar and a due time to come."""
    query = select(triggers.c.workflow_id, triggers.c.timing).distinct()
    return list(tx.execute(query.where(triggers.c.calendar.is_not(None), triggers.c.next_due_at.is_not(None))))
