import pytest

from tests.support.api import ok, refused
from tests.support.web_server import Answer, WebServer

pytestmark = pytest.mark.one_database

SHOP = "/api/v1/workflows/shop"
TEST = "/api/v1/app-triggers/test"


@pytest.fixture
def server(api):
    ok(api.editor.post("/api/v1/workflows", json={"id": "shop", "steps": [{"text": "order {{ event.id }}"}]}), 201)
    with WebServer() as server:
        server.route("/orders", Answer(json=[{"id": 1}, {"id": 2}]))
        yield server


def test_an_unsaved_trigger_is_tested_then_registered_with_the_sample_that_was_shown(api, rig, server):
    trigger = {
        "json": {"url": server.url("/orders"), "key": "id"},
        "description": "New/changed 注文",
        "filter": "id < 2",
    }
    sample = ok(api.administrator.post(TEST, json={"trigger": trigger}))
    assert (sample["fields"], sample["passes_filter"]) == ({"id": 2}, False)
    body = {"trigger": {"id": "orders", **trigger}, "fields": sample["fields"]}
    name = ok(api.administrator.post(f"{SHOP}/app-triggers", json=body), 201)["sample"]["variable_set"]
    # The test fetch and the first poll: the sample is not fetched again.
    assert (name, len(server.requests)) == ("New/changed 注文", 2)
    assert ok(api.viewer.get(f"{SHOP}/variable-sets/{name}"))["event"] == {"id": 2}
    run = ok(api.operator.post(f"{SHOP}/runs", json={"variable_set": name}), 201)
    rig.node().settle()
    assert rig.run(run["id"]).result == "order 2"
    refused(api.administrator.post(f"{SHOP}/app-triggers", json=body), 409)


def test_a_registration_is_whole_or_nothing(api, server, monkeypatch):
    def register(path):
        return api.administrator.post(
            f"{SHOP}/app-triggers", json={"trigger": {"id": "o", "json": {"url": server.url(path)}}}
        )

    assert "404" in refused(register("/missing"), 422)
    with monkeypatch.context() as patch:
        patch.setattr("tickwork.operations.variable_sets.MAX_SETS", 0)
        refused(register("/orders"), 422)
    assert ok(api.viewer.get(SHOP))["triggers"] == []
    assert ok(register("/orders"), 201)["sample"]["variable_set"] == "o"


def test_a_test_fetch_by_an_editor_does_not_reach_the_host(api, server, tmp_path):
    for source in ({"json": {"url": server.url("/orders")}}, {"files": {"path": str(tmp_path)}}):
        refused(api.editor.post(TEST, json={"trigger": source}), 403)
        refused(api.editor.post(f"{SHOP}/app-triggers", json={"trigger": {"id": "t", **source}}), 403)
    assert server.requests == []
    assert "schedule" in refused(api.editor.post(TEST, json={"trigger": {"cron": "@daily"}}), 422)


def test_a_file_is_downloaded_as_an_attachment(api, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.html").write_text("<script>")
    value = ok(api.administrator.post(TEST, json={"trigger": {"files": {"path": str(folder)}}}))["fields"]["file"]
    reply = api.viewer.get(f"/api/v1/files/{value['file']}", params={"name": 'あ"\r\n.html'})
    assert (reply.content, reply.headers["content-type"]) == (b"<script>", "application/octet-stream")
    assert reply.headers["content-disposition"] == "attachment; filename*=UTF-8''%E3%81%82%22%0D%0A.html"
