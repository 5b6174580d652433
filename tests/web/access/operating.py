from dataclasses import replace

from tests.support.accounts import a_session
from tests.support.pages import Row
from tests.support.recording import add_plan, add_recorder
from tickwork.model.roles import Role
from tickwork.operations.accounts import create_token, create_workspace
from tickwork.operations.calendars_editing import CalendarEdit, edit_calendar
from tickwork.operations.connections import save_connection
from tickwork.operations.editing import create_workflow
from tickwork.operations.runs import cancel_run
from tickwork.store.accounts.users import members_of

# No node runs in this test, so nothing is ever sent there.
SERVER = "https://server.example"


def a_run(rig, name):
    create_workflow(rig.caller, {"id": name, "triggers": [{"every": 60}], "steps": [{"text": "ok"}]})
    return {"run_id": rig.start(name)}


def a_cancelled_run(rig, name):
    return {"run_id": cancel_run(rig.caller, a_run(rig, name)["run_id"]).id}


def a_connection(rig, name):
    save_connection(rig.caller, name, url=SERVER, secret="hunter2")


def a_recorder(rig, name):
    add_recorder(rig, name, SERVER)


def a_plan(rig, name):
    a_recorder(rig, name)
    add_plan(rig, name, "MON", **{name: ["gate"]})


def a_calendar(rig, name):
    edit_calendar(rig.caller, name, CalendarEdit(blackouts=["SUN 02:00-04:00"]))


def a_member(rig, name):
    a_session(rig.caller, f"{name}@example.com")


def the_viewers_token(rig, name):
    with rig.database.read() as tx:
        [viewer] = [user for user, role in members_of(tx, rig.caller.workspace.id) if role == Role.VIEWER]
    return {"token_id": create_token(replace(rig.caller, user_id=viewer.id), name, Role.VIEWER).id}


def a_workspace(rig, name):
    create_workspace(rig.caller, name)


def named(**form):
    return lambda name: {"name": name, **form}


def addressed(**form):
    return lambda name: {"email": f"{name}@example.com", **form}


def sending(**form):
    return lambda name: form


ROWS = [
    *(Row(f"GET {path}", "viewer", a_run) for path in ("/", "/overview/attention", "/overview/activity")),
    *(Row(f"GET {path}", "viewer", a_run) for path in ("/runs", "/runs/{run_id}", "/runs/{run_id}/output", "/queue")),
    Row("GET /why", "viewer", a_run),
    Row("POST /runs/{run_id}/cancel", "operator", a_run),
    Row("POST /runs/{run_id}/retry", "operator", a_cancelled_run),
    Row("GET /alerts", "viewer"),
    Row("POST /alerts/test", "editor", send=sending(address="office@example.com"), allowed=422),
    Row("GET /tasks", "viewer", a_run),
    Row("POST /tasks", "editor", send=lambda name: {"uniqueId": name}),
    Row("GET /tasks/{name}/log", "viewer", a_run),
    Row("POST /tasks/{name}", "operator", a_run, sending(interval="5")),
    Row("POST /tasks/{name}/switch", "operator", a_run),
    Row("POST /tasks/{name}/reset", "operator", a_run),
    Row("POST /tasks/{name}/remove", "editor", a_run),
    Row("GET /recording", "viewer", a_plan),
    Row("GET /recording/new", "editor"),
    Row("POST /recording/new", "editor", send=named(hour="9")),
    Row("GET /recording/plans/{name}", "viewer", a_plan),
    Row("POST /recording/plans/{name}", "editor", a_plan, sending(hour="9")),
    Row("POST /recording/plans/{name}/switch", "operator", a_plan),
    Row("POST /recording/plans/{name}/remove", "editor", a_plan),
    Row("POST /recording/plans/{name}/channels", "editor", a_plan, lambda name: {"recorder": name, "channels": "yard"}),
    Row("POST /recording/plans/{name}/import", "editor", a_plan, allowed=422),
    Row(
        "POST /recording/plans/{name}/channels/remove",
        "editor",
        a_plan,
        lambda name: {"recorder": name, "stream": "gate"},
    ),
    Row("POST /recording/recorders", "editor", a_connection, named(kind="mediamtx")),
    Row("POST /recording/recorders/{name}/remove", "administrator", a_recorder),
    Row("GET /workers", "viewer"),
    Row("GET /connections", "viewer", a_connection),
    Row("GET /connections/new", "editor"),
    Row("POST /connections/new", "editor", send=named(secret="hunter2")),
    Row("GET /connections/{name}/edit", "editor", a_connection),
    Row("POST /connections/{name}/edit", "editor", a_connection, sending(secret="hunter3")),
    Row("POST /connections/{name}/remove", "editor", a_connection),
    Row("POST /connections/google", "editor", send=named(client_id="id", client_secret="secret", services="gmail")),
    Row("GET /connections/google/return", "viewer", personal=True),
    Row("POST /connections/google/finish", "editor", send=sending(answer="?state=unknown"), allowed=404),
    Row("GET /calendars", "viewer", a_calendar),
    Row("POST /calendars", "editor", send=named()),
    Row("GET /calendars/{name}", "viewer", a_calendar),
    Row("POST /calendars/{name}/days", "editor", a_calendar, sending(first="2027-08-12")),
    Row("POST /calendars/{name}/base", "editor", a_calendar, sending(base="JP")),
    Row("POST /calendars/{name}/blackouts", "editor", a_calendar, sending(weekly="SAT")),
    Row("POST /calendars/{name}/blackouts/remove", "editor", a_calendar, sending(blackout="SUN 02:00-04:00")),
    Row("POST /calendars/{name}/import", "editor", a_calendar, allowed=422),
    Row("POST /calendars/{name}/remove", "editor", a_calendar),
    Row("GET /members", "viewer", a_member),
    Row("POST /members", "admin", send=addressed(role="editor")),
    Row("POST /members/role", "admin", a_member, addressed(role="editor")),
    Row("POST /members/reset", "administrator", a_member, addressed()),
    Row("POST /members/remove", "admin", a_member, addressed()),
    Row("GET /tokens", "viewer", the_viewers_token),
    Row("POST /tokens", "viewer", send=named(role="viewer")),
    Row("POST /tokens/{token_id}/revoke", "viewer", the_viewers_token),
    Row("GET /audit", "admin", a_run),
    Row("GET /workspaces", "administrator", a_workspace),
    Row("POST /workspaces", "administrator", send=named()),
    Row("POST /workspaces/{name}", "administrator", a_workspace, sending(plan="lite")),
]
