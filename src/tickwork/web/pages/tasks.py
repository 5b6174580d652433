"""The task table, tuned in place."""

import unicodedata
from typing import Any

from fastapi import Response
from pydantic import ValidationError

from tickwork.model.durations import parse_duration
from tickwork.model.errors import InvalidInputError
from tickwork.operations import task_table
from tickwork.operations.paging import numeric_cursor
from tickwork.operations.task_table_rows import NewRow, RowChange, RowQuery
from tickwork.operations.tuning import MAX_BATCH_SIZE
from tickwork.operations.views import Page
from tickwork.web.filters import number
from tickwork.web.forms import REFUSALS, Form, FormError
from tickwork.web.language import _
from tickwork.web.routing import SignedIn, new_router

ROWS_A_PAGE = 20
MAX_PAGE = 1_000_000
_TUNED = ("interval", "timeout", "counter", "blockStatus")

router = new_router()


@router.get("/tasks")
def tasks_page(visit: SignedIn) -> Response:
    page = min(numeric_cursor(visit.query("cursor") or None) or 1, MAX_PAGE)
    rows = task_table.list_rows(
        visit.caller, RowQuery(page=page, limit=ROWS_A_PAGE, keyword=visit.query("search")[:200])
    )
    following = str(page + 1) if page * ROWS_A_PAGE < rows.count else None
    return visit.render("tasks.html", page=Page(items=list(rows.list), next=following))


@router.post("/tasks")
def create_task(visit: SignedIn) -> Response:
    form = visit.form
    try:
        row = task_table.create_row(visit.caller, _new_row(form))
    except REFUSALS as error:
        visit.refuse(error)
        return tasks_page(visit)
    return visit.redirect("/tasks", _("Saved."), search=row.unique_id)


@router.get("/tasks/{name}/log")
def task_log(visit: SignedIn, name: str) -> Response:
    return visit.render("task_log.html", row=task_table.get_row(visit.caller, name))


@router.post("/tasks/{name}")
def tune_task(visit: SignedIn, name: str) -> Response:
    """Only what was changed is sent on, so that it undoes nobody else's tuning of the other values."""
    form = visit.form
    try:
        changed = [field for field in _TUNED if form.text(field) != form.text(f"was_{field}")]
        change = RowChange.model_validate({field: _value(form, field) for field in changed})
        task_table.update_rows(visit.caller, [(name, change)])
    except REFUSALS as error:
        visit.refuse(error)
        return tasks_page(visit)
    return visit.redirect("/tasks", _("Saved."), search=visit.query("search"), cursor=visit.query("cursor"))


@router.post("/tasks/{name}/switch")
def switch_task(visit: SignedIn, name: str) -> Response:
    task_table.update_rows(visit.caller, [(name, RowChange(status=int(visit.form.text("status") == "1")))])
    return visit.go_back("/tasks", _("Saved."))


@router.post("/tasks/{name}/reset")
def reset_task(visit: SignedIn, name: str) -> Response:
    task_table.reset_row(visit.caller, name)
    return visit.go_back("/tasks", _("The task has its original values again."))


@router.post("/tasks/{name}/remove")
def remove_task(visit: SignedIn, name: str) -> Response:
    task_table.delete_rows(visit.caller, [name])
    return visit.go_back("/tasks", _("“%(name)s” is removed.", name=name))


def _new_row(form: Form) -> NewRow:
    values: dict[str, Any] = {field: _value(form, field) for field in _TUNED if form.text(field)}
    try:
        return NewRow.model_validate(values | {"uniqueId": form.text("uniqueId"), "title": form.text("title")})
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("title",):
            raise FormError(_("Use at most %(count)s characters.", count=100), "title") from None
        raise FormError(_("Use 1 to 40 letters (a-z), digits, “-”, “_” or “.”."), "uniqueId") from None


def _value(form: Form, field: str) -> float:
    if field == "blockStatus":
        return int(form.text(field) == "1")
    if field == "counter":
        if not 1 <= (size := form.number(field) or 0) <= MAX_BATCH_SIZE:
            raise FormError(_("Enter a number from 1 to %(most)s.", most=number(MAX_BATCH_SIZE)), field)
        return size
    try:
        return parse_duration(unicodedata.normalize("NFKC", form.text(field)))
    except InvalidInputError:
        raise FormError(_("Enter a number of seconds, such as 30."), field) from None
