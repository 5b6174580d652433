"""The dialog for app triggers and webhooks, and what can be done with a saved one."""

import hashlib
import json
from itertools import count

from fastapi import Response

from tickwork.definitions.kinds import load_kind
from tickwork.definitions.trigger_base import Trigger
from tickwork.definitions.triggers import AppTrigger, WebhookTrigger
from tickwork.model.errors import NotFoundError
from tickwork.model.values import Json
from tickwork.operations import editing
from tickwork.operations.app_triggers import poll_now
from tickwork.operations.samples import Sample, fetch_sample, fetch_unsaved_sample, register_trigger
from tickwork.operations.webhooks import webhook_address
from tickwork.operations.workflow_list import usable_names
from tickwork.operations.workflows import get_workflow
from tickwork.sources.registry import SOURCES
from tickwork.sources.webhook import Webhook
from tickwork.web.controls import read_json
from tickwork.web.forms import REFUSALS
from tickwork.web.language import _
from tickwork.web.model_forms import Input, apply_form, inputs_of
from tickwork.web.pages.schedules import NEW, field_in_trigger
from tickwork.web.pages.workflows import render_workflow
from tickwork.web.routing import SignedIn, new_router
from tickwork.web.visit import Visit
from tickwork.web.vocabulary import in_order

# A larger sample would not fit into the form, and is fetched again when the trigger is registered.
MAX_CARRIED_CHARACTERS = 200_000

router = new_router()


@router.get("/workflows/{name}/triggers/{trigger}")
def trigger_dialog(visit: SignedIn, name: str, trigger: str) -> Response:
    if trigger == NEW and not visit.query("kind"):
        visit.require("editor")
        return render_workflow(visit, name, "workflows/applications.html", kinds=in_order([*SOURCES, "webhook"]))
    return _dialog(visit, name, trigger)


@router.post("/workflows/{name}/triggers/{trigger}")
def submit_trigger(visit: SignedIn, name: str, trigger: str) -> Response:
    kind, old = _saved(visit, name, trigger)
    try:
        data = apply_form(_inputs(kind, old), visit.form, old)
        if visit.form.text("do") == "test":
            return _dialog(
                visit, name, trigger, fetch_unsaved_sample(visit.caller, data, name), _fingerprint(data, kind)
            )
        if trigger == NEW:
            return _register(visit, name, kind, data)
        editing.replace_trigger(visit.caller, name, trigger, data, visit.form.version())
    except REFUSALS as error:
        visit.refuse(error, field_in_trigger(error))
        return _dialog(visit, name, trigger)
    return visit.redirect(f"/workflows/{name}", _("Saved."))


@router.post("/workflows/{name}/triggers/{trigger}/delete")
def delete_trigger(visit: SignedIn, name: str, trigger: str) -> Response:
    editing.delete_trigger(visit.caller, name, trigger, visit.form.version())
    return visit.redirect(f"/workflows/{name}", _("Removed."))


@router.post("/workflows/{name}/triggers/{trigger}/poll")
def poll(visit: SignedIn, name: str, trigger: str) -> Response:
    poll_now(visit.caller, name, trigger)
    return visit.redirect(f"/workflows/{name}", _("It will be checked in a moment."))


@router.post("/workflows/{name}/triggers/{trigger}/sample")
def save_sample(visit: SignedIn, name: str, trigger: str) -> Response:
    visit.require("editor")
    try:
        sample = fetch_sample(visit.caller, name, trigger, save_set=True)
    except REFUSALS as error:
        visit.refuse(error)
        return render_workflow(visit, name, "workflows/show.html")
    return visit.redirect(f"/workflows/{name}", _("The sample is saved as “%(name)s”.", name=sample.variable_set))


@router.post("/workflows/{name}/triggers/{trigger}/address")
def address_dialog(visit: SignedIn, name: str, trigger: str) -> Response:
    address = webhook_address(visit.caller, name, trigger, rotate="rotate" in visit.form)
    return render_workflow(visit, name, "workflows/address.html", trigger=trigger, address=address.url)


def _register(visit: Visit, name: str, kind: str, data: dict[str, Json]) -> Response:
    form, taken = visit.form, {each.id for each in get_workflow(visit.caller, name).triggers}
    names = (kind if number == 1 else f"{kind}-{number}" for number in count(1))
    is_tested = form.text("sample") and form.text("tested") == _fingerprint(data, kind)
    fields = read_json(form.text("sample"), "sample") if is_tested else None
    data = {"id": next(each for each in names if each not in taken), **data}
    saved = register_trigger(visit.caller, name, data, fields if isinstance(fields, dict) else None).sample.variable_set
    message = _("Registered. The sample is saved as “%(name)s”.", name=saved) if saved else _("Registered.")
    return visit.redirect(f"/workflows/{name}", message)


def _dialog(visit: Visit, name: str, trigger: str, sample: Sample | None = None, tested: str = "") -> Response:
    kind, old = _saved(visit, name, trigger)
    carried = json.dumps(sample.fields) if sample and sample.fields and not sample.problem else ""
    return render_workflow(
        visit,
        name,
        "workflows/trigger.html",
        trigger=None if trigger == NEW else trigger,
        kind=kind,
        inputs=_inputs(kind, old),
        connections=usable_names(visit.caller).connections,
        sample=sample,
        carried=carried if len(carried) <= MAX_CARRIED_CHARACTERS else "",
        tested=tested,
    )


def _saved(visit: Visit, name: str, trigger: str) -> tuple[str, dict[str, Json]]:
    """The kind and the definition."""
    visit.require("editor")
    found = None if trigger == NEW else editing.get_trigger(visit.caller, name, trigger)
    kind = found.kind if found else visit.query("kind")
    if kind != "webhook" and kind not in SOURCES:
        raise NotFoundError(f'there is no application "{kind[:60]}"')
    return kind, found.definition if found else {kind: {}}


def _inputs(kind: str, data: dict[str, Json]) -> list[Input]:
    if kind == "webhook":
        settings = inputs_of(Webhook, data, kind, under=kind)
        options = inputs_of(WebhookTrigger, data, "trigger", only=["filter", "variables"])
    else:
        settings = inputs_of(load_kind(SOURCES, kind), data, kind, under=kind)
        options = inputs_of(
            AppTrigger, data, "trigger", only=["poll", "start_from", "max_per_poll", "filter", "variables"]
        )
    return [*settings, *inputs_of(Trigger, data, "trigger", only=["description"]), *options]


def _fingerprint(data: dict[str, Json], kind: str) -> str:
    """Tells whether a sample is still of the settings in the form."""
    return hashlib.sha256(json.dumps(data[kind], sort_keys=True).encode()).hexdigest()
