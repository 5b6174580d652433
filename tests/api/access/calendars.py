from tests.support.access import Row, a_workflow
from tickwork.operations.calendars_editing import CalendarEdit, edit_calendar
from tickwork.operations.editing import create_workflow

ONE = "/api/v1/calendars/{name}"
WORKFLOW = "/api/v1/workflows/{workflow_id}"


def a_calendar(rig, name):
    edit_calendar(rig.caller, name, CalendarEdit(closed=["2027-08-12"]))


def a_schedule(rig, name):
    create_workflow(rig.caller, {"id": name, "triggers": [{"cron": "@hourly"}], "steps": [{"text": "hello"}]})


def body(**values):
    return lambda name: {"json": values}


# A stranger who writes to the name makes a calendar in their own workspace.
ROWS = [
    Row("GET /api/v1/calendars", "viewer", a_calendar),
    Row(f"GET {ONE}", "viewer", a_calendar),
    Row(f"PUT {ONE}", "editor", a_calendar, body(closed=["2027-08-13"]), stranger=200),
    Row(f"PATCH {ONE}", "editor", a_calendar, body(closed=["2027-08-13"]), stranger=200),
    Row(f"POST {ONE}/import", "editor", a_calendar, body(text="2027-08-13"), stranger=200),
    Row(f"DELETE {ONE}", "editor", a_calendar),
    Row(f"GET {WORKFLOW}/why", "viewer", a_workflow),
    Row(f"POST {WORKFLOW}/backfill", "operator", a_schedule, body(**{"from": "2027-02-01", "to": "2027-02-01"})),
    Row(f"DELETE {WORKFLOW}/backfill", "operator", a_schedule),
    Row("GET /api/v1/forecast", "viewer", a_schedule),
    Row("POST /api/v1/imports/crontab", "viewer", send=body(text="@daily true")),
]
