"""The overview. Its two live parts are fragments, and only the second of them works out the forecast."""

from typing import Any

from fastapi import Response

from tickwork.operations.forecast import ComingRun, Forecast
from tickwork.operations.overview import LATENESS_EDGES_MS, get_activity, get_overview, workflow_titles
from tickwork.operations.overview_forecast import recent_forecast
from tickwork.web.pages.overview_timeline import draw_timeline
from tickwork.web.routing import SignedIn, new_router
from tickwork.web.visit import Visit

SPANS_IN_HOURS = (3, 12, 24)
DEFAULT_HOURS = 12
NEXT_RUNS = 6

router = new_router()


@router.get("/")
def overview_page(visit: SignedIn) -> Response:
    return visit.render("overview/page.html", overview=get_overview(visit.caller), **_activity(visit, None))


@router.get("/overview/attention")
def attention(visit: SignedIn) -> Response:
    return visit.render("overview/attention.html", overview=get_overview(visit.caller))


@router.get("/overview/activity")
def activity(visit: SignedIn) -> Response:
    return visit.render("overview/activity.html", **_activity(visit, recent_forecast(visit.caller, _hours(visit))))


def _hours(visit: Visit) -> int:
    return next((hours for hours in SPANS_IN_HOURS if str(hours) == visit.query("hours")), DEFAULT_HOURS)


def _next_runs(forecast: Forecast) -> list[ComingRun]:
    """One for a workflow, or a frequent one would fill the list."""
    firsts: dict[str, ComingRun] = {}
    for run in forecast.coming:
        firsts.setdefault(run.workflow, run)
    return list(firsts.values())[:NEXT_RUNS]


def _activity(visit: Visit, forecast: Forecast | None) -> dict[str, Any]:
    past = get_activity(visit.caller, hours := _hours(visit))
    coming = _next_runs(forecast) if forecast else []
    return {
        "hours": hours,
        "spans": SPANS_IN_HOURS,
        "activity": past,
        "forecast": forecast,
        "coming": coming,
        "titles": workflow_titles(visit.caller, [run.workflow for run in coming]),
        "timeline": draw_timeline(past, forecast, visit.zone),
        "lateness_edges": [edge / 1000 for edge in LATENESS_EDGES_MS],
    }
