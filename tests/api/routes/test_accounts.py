import pytest

from tests.support.accounts import PASSWORD, a_member, a_session, cheap_hashes, token_of  # noqa: F401
from tests.support.api import ok, refused
from tickwork.operations.accounts import setup_link

pytestmark = pytest.mark.one_database

ANA = {"email": "ana@example.com", "password": PASSWORD}


def test_the_first_administrator_sets_up_signs_in_and_out(api):
    link = {"token": token_of(setup_link(api.rig.installation))}
    assert ok(api.anonymous.post("/api/v1/links/look-up", json=link))["purpose"] == "setup"
    assert ok(api.anonymous.post("/api/v1/links/redeem", json=link | ANA), 201)["user"]["is_administrator"]
    ana = api.client(ok(api.anonymous.post("/api/v1/session", json=ANA), 201)["token"])
    assert ok(ana.get("/api/v1/me"))["who"] == ANA["email"]
    assert ok(ana.patch("/api/v1/me/settings", json={"language": "ja"}))["language"] == "ja"
    ok(ana.put("/api/v1/me/password", json={"current_password": PASSWORD, "new_password": PASSWORD * 2}), 204)
    ok(ana.delete("/api/v1/session"), 204)
    refused(ana.get("/api/v1/me"), 401)


def test_guessing_is_told_when_to_come_back(api):
    for _ in range(5):
        refused(api.anonymous.post("/api/v1/session", json=ANA), 401)
    reply = api.anonymous.post("/api/v1/session", json=ANA)
    refused(reply, 429)
    assert reply.headers["retry-after"] == "900"


def test_a_session_makes_tokens_only_in_its_own_workspaces(api):
    ana = api.client(a_session(api.rig.caller, ANA["email"]))
    other, path = api.other_caller, "/api/v1/workspaces/other/tokens"
    refused(ana.post(path, json={"name": "ci"}), 404)
    a_member(other, ANA["email"])
    refused(ana.post(path, json={"name": "ci", "role": "editor"}), 403)
    token = ok(ana.post(path, json={"name": "ci", "expires_in": "1d"}), 201)["token"]
    assert ok(api.client(token).get("/api/v1/me"))["workspace"] == "other"


def test_the_host_access_switch_decides_whether_an_editor_may_write_code(api):
    code = {"id": "code", "steps": [{"shell": "true"}]}
    refused(api.editor.post("/api/v1/workflows", json=code), 403)
    ok(api.administrator.patch("/api/v1/workspaces/default", json={"host_access": True}))
    ok(api.editor.post("/api/v1/workflows", json=code), 201)
    refused(api.stranger.post("/api/v1/workflows", json=code), 403)
    ok(api.administrator.patch("/api/v1/workspaces/default", json={"host_access": False}))
    refused(api.editor.post("/api/v1/workflows", json=code | {"id": "more"}), 403)
