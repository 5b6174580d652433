"""The schedule form, and the preview that keeps it in step."""

import re
from contextlib import suppress
from dataclasses import asdict

from fastapi import Response

from tickwork.definitions.schedule import SCHEDULE_KINDS
from tickwork.model.errors import NotFoundError
from tickwork.model.values import Json
from tickwork.operations import editing
from tickwork.operations.previews import SchedulePreview, preview_schedule
from tickwork.operations.workflow_list import usable_names
from tickwork.operations.workflows import get_workflow
from tickwork.web.forms import REFUSALS
from tickwork.web.language import _
from tickwork.web.routing import SignedIn, new_router
from tickwork.web.schedule_form import PRESETS, option_inputs, parts_of, read_cron, read_schedule
from tickwork.web.visit import Visit
from tickwork.web.vocabulary import COMMON_CALENDARS, calendar_label

NEW = "@new"

router = new_router()


@router.get("/workflows/{name}/schedules/{trigger}")
def schedule_page(visit: SignedIn, name: str, trigger: str) -> Response:
    visit.require("operator")
    workflow = get_workflow(visit.caller, name)
    schedule, zone = _saved(visit, name, trigger)
    shown = schedule or {"cron": "0 9 * * *", "timezone": visit.zone}
    preview = None
    if not visit.refusal:
        with suppress(*REFUSALS):
            preview = _preview(visit, name, {**shown, "timezone": zone or visit.zone})
    return visit.render(
        "workflows/schedule.html",
        workflow=workflow,
        trigger=None if trigger == NEW else trigger,
        schedule=shown,
        kind=next(kind for kind in SCHEDULE_KINDS if shown.get(kind)),
        zone=zone or visit.zone,
        parts=parts_of(shown),
        presets=PRESETS,
        options=option_inputs(schedule),
        calendars=_calendars(visit),
        preview=preview,
    )


@router.post("/workflows/{name}/schedules/{trigger}")
def save_schedule(visit: SignedIn, name: str, trigger: str) -> Response:
    try:
        schedule = read_schedule(visit.form, *_saved(visit, name, trigger))
        if trigger == NEW:
            editing.add_trigger(visit.caller, name, schedule)
        else:
            editing.replace_trigger(visit.caller, name, trigger, schedule, visit.form.version())
    except REFUSALS as error:
        visit.refuse(error, field_in_trigger(error))
        return schedule_page(visit, name, trigger)
    return visit.redirect(f"/workflows/{name}", _("The schedule is saved."))


@router.post("/workflows/{name}/schedules/{trigger}/preview")
def preview_fragment(visit: SignedIn, name: str, trigger: str) -> Response:
    """The words and the coming times, and what the boxes and the cron text should now say."""
    visit.require("operator")
    saved, preview, values = _saved(visit, name, trigger), None, {}
    with suppress(*REFUSALS):
        cron = read_cron(visit.form, saved[0])
        values = {"cron": cron["cron"], **asdict(parts_of({key: value for key, value in cron.items() if value}))}
    try:
        schedule = read_schedule(visit.form, *saved)
        preview = _preview(visit, name, {"timezone": saved[1], **schedule})
    except REFUSALS as error:
        visit.refuse(error)
    return visit.render("workflows/schedule_preview.html", preview=preview, values=values)


def field_in_trigger(error: Exception) -> str | None:
    """A trigger's form does not know its place among the workflow's triggers."""
    return re.sub(r"^triggers(\[\d+\])?\.?", "", getattr(error, "field", None) or "") or None


def _saved(visit: Visit, name: str, trigger: str) -> tuple[dict[str, Json], str | None]:
    """The definition and its zone."""
    if trigger == NEW:
        return {}, None
    found = editing.get_trigger(visit.caller, name, trigger)
    if found.kind not in SCHEDULE_KINDS:
        raise NotFoundError(f'the trigger "{found.id}" is not a schedule')
    return found.definition, found.timezone


def _preview(visit: Visit, name: str, schedule: dict[str, Json]) -> SchedulePreview | None:
    return (
        None if schedule.get("boot") else preview_schedule(visit.caller, schedule, lang=visit.language, workflow=name)
    )


def _calendars(visit: Visit) -> list[tuple[str, str]]:
    own = [(name, name) for name in usable_names(visit.caller).calendars]
    built_in = [(code, calendar_label(code)) for code in COMMON_CALENDARS]
    return [("", _("None: holidays are ordinary days")), *own, *built_in]
