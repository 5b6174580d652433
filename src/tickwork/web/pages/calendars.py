"""Named calendars: a year at a glance, days of one's own, blackouts, and importing a file."""

from calendar import monthrange
from datetime import date
from typing import NamedTuple

from babel.dates import format_date
from fastapi import Response

from tickwork.api.bodies import body_limit
from tickwork.operations import calendars, calendars_editing
from tickwork.operations.calendars_editing import CalendarEdit, EditedCalendar
from tickwork.schedules.calendars import Calendar, working_days
from tickwork.schedules.days import day_number
from tickwork.web.forms import REFUSALS, FormError
from tickwork.web.language import _
from tickwork.web.pages.uploads import MAX_UPLOAD_BYTES, encoding_options, uploaded_text
from tickwork.web.routing import SignedIn, new_router
from tickwork.web.visit import Visit

YEARS = range(1970, 2100)

router = new_router()


class Day(NamedTuple):
    date: date
    is_working: bool
    is_own: bool
    holiday: str | None


class Month(NamedTuple):
    name: str
    days: list[Day]


@router.get("/calendars")
def calendars_page(visit: SignedIn) -> Response:
    return visit.render("calendars/list.html", calendars=calendars.list_calendars(visit.caller))


@router.post("/calendars")
def create_calendar(visit: SignedIn) -> Response:
    name = calendars.tidy_name(visit.form.text("name"))
    try:
        if any(each.name == name for each in calendars.list_calendars(visit.caller)):
            raise FormError(_("This name is already in use."), "name")
        edit = CalendarEdit(base=_base(visit), timezone=visit.zone)
        return _saved(visit, calendars_editing.edit_calendar(visit.caller, name, edit))
    except REFUSALS as error:
        visit.refuse(error)
        return calendars_page(visit)


@router.get("/calendars/{name}")
def calendar_page(visit: SignedIn, name: str) -> Response:
    view = calendars.get_calendar(visit.caller, name)
    year = next((each for each in YEARS if str(each) == visit.query("year")), visit.now.year)
    calendar = calendars.resolve_calendar(visit.caller, view.name)
    months = [_month(calendar, date(year, month, 1), visit.language) for month in range(1, 13)]
    return visit.render(
        "calendars/calendar.html", calendar=view, year=year, years=YEARS, months=months, encodings=encoding_options()
    )


@router.post("/calendars/{name}/days")
def mark_days(visit: SignedIn, name: str) -> Response:
    form = visit.form
    days = ["..".join(filter(None, [form.text("first"), form.text("last")]))]
    mark = form.text("mark") if form.text("mark") in ("open", "clear") else "closed"
    return _edit(visit, name, CalendarEdit.model_validate({mark: days}), "first", year=form.text("first")[:4])


@router.post("/calendars/{name}/base")
def change_base(visit: SignedIn, name: str) -> Response:
    return _edit(visit, name, CalendarEdit(base=_base(visit)), "code")


@router.post("/calendars/{name}/blackouts")
def add_blackout(visit: SignedIn, name: str) -> Response:
    blackout = f"{visit.form.text('from')}..{visit.form.text('until')}"
    if weekly := visit.form.text("weekly"):
        return _edit(visit, name, CalendarEdit(blackouts=[weekly]), "weekly")
    return _edit(visit, name, CalendarEdit(blackouts=[blackout]), "until")


@router.post("/calendars/{name}/blackouts/remove")
def remove_blackout(visit: SignedIn, name: str) -> Response:
    return _edit(visit, name, CalendarEdit(remove_blackouts=[visit.form.text("blackout")]), None)


@router.post("/calendars/{name}/import")
@body_limit(MAX_UPLOAD_BYTES)
def import_days(visit: SignedIn, name: str) -> Response:
    calendars.get_calendar(visit.caller, name)
    try:
        text, anew = uploaded_text(visit), "replace" in visit.form
        return _saved(visit, calendars_editing.import_calendar(visit.caller, name, text, anew=anew))
    except REFUSALS as error:
        visit.refuse(error)
        return calendar_page(visit, name)


@router.post("/calendars/{name}/remove")
def remove_calendar(visit: SignedIn, name: str) -> Response:
    calendars_editing.remove_calendar(visit.caller, name)
    return visit.redirect("/calendars", _("“%(name)s” is removed.", name=name))


def _base(visit: Visit) -> str:
    return visit.form.text("code") or visit.form.text("base") or "weekends"


def _edit(visit: Visit, name: str, edit: CalendarEdit, field: str | None, year: str = "") -> Response:
    # An edit would make a calendar anew that somebody has just removed.
    calendars.get_calendar(visit.caller, name)
    try:
        return _saved(visit, calendars_editing.edit_calendar(visit.caller, name, edit), year)
    except REFUSALS as error:
        visit.refuse(error, field)
        return calendar_page(visit, name)


def _saved(visit: Visit, edited: EditedCalendar, year: str = "") -> Response:
    moved = ", ".join(dict.fromkeys(each.workflow for each in edited.moved))
    message = _("Saved. The next run has moved for: %(workflows)s", workflows=moved) if moved else _("Saved.")
    return visit.redirect(f"/calendars/{edited.name}", message, year=year)


def _month(calendar: Calendar, first: date, language: str) -> Month:
    working, own = working_days(calendar), {*calendar.closed, *calendar.open}
    dates = [first.replace(day=day + 1) for day in range(monthrange(first.year, first.month)[1])]
    days = [
        Day(each, day_number(each) in working, each in own, calendar.holiday_name(each, language)) for each in dates
    ]
    return Month(format_date(first, "MMM", locale=language), days)
