"""For those who look after Tickwork itself: the workers, the audit log and the workspaces."""

from fastapi import Response

from tickwork.operations import accounts, plans
from tickwork.operations.audit import list_audit_log
from tickwork.operations.overview import workflow_titles
from tickwork.operations.workers import list_workers
from tickwork.web.forms import REFUSALS
from tickwork.web.language import _
from tickwork.web.pages.slicing import page_of
from tickwork.web.routing import SignedIn, new_router
from tickwork.web.visit import Visit

router = new_router()


@router.get("/workers")
def workers_page(visit: SignedIn) -> Response:
    return visit.render("workers.html", workers=list_workers(visit.caller))


@router.get("/audit")
def audit_page(visit: SignedIn) -> Response:
    page = list_audit_log(visit.caller, visit.query("cursor") or None)
    titles = workflow_titles(visit.caller, {entry.target for entry in page.items})
    return visit.render("access/audit.html", page=page, titles=titles)


@router.get("/workspaces")
def workspaces_page(visit: SignedIn) -> Response:
    visit.caller.require_administrator()
    page = page_of(visit, accounts.list_workspaces(visit.caller))
    use = {each.name: plans.get_plan(accounts.in_workspace(visit.caller, each.name)) for each in page.items}
    return visit.render("access/workspaces.html", page=page, use=use, caps=plans.PLAN_CAPS)


@router.post("/workspaces")
def create_workspace(visit: SignedIn) -> Response:
    try:
        accounts.create_workspace(visit.caller, visit.form.text("name"), host_access="host_access" in visit.form)
    except REFUSALS as error:
        visit.refuse(error, "name")
        return workspaces_page(visit)
    return visit.redirect("/workspaces", _("Saved."))


@router.post("/workspaces/{name}")
def change_workspace(visit: SignedIn, name: str) -> Response:
    try:
        _set_plan(visit, name)
        accounts.set_host_access(visit.caller, name, "host_access" in visit.form)
    except REFUSALS as error:
        visit.refuse(error)
        return workspaces_page(visit)
    return visit.redirect("/workspaces", _("Saved."), cursor=visit.query("cursor"))


def _set_plan(visit: Visit, name: str) -> None:
    plan, present = visit.form.text("plan"), plans.get_plan(accounts.in_workspace(visit.caller, name))
    cap = visit.form.number("cap") if plan == plans.CUSTOM else None
    if plan != present.plan or (plan == plans.CUSTOM and cap != present.cap):
        plans.set_plan(visit.caller, plan, cap, workspace=name)
