import asyncio

import pytest

from tests.support.api import ok, refused
from tickwork.api.bodies import MAX_BODY_BYTES
from tickwork.model.settings import Settings
from tickwork.operations.installation import Installation

pytestmark = pytest.mark.one_database

START = "/api/v1/workflows/a/runs"
JSON = {"Content-Type": "application/json"}


@pytest.fixture(autouse=True)
def _workflow(rig):
    rig.apply("{id: a, steps: [{text: x}]}")


@pytest.mark.parametrize("path", [START, "/api/v1/workflows"])
def test_a_body_that_is_not_json_is_refused_with_the_cause(api, path):
    for content, cause in [
        (b'{"variables": ', "line 1"),
        ('{"variables": {"a": "日"}}'.encode("shift_jis"), "UTF-8"),
        (b'{"variables": {"a": NaN}}', "NaN is not"),
        (b'{"variables": {"a": 1e999}}', "1e999 is not"),
        (b'{"variables": {"a": ' + b"9" * 5000 + b"}}", "digits"),
        (b'{"variables": {"a": 1, "a": 2}}', "twice"),
        (b"[" * 200 + b"]" * 200, "nested"),
        (b"[" * 100_000, "nested"),
    ]:
        assert cause in refused(api.editor.post(path, content=content, headers=JSON), 400)
    assert "application/json" in refused(api.editor.post(path, data={"a": "b"}), 415)
    refused(api.editor.post(path, json=[]), 422, "body")


def test_a_wrong_value_names_its_field(api):
    assert 'mean "variables"' in refused(api.operator.post(START, json={"variabels": {}}), 422, "variabels")
    refused(api.operator.post(START, json={"variables": 3}), 422, "variables")
    refused(api.operator.post(START, json={"variables": {"run": 1}}), 422, "variables")
    refused(api.operator.post(START, content=b'{"\\ud800": 1}', headers=JSON), 422)
    refused(api.operator.post("/api/v1/runs/1/retry", json={"fresh": 1}), 422, "fresh")
    refused(api.viewer.post("/api/v1/schedules/preview"), 422, "body")
    refused(api.viewer.get("/api/v1/runs/first"), 422, "run_id")
    for name, value in (("limit", 0), ("limit", "many"), ("state", "odd"), ("cursor", "x")):
        refused(api.viewer.get("/api/v1/runs", params={name: value}), 422, name)


def test_a_byte_order_mark_and_odd_characters_do_no_harm(api):
    content = b'\xef\xbb\xbf{"variables": {"a": "\\u0000\\ud800"}}'
    assert ok(api.operator.post(START, content=content, headers=JSON), 201)["variables"] == {"a": "\0\ufffd"}


def test_an_unknown_address_or_method_is_a_problem_too(api):
    refused(api.viewer.get("/api/v1/nothing"), 404)
    refused(api.anonymous.get("/docs"), 404)
    response = api.viewer.patch("/api/v1/workflows/a")
    refused(response, 405)
    assert response.headers["allow"] == "GET, HEAD, PUT, DELETE"
    assert api.anonymous.get("/api/v1/runs").headers["www-authenticate"] == "Bearer"


def send_without_end(api, token, stated_length=None):
    """The status, and how many bytes were read by then."""
    headers = [(b"content-type", b"application/json"), (b"authorization", f"Bearer {token}".encode())]
    headers += [(b"content-length", b"%d" % stated_length)] if stated_length else []
    scope = {"type": "http", "method": "POST", "path": "/api/v1/workflows", "query_string": b"", "headers": headers}
    chunks, replies = [], []

    async def receive():
        chunks.append(b" " * 65536)
        return {"type": "http.request", "body": chunks[-1], "more_body": True}

    async def send(message):
        replies.append(message)

    asyncio.run(api.app(scope, receive, send))
    return replies[0]["status"], sum(map(len, chunks))


def test_a_large_body_is_refused_before_it_is_read_whole(api):
    token = api.token("editor")
    assert send_without_end(api, token, MAX_BODY_BYTES + 1) == (413, 0)
    assert send_without_end(api, token) == (413, MAX_BODY_BYTES + 65536)
    assert send_without_end(api, "unknown") == (401, 0)


def test_a_route_may_have_a_limit_of_its_own(api):
    ok(api.operator.post(START, json={"variables": {"a": "x" * 2 * MAX_BODY_BYTES}}), 201)
    assert "8,388,608" in refused(api.operator.post(START, json={"variables": {"a": "x" * 8 * MAX_BODY_BYTES}}), 413)


def test_an_unusable_database_is_503_and_is_not_described(api, tmp_path):
    client = api.viewer
    (tmp_path / "broken.db").write_text("not a database, whatever its name says" * 100)
    api.app.state.installation = Installation(Settings(db=f"sqlite:///{tmp_path}/broken.db"))
    for path in ("/api/v1/runs", "/healthz"):
        assert "broken.db" not in refused(client.get(path), 503)
