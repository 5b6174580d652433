"""A workspace's named calendars."""

from tickwork.api.bodies import RequestBody, body_limit
from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.operations import calendars, calendars_editing
from tickwork.operations.calendars import CalendarView
from tickwork.operations.calendars_editing import CalendarEdit, EditedCalendar
from tickwork.operations.views import Page

router = new_router("calendars")

MAX_FILE_BODY_BYTES = 8 * 1024 * 1024


class CalendarFile(RequestBody):
    text: str
    """CSV or ICS."""
    base: str | None = None
    replace: bool = False
    """Drop the closed and open days that the calendar had."""


@router.get("/calendars")
def list_calendars(caller: CurrentCaller) -> Page[CalendarView]:
    """On one page."""
    return Page(items=calendars.list_calendars(caller))


@router.get("/calendars/{name}")
def get_calendar(caller: CurrentCaller, name: str) -> CalendarView:
    return calendars.get_calendar(caller, name)


@router.put("/calendars/{name}")
def replace_calendar(caller: CurrentCaller, name: str, edit: CalendarEdit) -> EditedCalendar:
    """Make the calendar, or replace its days and blackouts. The schedules that use it move."""
    return calendars_editing.edit_calendar(caller, name, edit, anew=True)


@router.patch("/calendars/{name}")
def edit_calendar(caller: CurrentCaller, name: str, edit: CalendarEdit) -> EditedCalendar:
    """Make the calendar, or add to it and take from it. The schedules that use it move."""
    return calendars_editing.edit_calendar(caller, name, edit)


@router.post("/calendars/{name}/import")
@body_limit(MAX_FILE_BODY_BYTES)
def import_calendar(caller: CurrentCaller, name: str, file: CalendarFile) -> EditedCalendar:
    return calendars_editing.import_calendar(caller, name, file.text, base=file.base, anew=file.replace)


@router.delete("/calendars/{name}", status_code=204)
def remove_calendar(caller: CurrentCaller, name: str) -> None:
    """Refused while a schedule uses it."""
    calendars_editing.remove_calendar(caller, name)
