"""Creating and editing a workflow, as a form or as YAML; comparing and restoring its versions."""

from difflib import unified_diff

from fastapi import Response

from tickwork.definitions.writing import to_yaml
from tickwork.operations import editing
from tickwork.operations.editing import StaleVersionError
from tickwork.operations.paging import numeric_cursor
from tickwork.operations.workflow_list import summarise_workflow, usable_names
from tickwork.operations.workflows import get_workflow
from tickwork.steps.registry import STEPS
from tickwork.web.drafts import Draft
from tickwork.web.forms import REFUSALS, Form
from tickwork.web.language import _
from tickwork.web.routing import SignedIn, new_router
from tickwork.web.visit import Visit
from tickwork.web.vocabulary import in_order

# No id holds "@". This module is found before the one that has /workflows/{name}.
router = new_router()


@router.get("/workflows/@new")
def new_page(visit: SignedIn) -> Response:
    return _editor(visit, None, Draft({"collaborators": [visit.caller.who], "steps": []}, is_new=True), None)


@router.post("/workflows/@new")
def create(visit: SignedIn) -> Response:
    return _submit(visit, None, None)


@router.get("/workflows/{name}/edit")
def edit_page(visit: SignedIn, name: str) -> Response:
    workflow = get_workflow(visit.caller, name)
    if workflow.readonly:
        return visit.redirect(f"/workflows/{name}")
    return _editor(visit, name, Draft(workflow.definition, is_new=False), workflow.version)


@router.post("/workflows/{name}/edit")
def edit(visit: SignedIn, name: str) -> Response:
    return _submit(visit, name, visit.form.version())


@router.get("/workflows/{name}/versions")
def versions_page(visit: SignedIn, name: str) -> Response:
    workflow = summarise_workflow(visit.caller, name)
    newer = numeric_cursor(visit.query("to") or None) or workflow.version
    older = numeric_cursor(visit.query("from") or None) or max(newer - 1, 1)
    return visit.render(
        "workflows/versions.html",
        workflow=workflow,
        page=editing.list_versions(visit.caller, name, visit.query("cursor") or None, 20),
        older=older,
        newer=newer,
        changes=_changes(visit, name, older, newer),
        text=_yaml_of(visit, name, newer),
    )


@router.post("/workflows/{name}/versions/{number}/restore")
def restore(visit: SignedIn, name: str, number: int) -> Response:
    editing.restore_version(visit.caller, name, number, visit.form.version())
    return visit.redirect(f"/workflows/{name}", _("Version %(number)s is restored.", number=number))


def _submit(visit: Visit, name: str | None, version: int | None) -> Response:
    visit.require("editor")
    form = visit.form
    command = form.text("do") or "save"
    sent = form.exact("yaml") if "yaml" in form else Draft.sent_with(form, name is None)
    try:
        edited = sent if isinstance(sent, str) else sent.edited(form)
        if command in ("save", "overwrite"):
            return _save(visit, name, edited, form.number("latest") if command == "overwrite" else version)
        draft = edited.rearranged(command) if isinstance(edited, Draft) else _draft_of(edited, form, name is None)
    except REFUSALS as error:
        visit.refuse(error, "yaml" if isinstance(sent, str) and not isinstance(error, StaleVersionError) else None)
        return _editor(visit, name, sent, version, is_stale=isinstance(error, StaleVersionError))
    # What was typed is in the draft now, under names that may have moved.
    visit.form = Form()
    if command == "yaml":
        return _editor(visit, name, to_yaml([draft.with_id()]), version, carried=draft)
    return _editor(visit, name, draft, version)


def _save(visit: Visit, name: str | None, edited: Draft | str, version: int | None) -> Response:
    written = edited if isinstance(edited, str) else edited.with_id()
    if name is None:
        created = editing.create_workflow(visit.caller, written)
        return visit.redirect(f"/workflows/{created.id}", _("Created. Now choose when it should run."))
    editing.replace_workflow(visit.caller, name, written, version or 0)
    return visit.redirect(f"/workflows/{name}", _("Saved."))


def _editor(
    visit: Visit,
    name: str | None,
    draft: Draft | str,
    version: int | None,
    *,
    is_stale: bool = False,
    carried: Draft | None = None,
) -> Response:
    visit.require("editor")
    workflow = summarise_workflow(visit.caller, name) if name else None
    return visit.render(
        "workflows/editor.html",
        workflow=workflow,
        draft=draft,
        carried=carried,
        version=version,
        their_changes=_changes(visit, workflow.id, version or 1, workflow.version) if workflow and is_stale else None,
        connections=usable_names(visit.caller).connections,
        step_kinds=in_order(list(STEPS)),
    )


def _draft_of(text: str, form: Form, is_new: bool) -> Draft:
    # Someone who only looked at the YAML of an unfinished draft can still go back to the form.
    if "draft" in form and text == form.exact("yaml_shown"):
        return Draft.sent_with(form, is_new)
    return Draft(editing.read_one_workflow(text).workflow.to_data(), is_new)


def _yaml_of(visit: Visit, name: str, number: int) -> str:
    return to_yaml([editing.get_version(visit.caller, name, number).definition])


def _changes(visit: Visit, name: str, older: int, newer: int) -> list[str]:
    """The lines of a unified diff, without its heading."""
    before, after = (_yaml_of(visit, name, number).splitlines() for number in (older, newer))
    return list(unified_diff(before, after, n=4, lineterm=""))[3:]
