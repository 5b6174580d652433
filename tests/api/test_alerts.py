import pytest

from tests.support.api import ok, refused

pytestmark = pytest.mark.one_database


def test_alerts_are_paged_filtered_and_worded_in_the_language_asked_for(api, rig):
    rig.apply("---\n".join(f"id: {name}\nsteps: [{{text: '{{{{ word }}}}'}}]\n" for name in "ab"))
    node = rig.node()
    for name in "ab":
        rig.start(name)
        node.settle()
    first = ok(api.viewer.get("/api/v1/alerts?limit=1"))
    second = ok(api.viewer.get(f"/api/v1/alerts?cursor={first['next']}"))
    assert [each["subject"] for each in first["items"] + second["items"]] == ["b failed", "a failed"]
    (alert,) = ok(api.viewer.get("/api/v1/alerts?workflow=a&language=zh"))["items"]
    assert alert["subject"] == "a 运行失败"
    refused(api.viewer.get("/api/v1/alerts?workflow=c"), 404)


def test_a_test_message_says_why_it_did_not_go(api):
    (result,) = ok(api.editor.post("/api/v1/alerts/test"))["items"]
    assert result["state"] == "failed" and "mail is off" in result["error"]
    refused(api.editor.post("/api/v1/alerts/test", json={"address": "a\r\nb"}), 422, "address")
    refused(api.editor.post("/api/v1/alerts/test", json={"connection": "no\0ne"}), 404)
