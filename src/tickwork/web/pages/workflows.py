"""The list of workflows, a workflow's own page, and pausing, starting and deleting it."""

from typing import Any

from fastapi import Response

from tickwork.definitions.schedule import SCHEDULE_KINDS
from tickwork.definitions.step_list import step_class
from tickwork.model.values import Json
from tickwork.operations import editing, workflows
from tickwork.operations.app_triggers import list_trigger_health
from tickwork.operations.plans import get_plan
from tickwork.operations.starting import start_run
from tickwork.operations.tuning import Tuning, tune_workflow
from tickwork.operations.variable_sets import list_variable_sets
from tickwork.operations.workflow_list import browse_workflows, summarise_workflow
from tickwork.web import controls
from tickwork.web.forms import REFUSALS
from tickwork.web.language import _
from tickwork.web.routing import SignedIn, new_router
from tickwork.web.visit import Visit

router = new_router()


@router.get("/workflows")
def list_page(visit: SignedIn) -> Response:
    page = browse_workflows(
        visit.caller,
        visit.query("cursor"),
        selection=visit.query("show") or "all",
        search=visit.query("search"),
        lang=visit.language,
    )
    return visit.render("workflows/list.html", page=page)


@router.get("/workflows/{name}")
def workflow_page(visit: SignedIn, name: str) -> Response:
    if summarise_workflow(visit.caller, name).state == "retired":
        return visit.redirect(f"/workflows/{name}/versions")
    return render_workflow(visit, name, "workflows/show.html")


def render_workflow(visit: Visit, name: str, template: str, **context: Any) -> Response:
    """The template is the workflow's page, or extends it with a dialog."""
    caller = visit.caller
    definition, workflow = (
        workflows.get_workflow(caller, name).definition,
        summarise_workflow(caller, name, visit.language),
    )
    return visit.render(
        template,
        workflow=workflow,
        definition=definition,
        schedules=[each for each in workflow.triggers if each.kind in SCHEDULE_KINDS],
        healths=list_trigger_health(caller, workflow=name).items,
        descriptions={each.get("id"): each.get("description") for each in definition.get("triggers", ())},
        steps=[_outline(step) for step in definition["steps"]],
        sets=list_variable_sets(caller, name),
        plan=get_plan(caller),
        **context,
    )


@router.post("/workflows/{name}/pause")
def pause(visit: SignedIn, name: str) -> Response:
    workflows.pause_workflow(visit.caller, name)
    return visit.go_back(f"/workflows/{name}", _("Paused. Its due times are skipped until you resume it."))


@router.post("/workflows/{name}/resume")
def resume(visit: SignedIn, name: str) -> Response:
    workflows.resume_workflow(visit.caller, name)
    return visit.go_back(f"/workflows/{name}", _("Resumed."))


@router.get("/workflows/{name}/run")
def run_dialog(visit: SignedIn, name: str) -> Response:
    visit.require("operator")
    return render_workflow(visit, name, "workflows/run.html")


@router.post("/workflows/{name}/run")
def run(visit: SignedIn, name: str) -> Response:
    try:
        variables = controls.read(
            "json" if visit.form.text("variables")[:1] == "{" else "pairs", visit.form, "variables"
        )
        started = start_run(visit.caller, name, variables, variable_set=visit.form.text("set") or None)
    except REFUSALS as error:
        visit.refuse(error)
        return run_dialog(visit, name)
    return visit.redirect(f"/runs/{started.id}", _("The run is queued."))


@router.post("/workflows/{name}/reset-overrides")
def reset_overrides(visit: SignedIn, name: str) -> Response:
    tune_workflow(visit.caller, name, Tuning(), reset=True)
    return visit.redirect(f"/workflows/{name}", _("Saved."))


@router.post("/workflows/{name}/delete")
def delete(visit: SignedIn, name: str) -> Response:
    editing.delete_workflow(visit.caller, name, visit.form.version())
    return visit.redirect("/workflows", _("Deleted. You can bring it back from the deleted workflows."))


def _outline(step: dict[str, Json]) -> tuple[str, str]:
    """Its kind, and what best tells it from others of that kind."""
    kind = step_class(step).kind
    value = step[kind]
    if isinstance(value, dict):
        value = next((value[key] for key in ("subject", "url", "folder", "body") if value.get(key)), "")
    return kind, " ".join(map(str, value)) if isinstance(value, list) else str(value)
