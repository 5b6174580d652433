import pytest

from tests.support.api import ok, refused


def create(api, name, **fields):
    return ok(api.editor.post("/crontab", json={"uniqueId": name, **fields}), 201)


def listed(api, **query):
    answer = ok(api.viewer.post("/crontab/list", json=query))
    assert answer.keys() == {"list", "count"}
    return [row["uniqueId"] for row in answer["list"]], answer["count"]


@pytest.mark.one_database
def test_a_row_has_exactly_its_fields_and_their_defaults(api):
    now = api.rig.clock.now()
    expected = {"uniqueId": "sync", "title": "同期", "interval": 1, "status": 1, "readonly": 0, "timeout": 10}
    expected |= {"counter": 1, "blockStatus": 1, "logs": [], "createdAt": now, "updatedAt": now}
    assert create(api, "sync", title="同期") == ok(api.viewer.get("/crontab/sync")) == expected
    refused(api.editor.post("/crontab", json={"uniqueId": "sync"}), 409)
    assert ok(api.operator.put("/crontab/sync", json={})) == expected | {"updatedAt": now + 1}


@pytest.mark.one_database
def test_video_project_is_there_before_any_node_and_can_only_be_tuned(api):
    refused(api.editor.post("/crontab", json={"uniqueId": "video-project"}), 409)
    row = ok(api.stranger.get("/crontab/video-project"))
    assert [row[key] for key in ("interval", "counter", "timeout", "blockStatus", "readonly")] == [1, 40, 10, 1, 1]
    refused(api.admin.delete("/crontab/video-project"), 409)
    for renaming in ({"title": "Mine"}, {"uniqueId": "mine"}):
        refused(api.admin.put("/crontab/video-project", json=renaming), 409)
    tuning = {"interval": 2.5, "counter": 5, "timeout": 3, "blockStatus": 0, "status": 0, "title": row["title"]}
    assert ok(api.operator.put("/crontab/video-project", json=tuning)).items() >= tuning.items()
    again = ok(api.operator.post("/crontab/video-project/reset"))
    assert {key: again[key] for key in tuning} == {key: row[key] for key in tuning}


@pytest.mark.one_database
def test_wrong_types_ranges_and_fields_get_422(api):
    create(api, "sync")
    wrong = {
        "uniqueId": ["x" * 41, "", "a b", 7, None],
        "title": ["x" * 101, 7],
        "interval": [0, -1, "5", True, 1e300, None],
        "status": [2, -1, True, "1", 0.5],
        "timeout": [0, "10s", None],
        "counter": [0, 1.5, 10**30],
        "blockStatus": [2, False],
        "logs": ["line", [1]],
    } | {key: [1] for key in ("readonly", "id", "createdAt", "updatedAt", "block_status")}
    for key, values in wrong.items():
        for value in values:
            assert key in refused(api.editor.post("/crontab", json={"uniqueId": "new", key: value}), 422)
            assert key in refused(api.editor.put("/crontab/sync", json={key: value}), 422)
    for body in ([{"interval": 1}], [{"uniqueId": "sync", "nope": 1}], {"uniqueId": "sync"}):
        refused(api.editor.put("/crontab", json=body), 422)
    for query in ({"page": 0}, {"limit": 1001}, {"all": "yes"}, {"size": 1}):
        refused(api.editor.post("/crontab/list", json=query), 422)
    refused(api.editor.delete("/crontab"), 422)


def test_the_list_pages_and_filters_interval_workflows(api):
    api.rig.apply("{id: nightly, triggers: [{cron: '@daily'}], steps: [{text: hi}]}")
    api.rig.apply("{id: twice, triggers: [{every: 2}, {every: 3}], steps: [{text: hi}]}", "twice.yaml")
    for name, title in (("a", "100% Sync"), ("b", "sync"), ("c", "")):
        create(api, name, title=title)
    assert listed(api) == listed(api, all=True, limit=1) == (["a", "b", "c", "video-project"], 4)
    assert listed(api, page=2, limit=3) == (["video-project"], 4)
    assert listed(api, keyword="SYNC", limit=1) == (["a"], 2)
    assert listed(api, keyword="%") == (["a"], 1)
    assert listed(api, uniqueIds=["c", "nightly", "\0"]) == (["c"], 1)


def test_bulk_changes_are_all_or_nothing(api):
    before = [create(api, "a"), create(api, "b")]
    changes = [{"uniqueId": "a", "interval": 5, "logs": ["x"]}, {"uniqueId": "b", "status": 0}]
    refused(api.editor.put("/crontab", json=[*changes, {"uniqueId": "nobody"}]), 404)
    refused(api.editor.request("DELETE", "/crontab", json={"uniqueIds": ["a", "video-project"]}), 409)
    assert [ok(api.viewer.get(f"/crontab/{name}")) for name in "ab"] == before
    rows = ok(api.operator.put("/crontab", json=changes))["list"]
    assert [(row["interval"], row["status"], row["logs"]) for row in rows] == [(5, 1, ["x"]), (1, 0, [])]
    ok(api.editor.delete("/crontab", params={"uniqueIds": "a,b"}))
    assert listed(api) == (["video-project"], 1)
    api.rig.clock.advance(1)
    times = dict.fromkeys(("createdAt", "updatedAt"), api.rig.clock.now())
    assert [create(api, "a"), create(api, "b")] == [row | times for row in before]


@pytest.mark.one_database
def test_an_editor_renames_a_row_with_all_that_it_holds(api):
    row = create(api, "old", title="Old", counter=3, status=0, logs=["kept"])
    create(api, "taken")
    refused(api.operator.put("/crontab/old", json={"title": "New"}), 403)
    refused(api.editor.put("/crontab/old", json={"uniqueId": "taken"}), 409)
    renamed = ok(api.editor.put("/crontab/old", json={"uniqueId": "new", "title": "New"}))
    assert renamed == row | {"uniqueId": "new", "title": "New", "updatedAt": row["updatedAt"] + 1}
    refused(api.viewer.get("/crontab/old"), 404)
