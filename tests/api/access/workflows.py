from tests.support.access import Row, a_run, a_workflow
from tickwork.operations.editing import create_workflow

ONE = "/api/v1/workflows/{workflow_id}"
TRIGGER = ONE + "/triggers/{trigger_id}"
ANY_VERSION = {"If-Match": "*"}


def definition(name, cron="@daily"):
    return {"id": name, "triggers": [{"id": name, "cron": cron}], "steps": [{"text": "hello"}]}


def an_editable_workflow(rig, name):
    create_workflow(rig.caller, definition(name))
    return {"number": 1}


def a_schedule(name):
    return {"json": {"cron": "@hourly"}, "headers": ANY_VERSION}


ROWS = [
    Row("GET /healthz", "nothing"),
    Row("GET /metrics", "viewer", a_run),
    Row("GET /api/v1/workflows", "viewer", a_workflow),
    Row("POST /api/v1/workflows", "editor", send=lambda name: {"json": definition(name)}),
    Row("GET /api/v1/export", "viewer", a_workflow),
    Row(f"GET {ONE}", "viewer", a_workflow),
    Row(f"GET {ONE}/export", "viewer", a_workflow),
    Row(
        f"PUT {ONE}",
        "operator",
        an_editable_workflow,
        lambda name: {"json": definition(name, "@hourly"), "headers": ANY_VERSION},
    ),
    Row(f"DELETE {ONE}", "editor", an_editable_workflow),
    Row(f"POST {ONE}/pause", "operator", a_workflow),
    Row(f"POST {ONE}/resume", "operator", a_workflow),
    Row(f"POST {ONE}/reset", "operator", a_workflow),
    Row(f"GET {ONE}/versions", "viewer", a_workflow),
    Row(f"GET {ONE}/versions/{{number}}", "viewer", an_editable_workflow),
    Row(f"POST {ONE}/versions/{{number}}/restore", "editor", an_editable_workflow),
    Row(f"GET {ONE}/triggers", "viewer", a_workflow),
    Row(f"POST {ONE}/triggers", "operator", an_editable_workflow, a_schedule),
    Row(f"GET {TRIGGER}", "viewer", an_editable_workflow),
    Row(f"PUT {TRIGGER}", "operator", an_editable_workflow, a_schedule),
    Row(f"DELETE {TRIGGER}", "operator", an_editable_workflow),
    Row(f"GET {TRIGGER}/preview", "viewer", an_editable_workflow),
    Row("POST /api/v1/schedules/preview", "viewer", send=a_schedule),
]
