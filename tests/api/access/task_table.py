from tests.support.access import Row, a_workflow
from tickwork.operations.task_table import create_row
from tickwork.operations.task_table_rows import NewRow


def a_row(rig, name):
    create_row(rig.caller, NewRow(uniqueId=name))


ROWS = [
    Row("POST /crontab", "editor", send=lambda name: {"json": {"uniqueId": name}}),
    Row("POST /crontab/list", "viewer", a_row),
    Row("GET /crontab/{unique_id}", "viewer", a_row),
    Row("PUT /crontab/{unique_id}", "operator", a_row, lambda name: {"json": {"interval": 5}}),
    Row("PUT /crontab", "operator", a_row, lambda name: {"json": [{"uniqueId": name, "status": 0}]}, stranger=404),
    Row("POST /crontab/{unique_id}/reset", "operator", a_row),
    Row("DELETE /crontab/{unique_id}", "editor", a_row),
    Row("DELETE /crontab", "editor", a_row, lambda name: {"json": {"uniqueIds": [name]}}, stranger=404),
    Row("PATCH /api/v1/workflows/{workflow_id}/overrides", "operator", a_workflow, lambda _: {"json": {"timeout": 5}}),
    Row("DELETE /api/v1/workflows/{workflow_id}/overrides", "operator", a_workflow),
]
