from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from tests.support.api import ok, refused
from tickwork.operations.editing import StaleVersionError, create_workflow, replace_workflow

ALL = "/api/v1/workflows"
ONE = f"{ALL}/report"
YAML = {"Content-Type": "application/yaml"}
REPORT = {"id": "report", "triggers": [{"id": "daily", "cron": "0 9 * * *"}], "steps": [{"text": "日報"}]}

one_database = pytest.mark.one_database


def seen(version):
    return {"If-Match": f'"{version}"'}


def test_a_workflow_is_created_replaced_deleted_and_restored(api):
    created = api.editor.post(ALL, json=REPORT)
    assert ok(created, 201)["definition"] == REPORT
    assert (created.headers["location"], created.headers["etag"]) == (ONE, '"1"')
    assert "already" in refused(api.editor.post(ALL, json=REPORT), 409)
    assert ok(api.editor.put(ONE, json={**REPORT, "title": "New"}, headers=seen(1)))["title"] == "New"
    run = ok(api.operator.post(f"{ONE}/runs"), 201)
    assert ok(api.operator.post(f"{ONE}/pause"))["state"] == "paused"

    ok(api.editor.delete(ONE), 204)
    refused(api.viewer.get(ONE), 404)
    assert ok(api.viewer.get(f"/api/v1/runs/{run['id']}"))["state"] == "cancelled"
    assert [each["version"] for each in ok(api.viewer.get(f"{ONE}/versions"))["items"]] == [2, 1]
    refused(api.viewer.get(f"{ONE}/versions/{2**70}"), 404)
    assert len(ok(api.viewer.get(f"{ONE}/versions", params={"cursor": 10**17}))["items"]) == 2

    restored = ok(api.editor.post(f"{ONE}/versions/1/restore"))
    assert (restored["version"], restored["definition"], restored["state"]) == (3, REPORT, "active")
    assert ok(api.editor.post(f"{ONE}/versions/2/restore", headers=seen(3)))["title"] == "New"


@one_database
def test_an_edit_must_name_the_version_that_it_saw(api):
    api.editor.post(ALL, json=REPORT)
    mine = {**REPORT, "title": "Mine"}
    refused(api.editor.put(ONE, json=mine), 428)
    refused(api.editor.put(ONE, json=mine, headers={"If-Match": "latest"}), 422, "If-Match")
    ok(api.admin.put(ONE, json={**REPORT, "title": "Theirs"}, headers={"If-Match": 'W/"1"'}))
    assert "saved by token admin-token" in refused(api.editor.put(ONE, json=mine, headers=seen(1)), 412)
    refused(api.editor.delete(ONE, headers=seen(1)), 412)
    assert ok(api.viewer.get(ONE))["title"] == "Theirs"
    refused(api.editor.put(ONE, json={**mine, "id": "other"}, headers=seen(2)), 422, "id")
    assert ok(api.editor.put(ONE, json=mine, headers={"If-Match": "*"}))["title"] == "Mine"


def test_of_edits_made_at_the_same_moment_only_one_is_saved(rig):
    create_workflow(rig.caller, REPORT)

    def edit(number):
        try:
            return replace_workflow(rig.caller, "report", {**REPORT, "title": f"By {number}"}, 1).version
        except StaleVersionError:
            return 0

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(edit, range(4))) == [0, 0, 0, 2]


@one_database
def test_an_export_can_be_sent_back_as_it_is_or_as_windows_saves_it(api):
    api.editor.post(ALL, json=REPORT)
    export = api.viewer.get(f"{ONE}/export")
    assert yaml.safe_load(export.text) == REPORT == yaml.safe_load(api.viewer.get("/api/v1/export").text)
    for content in (export.content, b"\xef\xbb\xbf" + export.content.replace(b"\n", b"\r\n")):
        headers = {**YAML, "If-Match": export.headers["etag"]}
        assert ok(api.editor.put(ONE, content=content, headers=headers))["version"] == 1


@one_database
@pytest.mark.parametrize(
    ("text", "status", "field", "line"),
    [
        ("id: a\ntriggers:\n  - cron: 0 25 * * *\nsteps: [{text: x}]", 422, "triggers[0].cron", 3),
        ("id: a\nsteps: [{text: x}]\ntriggers:\n- cron: '@daily'\n  calendar: nowhere", 422, "triggers[0].calendar", 5),
        ("id: a\nsteps:\n  - text: x\n  - shell: ls", 403, "steps[1].shell", 4),
        ("id: a\n\tsteps: [", 422, None, 2),
        ("{id: a, steps: [{text: x}]}\n---\n{id: b, steps: [{text: x}]}", 422, None, 3),
        ("", 422, None, None),
    ],
)
def test_a_fault_in_yaml_has_its_field_and_line(api, text, status, field, line):
    problem = ok(api.editor.post(ALL, content=text, headers=YAML), status)
    assert (problem.get("field"), problem.get("line")) == (field, line)
    assert ok(api.viewer.get(ALL))["items"] == []


@one_database
def test_a_workflow_from_a_file_can_be_paused_but_not_changed(api, rig):
    rig.apply(yaml.safe_dump(REPORT))
    for response in (
        api.administrator.put(ONE, json={**REPORT, "title": "New"}, headers=seen(1)),
        api.administrator.delete(ONE),
        api.administrator.post(ALL, json=REPORT),
        api.administrator.post(f"{ONE}/triggers", json={"every": 5}),
        api.administrator.post(f"{ONE}/versions/1/restore"),
    ):
        assert "workflows.yaml" in refused(response, 409)
    assert ok(api.operator.post(f"{ONE}/pause"))["next_due_at"] is None
    assert ok(api.operator.post(f"{ONE}/resume"))["state"] == "active"


@one_database
def test_an_operator_changes_schedules_and_nothing_else(api):
    api.editor.post(ALL, json=REPORT)
    for change in ({"title": "New"}, {"steps": [{"text": "x"}]}, {"triggers": [{"id": "in", "webhook": {}}]}):
        refused(api.operator.put(ONE, json={**REPORT, **change}, headers=seen(1)), 403)
    refused(api.operator.post(f"{ONE}/triggers", json={"id": "in", "webhook": {}}), 403)
    assert ok(api.operator.put(ONE, json=REPORT, headers=seen(1)))["version"] == 1

    ok(api.operator.put(f"{ONE}/triggers/daily", json={"cron": "0 7 * * *"}, headers=seen(1)))
    assert ok(api.viewer.get(f"{ONE}/triggers/daily"))["definition"] == {"id": "daily", "cron": "0 7 * * *"}
    refused(api.operator.post(f"{ONE}/triggers", json={"id": "daily", "every": 5}), 409)
    refused(api.operator.post(f"{ONE}/triggers", json={"every": "soon"}), 422, "triggers[1].every")
    ok(api.operator.post(f"{ONE}/triggers", json={"every": 5}), 201)
    ok(api.operator.delete(f"{ONE}/triggers/daily"))
    assert [each["id"] for each in ok(api.viewer.get(f"{ONE}/triggers"))["items"]] == ["every-5s"]


@one_database
def test_a_list_is_walked_by_its_cursor(api):
    for name in "cab":
        api.editor.post(ALL, json={**REPORT, "id": name})
    first = ok(api.viewer.get(ALL, params={"limit": 2}))
    second = ok(api.viewer.get(ALL, params={"limit": 2, "cursor": first["next"]}))
    assert ([each["id"] for each in first["items"] + second["items"]], second["next"]) == (["a", "b", "c"], None)
