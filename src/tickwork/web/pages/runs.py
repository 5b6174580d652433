"""The history, the queue, one run with its live output, and why a workflow did or did not start."""

from fastapi import Response
from fastapi.responses import JSONResponse

from tickwork.api.routes.output import Attempt, Position
from tickwork.model.errors import InvalidInputError, NotFoundError
from tickwork.model.runs import UNFINISHED, RunState
from tickwork.operations import runs
from tickwork.operations.overview import workflow_titles
from tickwork.operations.run_views import RunView
from tickwork.operations.views import Page
from tickwork.operations.why import why
from tickwork.store.history import MAX_COUNTED_PLACE
from tickwork.web.language import _
from tickwork.web.routing import SignedIn, new_router

router = new_router()


@router.get("/runs")
def runs_page(visit: SignedIn) -> Response:
    workflow = visit.query("workflow") or None
    state = next((each for each in RunState if each == visit.query("state")), None)
    trigger = (workflow and visit.query("trigger")) or None
    try:
        page = runs.list_runs(
            visit.caller, visit.query("cursor") or None, workflow=workflow, trigger=trigger, state=state
        )
    except (NotFoundError, InvalidInputError) as error:
        visit.refuse(InvalidInputError(str(error)))
        page = Page[RunView](items=[])
    return visit.render("runs/list.html", page=page, states=list(RunState), titles=workflow_titles(visit.caller))


@router.get("/queue")
def queue_page(visit: SignedIn) -> Response:
    return visit.render(
        "runs/queue.html",
        page=runs.list_queue(visit.caller, visit.query("cursor") or None),
        running=runs.list_runs(visit.caller, limit=10, state=RunState.RUNNING),
        last_place=MAX_COUNTED_PLACE,
    )


@router.get("/runs/{run_id}")
def run_page(visit: SignedIn, run_id: int) -> Response:
    run = runs.get_run(visit.caller, run_id)
    # A refresh keeps the output that the page has, which follows by itself.
    output = None if visit.is_background else runs.get_output(visit.caller, run_id)
    return visit.render("runs/run.html", run=run, output=output, unfinished=run.state in UNFINISHED)


@router.get("/runs/{run_id}/output")
def more_output(visit: SignedIn, run_id: int, attempt: Attempt = 1, position: Position = 0) -> Response:
    output = runs.get_output(visit.caller, run_id, attempt, position)
    return JSONResponse(output.model_dump(mode="json"), headers={"Cache-Control": "no-store"})


@router.post("/runs/{run_id}/cancel")
def cancel_run(visit: SignedIn, run_id: int) -> Response:
    if runs.cancel_run(visit.caller, run_id).state == RunState.RUNNING:
        return visit.go_back(f"/runs/{run_id}", _("Run %(run)s is being stopped.", run=run_id))
    return visit.go_back(f"/runs/{run_id}", _("Run %(run)s is cancelled.", run=run_id))


@router.post("/runs/{run_id}/retry")
def retry_run(visit: SignedIn, run_id: int) -> Response:
    run = runs.retry_run(visit.caller, run_id, fresh="fresh" in visit.form)
    return visit.redirect(f"/runs/{run.id}", _("Run %(run)s is in the queue.", run=run.id))


@router.get("/why")
def why_page(visit: SignedIn) -> Response:
    answer, at = None, f"{visit.query('day')} {visit.query('time')}".strip() or None
    if workflow := visit.query("workflow"):
        try:
            answer = why(visit.caller, workflow, at, lang=visit.language, timezone=visit.zone)
        except (NotFoundError, InvalidInputError) as error:
            visit.refuse(InvalidInputError(str(error)))
    return visit.render("runs/why.html", answer=answer, titles=workflow_titles(visit.caller))
