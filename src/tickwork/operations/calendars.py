"""The calendars that a workspace's schedules can name."""

import unicodedata
from datetime import date
from functools import cache

from tickwork.definitions.drafting import Calendars
from tickwork.model.errors import NotFoundError
from tickwork.model.spelling import suggestion
from tickwork.model.values import storable
from tickwork.operations.caller import Caller
from tickwork.operations.views import Moment, View, moment
from tickwork.schedules.calendars import Calendar, unpublished_year
from tickwork.schedules.errors import ScheduleError, quoted
from tickwork.store.calendars import StoredCalendar, calendar_named, calendar_names, calendar_uses
from tickwork.store.transaction import Transaction


class CalendarView(View):
    name: str
    base: str | None
    """The built-in calendar that it adds to. With none, Saturdays and Sundays are closed."""
    closed: list[date]
    open: list[date]
    blackouts: list[str]
    timezone: str
    """The zone of its blackouts. Days are those of each schedule's own zone."""
    unpublished_year: int | None
    """This year or the next, if its holidays are not known yet."""
    workflows: list[str]
    schedules: int
    updated_at: Moment
    updated_by: str


def calendars_of(tx: Transaction, workspace_id: int) -> Calendars:
    """The workspace's named calendars and the built-in ones, for as long as the transaction lasts."""

    @cache
    def find(name: str) -> Calendar:
        if stored := calendar_named(tx, workspace_id, tidy_name(name)):
            return stored.calendar
        try:
            return Calendar.builtin(name)
        except ScheduleError as error:
            names = ", ".join(calendar_names(tx, workspace_id)[:20])
            own = f"this workspace also has {names}" if names else "`tickwork calendar set` makes one of your own"
            raise ScheduleError(f"{error}; {own}", "calendar") from None

    return find


def resolve_calendar(caller: Caller, name: str) -> Calendar:
    with caller.database.read() as tx:
        return calendars_of(tx, caller.workspace.id)(name)


def list_calendars(caller: Caller) -> list[CalendarView]:
    with caller.database.read() as tx:
        found = [calendar_named(tx, caller.workspace.id, name) for name in calendar_names(tx, caller.workspace.id)]
        return view_calendars(tx, caller, [stored for stored in found if stored])


def get_calendar(caller: Caller, name: str) -> CalendarView:
    with caller.database.read() as tx:
        return view_calendars(tx, caller, [find_calendar(tx, caller, name)])[0]


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFKC", storable(name[:200])).strip()


def find_calendar(tx: Transaction, caller: Caller, name: str) -> StoredCalendar:
    name = tidy_name(name)
    if (stored := calendar_named(tx, caller.workspace.id, name)) is None:
        close = suggestion(name, calendar_names(tx, caller.workspace.id))
        raise NotFoundError(f"there is no named calendar {quoted(name)}{close}")
    return stored


def view_calendars(tx: Transaction, caller: Caller, calendars: list[StoredCalendar]) -> list[CalendarView]:
    uses, views = calendar_uses(tx, caller.workspace.id), []
    for calendar, timezone, updated_at, updated_by in calendars:
        today = moment(tx.now, timezone).date()
        own = {workflow: count for name, workflow, count in uses if name == calendar.name}
        view = CalendarView(
            name=calendar.name,
            base=calendar.holidays,
            closed=list(calendar.closed),
            open=list(calendar.open),
            blackouts=list(map(str, calendar.blackouts)),
            timezone=timezone,
            unpublished_year=unpublished_year(calendar, today, date(today.year + 1, 1, 1)),
            workflows=list(own),
            schedules=sum(own.values()),
            updated_at=moment(updated_at, timezone),
            updated_by=updated_by,
        )
        views.append(view)
    return views
