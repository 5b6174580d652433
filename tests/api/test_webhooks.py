import hmac
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tests.support.api import ok, refused
from tickwork.engine.polling.poller import Poller
from tickwork.operations import webhooks
from tickwork.operations.app_triggers import get_trigger_health
from tickwork.operations.connections import save_connection
from tickwork.operations.samples import fetch_sample
from tickwork.operations.workflows import export_workflows, pause_workflow, resume_workflow
from tickwork.sources.webhook import MAX_BODY_BYTES

URL = "/api/v1/workflows/deploy/triggers/push/url"


def save(rig, trigger="{id: push, webhook: {}}", more=""):
    rig.apply(f"{{id: deploy, triggers: [{trigger}], steps: [{{text: hi}}], {more}}}")


@pytest.fixture
def hook(api, rig):
    save(rig)
    return urlsplit(ok(api.editor.get(URL))["url"]).path


def deliver(api, hook, number):
    return ok(api.anonymous.post(hook, json={"n": number}, headers={"Idempotency-Key": str(number)}), 202)


def history(rig):
    return [(run.state, run.variables["n"]) for run in rig.runs("deploy")]


def test_a_delivery_runs_once_however_often_it_comes_at_once(api, rig, hook):
    secret = hook.rpartition("/")[2]
    with ThreadPoolExecutor(6) as pool:
        delivery = (rig.installation, secret, {"Idempotency-Key": "1"}, {}, b'{"n": 1}')
        statuses = pool.map(lambda _: webhooks.receive_delivery(*delivery).status, range(6))
    assert sorted(statuses) == ["duplicate"] * 5 + ["queued"]
    assert rig.run(deliver(api, hook, 2)["run"]).trigger == "push"
    assert history(rig) == [("waiting", 1), ("waiting", 2)]
    assert fetch_sample(rig.caller, "deploy", "push").fields["n"] == 2


@pytest.mark.one_database
def test_the_address_survives_edits_is_not_exported_and_can_be_rotated(api, rig, hook):
    save(rig, "{id: push, webhook: {}, filter: n > 1}")
    assert [deliver(api, hook, n)["status"] for n in (1, 2)] == ["skipped", "queued"]
    assert hook.rpartition("/")[2] not in str(export_workflows(rig.caller))
    new = urlsplit(ok(api.editor.post(f"{URL}/rotate"))["url"]).path
    refused(api.anonymous.post(hook), 404)
    assert deliver(api, new, 2)["status"] == "duplicate"
    save(rig, more="enabled: false")
    assert "disabled" in refused(api.anonymous.post(new), 409)
    save(rig, "")
    refused(api.anonymous.post(new), 404)


def test_deliveries_are_held_through_a_pause_and_keep_their_order(api, rig, hook, monkeypatch):
    poller = rig.service(rig.node(slots=0), Poller)
    pause_workflow(rig.caller, "deploy")
    assert [deliver(api, hook, n)["status"] for n in (1, 2, 1)] == ["held", "held", "duplicate"]
    poller.settle()
    assert (history(rig), get_trigger_health(rig.caller, "deploy", "push").backlog) == ([], 2)
    with monkeypatch.context() as patch:
        patch.setattr(webhooks, "MAX_HELD", 2)
        refused(api.anonymous.post(hook, headers={"Idempotency-Key": "3"}), 503)
    resume_workflow(rig.caller, "deploy")
    deliver(api, hook, 3)
    poller.settle()
    assert history(rig) == [("waiting", 1), ("waiting", 2), ("waiting", 3)]

    pause_workflow(rig.caller, "deploy")
    deliver(api, hook, 4)
    save(rig, "")
    poller.settle()
    assert history(rig)[3:] == [("skipped", 4)]


@pytest.mark.one_database
def test_bad_deliveries_start_nothing_and_show_on_the_trigger(api, rig, hook):
    assert (
        "JSON"
        in refused(api.anonymous.post(hook, content="{", headers={"Content-Type": "application/json"}), 422).upper()
    )
    refused(api.anonymous.post(hook, content=b"x" * (MAX_BODY_BYTES + 1)), 413)
    save(rig, "{id: push, webhook: {signature: github, connection: signing}}")
    assert "signing" not in refused(api.anonymous.post(hook), 503)
    save_connection(rig.caller, "signing", secret="shared")
    rig.clock.advance(10)
    refused(api.anonymous.post(hook, content="{}", headers={"X-Hub-Signature-256": "sha256=00"}), 403)
    assert "signature does not match" in get_trigger_health(rig.caller, "deploy", "push").last_error
    assert rig.runs() == []
    signature = "sha256=" + hmac.digest(b"shared", b"{}", "sha256").hex()
    assert ok(api.anonymous.post(hook, content="{}", headers={"X-Hub-Signature-256": signature}), 202)["run"]
