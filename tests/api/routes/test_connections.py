import logging

import pytest

from tests.support.api import ok, refused

pytestmark = pytest.mark.one_database

ONE = "/api/v1/connections/api"


def test_no_reply_or_log_line_holds_a_value(api, caplog):
    caplog.set_level(logging.DEBUG)
    body = {"url": "https://api.example", "username": "hush", "secret": "hush", "extra": {"token": "hush"}}
    replies = [api.editor.put(ONE, json=body), api.editor.patch(ONE, json={"secret": "hush-2"})]
    replies += [api.admin.get(path) for path in (ONE, "/api/v1/connections", "/api/v1/audit")]
    assert ok(replies[2])["fields"] == ["username", "secret", "token"]
    assert "hush" not in str([ok(reply) for reply in replies]) + caplog.text
    refused(api.editor.patch(ONE, json={"url": "https://mine.example"}), 422, "secret")


def test_a_refusal_does_not_echo_what_was_sent(api):
    for body in (
        {"secret": ["hush"]},
        {"secret": 987654321},
        {"secret": {"value": "hush"}},
        {"secrett": "hush"},
        {"extra": "hush"},
        {"extra": {"token": ["hush"]}},
        "hush",
        ["hush"],
    ):
        detail = refused(api.editor.put(ONE, json=body), 422)
        assert "hush" not in detail and "987654321" not in detail
    assert "secret" in refused(api.editor.put(ONE, json={"secrett": "hush"}), 422, "secrett")
    sign_in = api.anonymous.post("/api/v1/session", json={"email": "ana@example.com", "password": 987654321})
    assert "987654321" not in refused(sign_in, 422, "password")
    broken = api.editor.put(ONE, content='{"secret": "hush"', headers={"Content-Type": "application/json"})
    assert "hush" not in refused(broken, 400)


def test_workspaces_keep_connections_of_one_name_apart(api):
    ok(api.editor.put(ONE, json={"secret": "ours"}))
    ok(api.stranger.put(ONE, json={"secret": "theirs"}))
    ok(api.stranger.delete(ONE), 204)
    assert api.rig.installation.vault.connections_of(api.rig.caller.workspace.id).get("api").secret == "ours"
