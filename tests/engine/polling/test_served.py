"""Every polled source under one real `serve`, with its alerts going out as mail."""

import json
import time

import pytest

from tests.support.dovecot import make_mail
from tests.support.google_server import SPREADSHEET_ID, GoogleServer
from tests.support.slack_server import SlackServer
from tests.support.smtp import SmtpServer
from tests.support.waiting import wait_until
from tests.support.web_server import Answer, WebServer
from tickwork.operations.connections import save_connection

TEXT = {"json": "name", "feed": "title", "files": "name", "gmail": "subject", "sheets": "name", "slack": "text"}


@pytest.mark.one_database
def test_each_source_runs_its_new_item_and_an_outage_is_mailed_with_its_end(rig, tickwork, tmp_path):
    with WebServer() as web, GoogleServer() as google, SlackServer() as slack, SmtpServer() as smtp:
        save_connection(rig.caller, "office", url=google.url(), extra=google.connection().extra)
        save_connection(rig.caller, "team", url=slack.url(), secret=slack.connection().secret)
        names, rows = [], google.tabs["Orders"][1]
        rows.append(["name"])
        (tmp_path / "in").mkdir()

        def feed(request):
            entries = "".join(f"<item><title>{name}</title></item>" for name in names)
            return Answer(body=f'<rss version="2.0"><channel>{entries}</channel></rss>')

        def orders(request):
            return Answer(json=[{"name": name} for name in names])

        def publish(name, at):
            names.append(name)
            rows.append([name])
            (tmp_path / "in" / name).write_text(name)
            google.deliver(make_mail(name), at)
            slack.post(name, at)

        sources = {
            "json": {"url": web.route("/orders", orders)},
            "feed": {"url": web.route("/feed", feed)},
            "files": {"path": "in", "settle": 0.1},
            "gmail": {"connection": "office"},
            "sheets": {"connection": "office", "spreadsheet": SPREADSHEET_ID},
            "slack": {"connection": "team", "channel": "#orders"},
        }
        workflows = [
            {
                "id": kind,
                "collaborators": ["ops@example.com"],
                "triggers": [{"id": "new", kind: source, "poll": 0.3}],
                "steps": [{"text": f"{{{{ {TEXT[kind]} }}}}"}],
            }
            for kind, source in sources.items()
        ]
        (path := tmp_path / "all.yaml").write_text("\n---\n".join(map(json.dumps, workflows)))
        publish("old", int(time.time() - 60) * 1000)
        tickwork.up("serve", path, env={"TICKWORK_SMTP_URL": smtp.url})
        wait_until(lambda: {each["state"] for each in tickwork.json("trigger", "list")} == {"active"})

        web.route("/orders", Answer(502))
        publish("new", int(time.time() * 1000))
        wait_until(lambda: smtp.mails)
        web.route("/orders", orders)
        wait_until(lambda: len(smtp.mails) == 2 and len(tickwork.json("runs", "--state", "succeeded")) >= len(sources))

    results = [(run["workflow"], run["result"]) for run in tickwork.json("runs", "--state", "succeeded")]
    assert sorted(results) == [(kind, "new") for kind in sorted(sources)]
    trouble, recovery = smtp.to("ops@example.com")
    assert "502" in trouble.body
    assert recovery.subject == "[Tickwork] The triggers of json have recovered"
