"""Making, editing and deleting a workflow's variable sets. A set's name may hold anything, so it goes in the query."""

from fastapi import Response

from tickwork.model.values import Variables
from tickwork.operations import variable_sets
from tickwork.operations.finding import tidy_set_name
from tickwork.web import controls
from tickwork.web.forms import REFUSALS, FormError
from tickwork.web.language import _
from tickwork.web.model_forms import Input
from tickwork.web.pages.workflows import render_workflow
from tickwork.web.routing import SignedIn, new_router
from tickwork.web.visit import Visit

router = new_router()


@router.get("/workflows/{name}/variable-set")
def set_dialog(visit: SignedIn, name: str) -> Response:
    return render_workflow(visit, name, "workflows/variable_set.html", inputs=_inputs(visit, name))


@router.post("/workflows/{name}/variable-set")
def save_set(visit: SignedIn, name: str) -> Response:
    visit.require("editor")
    form = visit.form
    try:
        added = controls.read("pairs", form, "variables") or {}
        if visit.query("set"):
            removed = form.all("remove")
            changes = {key: value for key, value in _changes(visit, name).items() if key not in removed}
            variable_sets.edit_variable_set(visit.caller, name, visit.query("set"), changes | added, removed)
        else:
            taken = [each.name for each in variable_sets.list_variable_sets(visit.caller, name)]
            if tidy_set_name(form.text("name")) in taken:
                raise FormError(_("There is already a variable set of this name."), "name")
            variable_sets.save_variable_set(visit.caller, name, form.text("name"), added)
    except REFUSALS as error:
        visit.refuse(error)
        return set_dialog(visit, name)
    return visit.redirect(f"/workflows/{name}", _("Saved."))


@router.post("/workflows/{name}/variable-set/delete")
def delete_set(visit: SignedIn, name: str) -> Response:
    variable_sets.delete_variable_set(visit.caller, name, visit.form.text("set"))
    return visit.redirect(f"/workflows/{name}", _("Removed."))


def _inputs(visit: Visit, name: str) -> list[Input]:
    if not visit.query("set"):
        return []
    found = variable_sets.get_variable_set(visit.caller, name, visit.query("set"))
    inputs = []
    for key, value in ((found.event or {}) | found.variables).items():
        kinds: tuple[controls.Control, ...] = ("line", "text", "json")
        control = next(each for each in kinds if controls.fits(each, value))
        inputs.append(Input(f"value.{key}", (key,), control, key, "", controls.show(control, value)))
    return inputs


def _changes(visit: Visit, name: str) -> Variables:
    form = visit.form
    return {
        each.label: controls.read("json", form, each.name) if each.control == "json" else form.exact(each.name)
        for each in _inputs(visit, name)
        if each.name in form and form.exact(each.name) != each.text
    }
