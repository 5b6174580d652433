import hashlib

from tests.support.access import Row
from tickwork.operations.editing import create_workflow
from tickwork.operations.variable_sets import save_variable_set
from tickwork.operations.webhooks import webhook_address
from tickwork.store.files import store_files

TRIGGER = "/api/v1/workflows/{workflow_id}/triggers/{trigger_id}"
SETS = "/api/v1/workflows/{workflow_id}/variable-sets"


def a_webhook(rig, name):
    create_workflow(rig.caller, {"id": name, "triggers": [{"id": name, "webhook": {}}], "steps": [{"text": "hi"}]})


def an_address(rig, name):
    a_webhook(rig, name)
    return {"secret": webhook_address(rig.caller, name, name).url.rpartition("/")[2]}


def an_app_trigger(rig, name):
    rig.apply(f"{{id: {name}, triggers: [{{id: {name}, files: {{path: .}}}}], steps: [{{text: hi}}]}}", f"{name}.yaml")


def a_set(rig, name):
    a_webhook(rig, name)
    save_variable_set(rig.caller, name, name, {"a": 1})


def a_file(rig, name):
    digest = hashlib.sha256(name.encode()).hexdigest()
    rig.database.transact(lambda tx: store_files(tx, rig.caller.workspace.id, {digest: name.encode()}))
    return {"file": digest}


def sending(body):
    return lambda name: {"json": body}


ANOTHER = sending({"trigger": {"id": "another", "webhook": {}}})
ROWS = [
    Row("GET /api/v1/app-triggers", "viewer", an_app_trigger),
    Row("POST /api/v1/app-triggers/test", "editor", send=ANOTHER),
    Row("POST /api/v1/workflows/{workflow_id}/app-triggers", "editor", a_webhook, ANOTHER),
    Row(f"POST {TRIGGER}/test", "editor", an_app_trigger),
    Row(f"GET {TRIGGER}/health", "viewer", an_app_trigger),
    Row(f"POST {TRIGGER}/poll", "operator", an_app_trigger),
    Row(f"GET {TRIGGER}/url", "editor", a_webhook),
    Row(f"POST {TRIGGER}/url/rotate", "editor", a_webhook),
    Row("POST /hooks/{secret}", "nothing", an_address, allowed=202),
    Row(f"GET {SETS}", "viewer", a_set),
    Row(f"GET {SETS}/{{name:path}}", "viewer", a_set),
    Row(f"PUT {SETS}/{{name:path}}", "editor", a_set, sending({"variables": {"a": 2}})),
    Row(f"PATCH {SETS}/{{name:path}}", "editor", a_set, sending({"variables": {"a": 2}})),
    Row(f"DELETE {SETS}/{{name:path}}", "editor", a_set),
    Row("GET /api/v1/files/{file}", "viewer", a_file),
    Row("GET /api/v1/plan", "viewer"),
    Row("PUT /api/v1/plan", "administrator", send=sending({"plan": "pro"})),
]
