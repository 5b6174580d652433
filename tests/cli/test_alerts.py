"""Alerts as their users meet them: a real `serve`, a real SMTP server, and the commands."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.smtp import SmtpServer
from tests.support.waiting import wait_until
from tests.support.web_server import Answer, WebServer
from tickwork.operations.connections import save_connection

STORY = """
id: first
priority: 1
collaborators: [ana@example.com]
triggers: [{{at: "{due}", notify_delay: [ana@example.com]}}]
steps: [{{shell: "until [ -e go ]; do sleep 0.1; done"}}]
---
id: second
collaborators: [ana@example.com, bo@example.com, cy@example.com]
triggers: [{{at: "{due}", notify_delay: [bo@example.com, cy@example.com]}}]
steps: [{{text: done}}]
"""


@pytest.fixture
def smtp():
    with SmtpServer() as server:
        yield server


def test_two_schedules_fall_due_for_one_slot_and_the_chosen_collaborators_get_one_mail(tickwork, smtp, tmp_path):
    due = datetime.now(UTC) + timedelta(seconds=3)
    (file := tmp_path / "story.yaml").write_text(STORY.format(due=due.isoformat(timespec="seconds")))
    assert tickwork("apply", file).code == 0
    with WebServer() as monitor:
        monitor.route("/ping", Answer())
        env = {"TICKWORK_SMTP_URL": smtp.url, "TICKWORK_HEARTBEAT_URL": monitor.url("/ping")}
        serve = tickwork.up("serve", "--slots", "1", env=env)
        wait_until(lambda: len(smtp.mails) >= 2 and monitor.requests)
    (waiting,) = tickwork.json("queue")
    (tmp_path / "go").touch()
    wait_until(lambda: [run["state"] for run in tickwork.json("runs")] == ["succeeded"] * 2)
    serve.terminate()
    assert serve.wait() == 0
    assert [mail.recipients for mail in smtp.mails] == [["bo@example.com"], ["cy@example.com"]]
    for part in ("second is delayed", "Due: ", "queue: 1\n", "held by first", f"/runs/{waiting['id']}\n"):
        assert all(part in mail.body for mail in smtp.mails)
    (alert,) = tickwork.json("alerts")
    assert (alert["kind"], [each["state"] for each in alert["deliveries"]]) == ("delay", ["sent", "sent"])
    assert "bo@example.com: sent" in tickwork("alerts", "second").out


@pytest.mark.one_database
def test_notify_test_says_whether_mail_goes_through(tickwork, smtp, monkeypatch):
    off = tickwork("notify", "test", "ana@example.com")
    assert off.code == 1 and "mail is off" in off.err
    monkeypatch.setenv("TICKWORK_SMTP_URL", smtp.url)
    monkeypatch.setenv("TICKWORK_MAIL_FROM", "運用 <ops@example.com>")
    assert tickwork("notify", "test", "ana@example.com")[:2] == (0, "Sent to ana@example.com.\n")
    assert tickwork("notify", "test").code == 0
    assert [mail.recipients for mail in smtp.mails] == [["ana@example.com"], ["ops@example.com"]]
    assert smtp.mails[0].message["From"] == "運用 <ops@example.com>"
    smtp.refusals["bo@example.com"] = "550 no such user"
    refused = tickwork("notify", "test", "bo@example.com")
    assert refused.code == 1 and "550 no such user" in refused.err
    assert tickwork("notify", "test", "nobody").code == 2


@pytest.mark.one_database
def test_notify_test_tries_a_chat_connection(tickwork, rig):
    assert tickwork("notify", "test", "--connection", "ops").code == 2
    with WebServer() as chat:
        chat.route("/hook", Answer())
        save_connection(rig.caller, "ops", secret=chat.url("/hook").replace("http", "json"))
        assert tickwork("notify", "test", "--connection", "ops")[:2] == (0, "Sent to ops.\n")
    assert chat.requests[0].json["title"] == "[Tickwork] Test message"
