from tests.support.access import Row, a_workflow
from tickwork.engine.alerts import notice
from tickwork.operations.finding import find_workflow


def an_alert(rig, name):
    path = a_workflow(rig, name)
    with rig.database.write() as tx:
        notice(tx, find_workflow(tx, rig.caller, path["workflow_id"]).id, "key", "look here")


ROWS = [
    Row("GET /api/v1/alerts", "viewer", an_alert),
    Row("POST /api/v1/alerts/test", "editor", send=lambda name: {"json": {"address": "ana@example.com"}}),
]
