"""For load balancers and Prometheus."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from starlette.exceptions import HTTPException

from tickwork.api.dependencies import CurrentCaller, CurrentInstallation
from tickwork.api.routing import new_router
from tickwork.operations.metrics import LATENESS_BOUNDS_MS, Metrics, check_database, read_metrics
from tickwork.operations.views import View

if TYPE_CHECKING:
    from prometheus_client import Metric

router = new_router("monitoring", prefix="")


class Health(View):
    status: Literal["ok"]


@router.get("/healthz")
def check_health(installation: CurrentInstallation, request: Request) -> Health:
    """Needs no token. Answers 503 while the database cannot be read or this node's loop is unwell."""
    check_database(installation)
    node = request.app.state.node
    if node is not None and node.trouble is not None:
        # The cause may name hosts and paths, and this caller may be anyone.
        raise HTTPException(503, "this node cannot fire schedules or start runs just now; its log says why")
    return Health(status="ok")


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(caller: CurrentCaller) -> Response:
    """The token's workspace, in Prometheus's text format. Every node gives the same figures."""
    from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

    text = generate_latest(_Families(read_metrics(caller), caller.workspace.name))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Families:
    def __init__(self, metrics: Metrics, workspace: str) -> None:
        self._metrics = metrics
        self._workspace = workspace

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

        metrics, workspace = self._metrics, self._workspace
        attempts = CounterMetricFamily(
            "tickwork_attempts", "Attempts that have ended.", labels=["workspace", "outcome"]
        )
        for outcome, count in metrics.attempts.items():
            attempts.add_metric([workspace, outcome], count)
        lateness = HistogramMetricFamily(
            "tickwork_lateness_seconds", "From a run's due time to its first attempt.", labels=["workspace"]
        )
        bounds = [*(str(bound / 1000) for bound in LATENESS_BOUNDS_MS), "+Inf"]
        lateness.add_metric(
            [workspace], list(zip(bounds, metrics.started_within, strict=True)), metrics.lateness_seconds
        )
        depth = GaugeMetricFamily("tickwork_queue_depth", "Runs that wait.", labels=["workspace", "waits_for"])
        for waits_for, count in metrics.waiting.items():
            depth.add_metric([workspace, waits_for], count)
        yield from (attempts, lateness, depth)
        for name, meaning, value in (
            (
                "tickwork_oldest_wait_seconds",
                "The longest wait among runs that lack a slot.",
                metrics.oldest_wait_seconds,
            ),
            ("tickwork_running", "Runs that are running.", metrics.running),
        ):
            gauge = GaugeMetricFamily(name, meaning, labels=["workspace"])
            gauge.add_metric([workspace], value)
            yield gauge
        yield GaugeMetricFamily("tickwork_schedulers", "Nodes that fire schedules.", metrics.schedulers)
        yield GaugeMetricFamily("tickwork_workers", "Nodes that take runs.", metrics.workers)
        yield GaugeMetricFamily("tickwork_slots", "Their slots, which all workspaces share.", metrics.slots)
        yield GaugeMetricFamily("tickwork_busy_slots", "Those of the slots that are in use.", metrics.busy_slots)
