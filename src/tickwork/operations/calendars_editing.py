"""Editing named calendars. The schedules that use one move in the same transaction."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cache, partial
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from tickwork.model.errors import ConflictError, InvalidInputError
from tickwork.model.roles import Role
from tickwork.model.runs import Cause, Gap, RunState
from tickwork.operations.calendars import CalendarView, find_calendar, tidy_name, view_calendars
from tickwork.operations.caller import Caller
from tickwork.operations.views import Moment, View, moment
from tickwork.schedules.blackouts import Blackout
from tickwork.schedules.calendar_csv import read_csv_days
from tickwork.schedules.calendar_ics import read_ics_days
from tickwork.schedules.calendars import MAX_DAYS, Calendar
from tickwork.schedules.dates import parse_days
from tickwork.schedules.errors import ScheduleError, quoted
from tickwork.schedules.moves import Move, carry_position
from tickwork.schedules.timetable import Timetable, timetable
from tickwork.schedules.timing import Timing
from tickwork.schedules.zones import machine_zone_name, zone
from tickwork.store import calendars as store
from tickwork.store.due_history import records_due
from tickwork.store.gates import lock_gates
from tickwork.store.positions import already_run, first_due_time, routes_of
from tickwork.store.pruned_history import pruned_until
from tickwork.store.queue import add_gaps
from tickwork.store.transaction import Transaction

MAX_BLACKOUTS = 1000
MAX_CALENDARS = 1000
MAX_MOVES_SHOWN = 100

Days = Annotated[list[str], Field(description="Dates, or stretches such as 2027-08-12..2027-08-16.")]


class CalendarEdit(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    base: str | None = Field(default=None, description="A built-in calendar such as JP:bank, or weekends.")
    closed: Days = []
    open: Days = []
    clear: Days = []
    blackouts: list[str] = []
    remove_blackouts: list[str] = []
    timezone: str | None = Field(default=None, description="The zone in which the given blackouts are read.")


class MovedSchedule(View):
    workflow: str
    trigger: str
    was_due_at: Moment | None
    next_due_at: Moment | None
    overdue: bool
    """The edit moved its next due time into the past, so it starts at once."""


class EditedCalendar(CalendarView):
    moved: list[MovedSchedule]
    """The first of the schedules whose next run has moved."""


def edit_calendar(caller: Caller, name: str, edit: CalendarEdit, *, anew: bool = False) -> EditedCalendar:
    """Make the calendar if it is new. With `anew`, its days and blackouts are only those of the edit."""
    return _edit(caller, name, edit, keep_days=not anew, keep_blackouts=not anew)


def import_calendar(
    caller: Caller, name: str, text: str, *, base: str | None = None, anew: bool = False
) -> EditedCalendar:
    """Add the days of a CSV or ICS file. With `anew`, they replace the calendar's own days."""
    caller.require(Role.EDITOR)
    with _blaming("file"):
        days = (read_ics_days if "BEGIN:VCALENDAR" in text[:1000].upper() else read_csv_days)(text)
    if not (days.closed or days.open):
        raise InvalidInputError("there are no days in the file", "file")
    edit = CalendarEdit(base=base, closed=list(map(str, days.closed)), open=list(map(str, days.open)))
    return _edit(caller, name, edit, keep_days=not anew, keep_blackouts=True)


def remove_calendar(caller: Caller, name: str) -> None:
    caller.require(Role.EDITOR)

    def work(tx: Transaction) -> None:
        lock_gates(tx)
        [view] = view_calendars(tx, caller, [find_calendar(tx, caller, name)])
        if view.workflows:
            users = ", ".join(view.workflows[:10]) + (" and others" if len(view.workflows) > 10 else "")
            raise ConflictError(f'the calendar "{view.name}" cannot be removed while it is used by {users}')
        store.delete_calendar(tx, caller.workspace.id, view.name)
        caller.audit(tx, "calendar.remove", view.name)

    caller.database.transact(work)


def _edit(caller: Caller, name: str, edit: CalendarEdit, keep_days: bool, keep_blackouts: bool) -> EditedCalendar:
    caller.require(Role.EDITOR)
    name = tidy_name(name)
    closed, opened, cleared = (_days(getattr(edit, key), key) for key in ("closed", "open", "clear"))
    with _blaming("base"):
        base = None if edit.base is None else Calendar.builtin(edit.base)

    def work(tx: Transaction) -> EditedCalendar:
        lock_gates(tx)
        stored = store.calendar_named(tx, caller.workspace.id, name)
        if stored is None:
            _check_new_name(tx, caller, name)
        old = stored.calendar if stored else Calendar(name)
        with _blaming("timezone"):
            timezone = zone(edit.timezone or (stored.timezone if stored else machine_zone_name())).key
        with _blaming("closed"):
            calendar = Calendar(
                name,
                (base or old).holidays,
                (*closed, *set(old.closed if keep_days else ()) - opened - cleared),
                (*opened, *set(old.open if keep_days else ()) - closed - cleared),
                _blackouts(old.blackouts if keep_blackouts else (), edit, timezone),
            )
        moved = []
        if stored is None or (calendar, timezone) != stored[:2]:
            caller.audit(tx, "calendar.update" if stored else "calendar.create", name, _changes(old, calendar))
            stored = store.StoredCalendar(calendar, timezone, tx.now, caller.who)
            store.save_calendar(tx, caller.workspace.id, stored)
            moved = _retime(tx, caller, calendar)
        return EditedCalendar(**dict(view_calendars(tx, caller, [stored])[0]), moved=moved)

    return caller.database.transact(work)


@contextmanager
def _blaming(field: str) -> Iterator[None]:
    try:
        yield
    except ScheduleError as error:
        raise InvalidInputError(str(error), field) from None


def _check_new_name(tx: Transaction, caller: Caller, name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        raise InvalidInputError(f'the name {quoted(name)} must be 1-40 letters, digits, "-", "_" or "."', "name")
    if len(store.calendar_names(tx, caller.workspace.id)) >= MAX_CALENDARS:
        raise ConflictError(f"a workspace has at most {MAX_CALENDARS:,} calendars")
    try:
        code = Calendar.builtin(name).name
    except ScheduleError:
        return
    raise InvalidInputError(f'"{name}" is the built-in calendar {code}; pick another name, with {code} as base', "name")


def _days(texts: Sequence[str], field: str) -> set[date]:
    days: set[date] = set()
    for text in texts:
        with _blaming(field):
            days.update(parse_days(text, MAX_DAYS))
        if len(days) > MAX_DAYS:
            raise InvalidInputError(f"a calendar has at most {MAX_DAYS:,} days of its own", field)
    return days


def _blackouts(kept: Sequence[Blackout], edit: CalendarEdit, timezone: str) -> tuple[Blackout, ...]:
    by_text = {str(blackout): blackout for blackout in kept}
    with _blaming("blackouts"):
        for text in edit.remove_blackouts:
            if by_text.pop(text if text in by_text else str(Blackout.parse(text, timezone)), None) is None:
                raise ScheduleError(f"the calendar has no blackout {quoted(text)}")
        for text in edit.blackouts:
            blackout = Blackout.parse(text, timezone)
            by_text[str(blackout)] = blackout
            if len(by_text) > MAX_BLACKOUTS:
                raise ScheduleError(f"a calendar has at most {MAX_BLACKOUTS:,} blackouts")
    return tuple(by_text.values())


def _changes(old: Calendar, new: Calendar) -> str | None:
    parts = [f"base {new.holidays or 'weekends'}"] if old.holidays != new.holidays else []
    for key in ("closed", "open", "blackouts"):
        before, after = set(getattr(old, key)), set(getattr(new, key))
        for sign, changed in (("+", after - before), ("-", before - after)):
            if texts := sorted(map(str, changed)):
                parts.append(
                    f"{key} {sign}{', '.join(texts[:10])}" + (f" ({len(texts):,} in all)" if texts[10:] else "")
                )
    return "; ".join(parts) or None


def _retime(tx: Transaction, caller: Caller, calendar: Calendar) -> list[MovedSchedule]:
    with_calendar = cache(lambda timing: replace(Timing.from_text(timing), calendar=calendar).to_text())
    rows = []
    moved: list[MovedSchedule] = []
    users = store.calendar_users(tx, caller.workspace.id, calendar.name)
    ran = already_run(tx, [user.trigger_id for user in users if not user.active])
    for user in users:
        timing, position = with_calendar(user.timing), user.next_due_at
        try:
            old, new = timetable(user.timing), timetable(timing)
        except ScheduleError as error:
            if user.retired:
                continue
            raise ConflictError(f'with this edit, trigger "{user.trigger}" of "{user.workflow}": {error}') from None
        if user.runs_left != 0:
            # One that is switched off has no position, and must still not repeat a time when it is switched on.
            stands = position if user.active else first_due_time(user.timing, None, tx.now, ran.get(user.trigger_id))
            carried, done = carry_position(old, new, stands, tx.now, partial(_has_run, tx, user.trigger_id))
            position = carried if user.active else None
            if done is not None:
                _record_as_done(tx, user, new, done)
        rows.append((user.trigger_id, timing, position))
        was = user.next_due_at and old.next_run_after(user.next_due_at - 1)
        will = position and new.next_run_after(position - 1)
        if was != will and len(moved) < MAX_MOVES_SHOWN:
            timezone = new.timing.timezone
            view = MovedSchedule(
                workflow=user.workflow,
                trigger=user.trigger,
                was_due_at=moment(was, timezone),
                next_due_at=moment(will, timezone),
                overdue=will is not None and will <= tx.now,
            )
            moved.append(view)
    store.retime_schedules(tx, rows)
    return moved


def _has_run(tx: Transaction, trigger_id: int, after: int, until: int) -> bool:
    if records := records_due(tx, trigger_id, after, until):
        return any(record.has_run for record in records)
    return pruned_until(tx, [trigger_id]).get(trigger_id, after) > after


def _record_as_done(tx: Transaction, user: store.CalendarUser, table: Timetable, done: Move) -> None:
    if records_due(tx, user.trigger_id, done.due - 1, done.due):
        return
    first = table.next_after(tx.now) or done.due
    ran_on = moment(done.origin, table.timing.timezone).date()
    reason = f"it had already run for {ran_on} when an edit of its calendar moved it here"
    gap = Gap(RunState.SKIPPED, Cause.EDIT, reason, first, done.due, table.count(first - 1, done.due))
    add_gaps(tx, [(routes_of(tx, {user.workflow_id})[user.workflow_id], user.trigger_id, gap)])
