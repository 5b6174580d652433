from tests.support.access import Row, a_run, a_workflow
from tickwork.operations.runs import cancel_run


def an_ended_run(rig, name):
    path = a_run(rig, name)
    cancel_run(rig.caller, path["run_id"])
    return path


ROWS = [
    Row("POST /api/v1/workflows/{workflow_id}/runs", "operator", a_workflow, lambda name: {"json": {"variables": {}}}),
    Row("GET /api/v1/workflows/{workflow_id}/runs", "viewer", a_run),
    Row("GET /api/v1/runs", "viewer", a_run),
    Row("GET /api/v1/runs/{run_id}", "viewer", a_run),
    Row("POST /api/v1/runs/{run_id}/cancel", "operator", a_run),
    Row("POST /api/v1/runs/{run_id}/retry", "operator", an_ended_run),
    Row("GET /api/v1/runs/{run_id}/output", "viewer", a_run),
    Row("GET /api/v1/runs/{run_id}/output/events", "viewer", an_ended_run),
    Row("GET /api/v1/queue", "viewer", a_run),
    Row("GET /api/v1/workers", "viewer"),
]
