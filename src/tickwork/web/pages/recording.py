"""Recording plans with their painted week, their channels, and the recorders."""

from itertools import pairwise

from fastapi import Response
from pydantic import ValidationError

from tickwork.api.bodies import body_limit
from tickwork.definitions.faults import explain
from tickwork.model.errors import InvalidInputError
from tickwork.operations.connections import list_connections
from tickwork.recording import channels, plans, recorders
from tickwork.recording.settings import Channel, PlanSettings, RecorderSettings, read_call
from tickwork.schedules.windows import Windows, parse_windows
from tickwork.web.forms import REFUSALS, Form, FormError
from tickwork.web.language import _
from tickwork.web.pages.slicing import page_of
from tickwork.web.pages.uploads import MAX_UPLOAD_BYTES, encoding_options, uploaded_text
from tickwork.web.routing import SignedIn, new_router
from tickwork.web.visit import Visit

HOURS_A_WEEK = 168
PLANS_A_PAGE = 25

router = new_router()


@router.get("/recording")
def recording_page(visit: SignedIn) -> Response:
    caller = visit.caller
    return visit.render(
        "recording/list.html",
        page=page_of(visit, plans.list_plans(caller), PLANS_A_PAGE),
        recorders=recorders.list_recorders(caller),
        servers=[each.name for each in list_connections(caller) if (each.url or "").lower().startswith("http")],
    )


@router.get("/recording/new")
def new_plan_page(visit: SignedIn) -> Response:
    visit.require("editor")
    return visit.render("recording/plan.html", plan=None)


@router.post("/recording/new")
def create_plan(visit: SignedIn) -> Response:
    name = visit.form.text("name")
    try:
        if any(plan.name == name for plan in plans.list_plans(visit.caller)):
            raise FormError(_("This name is already in use."), "name")
        return _save_plan(visit, name)
    except REFUSALS as error:
        visit.refuse(error)
        return new_plan_page(visit)


@router.get("/recording/plans/{name}")
def plan_page(visit: SignedIn, name: str) -> Response:
    return visit.render(
        "recording/plan.html",
        plan=plans.get_plan(visit.caller, name),
        page=channels.list_channels(visit.caller, visit.query("cursor") or None, plan=name),
        recorders=[each.name for each in recorders.list_recorders(visit.caller)],
        encodings=encoding_options(),
    )


@router.post("/recording/plans/{name}")
def save_plan(visit: SignedIn, name: str) -> Response:
    plans.get_plan(visit.caller, name)
    try:
        return _save_plan(visit, name)
    except REFUSALS as error:
        visit.refuse(error)
        return plan_page(visit, name)


@router.post("/recording/plans/{name}/switch")
def switch_plan(visit: SignedIn, name: str) -> Response:
    plans.save_plan(visit.caller, name, PlanSettings(enabled=visit.form.text("enabled") == "1"))
    return visit.go_back("/recording", _("Saved."))


@router.post("/recording/plans/{name}/remove")
def remove_plan(visit: SignedIn, name: str) -> Response:
    plans.delete_plan(visit.caller, name)
    return visit.redirect("/recording", _("“%(name)s” is removed.", name=name))


@router.post("/recording/plans/{name}/channels")
def add_channels(visit: SignedIn, name: str) -> Response:
    streams = filter(None, map(str.strip, visit.form.text("channels").splitlines()))
    try:
        added = [Channel(recorder=visit.form.text("recorder"), stream=stream) for stream in streams]
        return _changed(visit, name, channels.add_channels(visit.caller, name, added))
    except REFUSALS as error:
        visit.refuse(error)
        return plan_page(visit, name)


@router.post("/recording/plans/{name}/import")
@body_limit(MAX_UPLOAD_BYTES)
def import_channels(visit: SignedIn, name: str) -> Response:
    try:
        content, replace = uploaded_text(visit).encode(), "replace" in visit.form
        return _changed(visit, name, channels.import_channels(visit.caller, name, content, replace=replace))
    except REFUSALS as error:
        visit.refuse(error)
        return plan_page(visit, name)


@router.post("/recording/plans/{name}/channels/remove")
def remove_channel(visit: SignedIn, name: str) -> Response:
    channel = Channel(recorder=visit.form.text("recorder"), stream=visit.form.exact("stream"))
    channels.remove_channels(visit.caller, name, [channel])
    return visit.go_back(f"/recording/plans/{name}", _("“%(name)s” is removed.", name=channel.stream))


@router.post("/recording/recorders")
def save_recorder(visit: SignedIn) -> Response:
    try:
        recorders.save_recorder(visit.caller, visit.form.text("name"), _recorder_settings(visit.form))
    except REFUSALS as error:
        visit.refuse(error)
        return recording_page(visit)
    return visit.redirect("/recording", _("Saved."))


@router.post("/recording/recorders/{name}/remove")
def remove_recorder(visit: SignedIn, name: str) -> Response:
    recorders.delete_recorder(visit.caller, name)
    return visit.redirect("/recording", _("“%(name)s” is removed.", name=name))


def _recorder_settings(form: Form) -> RecorderSettings:
    wanted = ("start", "stop") if form.text("kind") == "http" else ()
    data = {"kind": form.text("kind"), **{field: read_call(form.text(field)) for field in wanted if form.text(field)}}
    try:
        return RecorderSettings.model_validate(data)
    except ValidationError as error:
        raise explain(error.errors(include_url=False), data, lambda place: (RecorderSettings, place)) from None


def _save_plan(visit: Visit, name: str) -> Response:
    settings = PlanSettings(hours=str(_repainted(visit.form)), timezone=visit.form.text("timezone") or visit.zone)
    plans.save_plan(visit.caller, name, settings)
    return visit.redirect(f"/recording/plans/{name}", _("Saved."))


def _repainted(form: Form) -> Windows:
    """The exact times, changed only in the hours that were painted or wiped: the others keep their minutes."""
    try:
        edges = parse_windows(form.text("hours")).edges
    except REFUSALS as error:
        raise InvalidInputError(str(error), "hours") from None
    minutes = [False] * (HOURS_A_WEEK * 60)
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        minutes[start:stop] = [True] * (stop - start)
    ticked, before = set(form.all("hour")), form.text("painted").ljust(HOURS_A_WEEK, "0")
    for hour in range(HOURS_A_WEEK):
        if (wanted := str(hour) in ticked) != (before[hour] == "1"):
            minutes[hour * 60 : hour * 60 + 60] = [wanted] * 60
    return Windows(tuple(minute for minute, (old, new) in enumerate(pairwise([False, *minutes, False])) if old != new))


def _changed(visit: Visit, name: str, changes: channels.ChannelChanges) -> Response:
    message = _("Channels added: %(added)s. Removed: %(removed)s.", added=changes.added, removed=changes.removed)
    return visit.redirect(f"/recording/plans/{name}", message)
