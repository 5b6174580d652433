import json

import pytest

from tests.support.api import ok, refused
from tickwork.api.routes import output
from tickwork.operations.accounts import list_tokens, revoke_token

START = "/api/v1/workflows/greet/runs"

one_database = pytest.mark.one_database


@pytest.fixture(autouse=True)
def _workflows(rig):
    rig.apply("""
        {id: greet, steps: [{text: "Hello {{ name }}"}]}
        ---
        {id: talk, steps: [{shell: "echo one; echo 二"}]}
    """)


def events(response):
    blocks = [dict(line.split(": ", 1) for line in block.split("\n")) for block in response.text.split("\n\n")[:-1]]
    return [(block["event"], block["id"], json.loads(block["data"])["text"]) for block in blocks if "event" in block]


@one_database
def test_a_run_waits_in_the_queue_until_a_worker_takes_it(api, rig):
    started = api.operator.post(START, json={"variables": {"name": "山田", "order": 2**70}})
    assert ok(api.viewer.get("/api/v1/queue"))["items"][0]["id"] == ok(started, 201)["id"]
    rig.node(slots=3).settle()
    run = ok(api.viewer.get(started.headers["location"]))
    assert (run["state"], run["result"], run["variables"]["order"]) == ("succeeded", "Hello 山田", 2**70)
    assert [each["slots"] for each in ok(api.viewer.get("/api/v1/workers"))["items"]] == [3]
    assert ok(api.viewer.get(START, params={"state": "failed"}))["items"] == []


@one_database
def test_a_repeated_idempotency_key_gives_the_same_run(api):
    first = ok(api.operator.post(START, headers={"Idempotency-Key": "order-7"}), 201)
    assert ok(api.operator.post(START, headers={"Idempotency-Key": "order-7"}), 200)["id"] == first["id"]
    assert len(ok(api.viewer.get("/api/v1/runs"))["items"]) == 1
    refused(api.operator.post(START, headers={"Idempotency-Key": "k" * 256}), 422, "Idempotency-Key")


@one_database
def test_a_delayed_run_can_be_cancelled_and_retried(api, rig):
    run = ok(api.operator.post(START, json={"at": "2027-03-01T18:05:00+09:00"}), 201)
    path = f"/api/v1/runs/{run['id']}"
    rig.node().settle()
    refused(api.operator.post(f"{path}/retry"), 409)
    assert ok(api.operator.post(f"{path}/cancel"))["state"] == "cancelled"
    assert ok(api.operator.post(f"{path}/retry", json={"fresh": True}))["id"] != run["id"]


def test_a_start_that_cannot_be_shown_again_queues_nothing(api):
    for at in ("2027-03-01T09:00:00", "9999-12-31T23:59:59-12:00", "0001-01-01T00:00:00+12:00", 1800000000, "2027"):
        refused(api.operator.post(START, json={"at": at}), 422, "at")
    refused(api.operator.post(START, json={"variable_set": "none"}), 404)
    assert ok(api.viewer.get("/api/v1/runs"))["items"] == []


@one_database
def test_output_is_read_on_from_where_it_was_left(api, rig):
    path = f"/api/v1/runs/{rig.start('talk')}/output"
    assert ok(api.viewer.get(path))["finished"] is False
    rig.node().settle()
    whole = ok(api.viewer.get(path))
    assert (whole["text"], whole["position"], whole["finished"]) == ("one\n二\n", 6, True)
    assert ok(api.viewer.get(path, params={"position": 6}))["text"] == ""
    assert events(api.viewer.get(f"{path}/events")) == [("output", "1:6", "one\n二\n"), ("end", "1:6", "")]
    assert events(api.viewer.get(f"{path}/events", headers={"Last-Event-ID": "1:6"}))[0] == ("output", "1:6", "")
    refused(api.viewer.get(f"{path}/events", headers={"Last-Event-ID": "x"}), 422, "Last-Event-ID")


@one_database
def test_a_stream_ends_when_its_token_is_revoked(api, rig, monkeypatch):
    def revoke_then_identify(request, afresh):
        for token in list_tokens(rig.caller):
            revoke_token(rig.caller, token.id)
        return identify(request, afresh)

    identify = output.identify
    monkeypatch.setattr(output, "KEEP_ALIVE_SECONDS", 0)
    monkeypatch.setattr(output, "identify", revoke_then_identify)
    monkeypatch.setattr(output, "FIRST_PAUSE_SECONDS", 0)
    assert events(api.viewer.get(f"/api/v1/runs/{rig.start('talk')}/output/events")) == [("output", "1:0", "")]
