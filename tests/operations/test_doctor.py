import time
import zoneinfo

import pytest

from tests.support.apps import app_on, echo, node_for
from tests.support.smtp import SmtpServer
from tests.support.triggers import Polled
from tests.support.web_server import Answer, WebServer
from tickwork.model.settings import Settings
from tickwork.operations.connections import save_connection
from tickwork.operations.doctor import examine
from tickwork.operations.installation import Installation

one_database = pytest.mark.one_database


def found(installation, check):
    return "; ".join(f"{each.status}: {each.text}" for each in examine(installation) if each.check == check)


def test_settings_that_lose_commits_fail(rig):
    # The tests' PostgreSQL runs without fsync.
    assert ("failed: a crash can lose" in found(rig.installation, "database")) == rig.url.startswith("postgresql")


@one_database
def test_an_empty_database_may_be_the_wrong_one(rig):
    assert "warning: it is empty" in found(rig.installation, "database")
    rig.apply("{id: job, steps: [{text: hi}]}")
    assert "empty" not in found(rig.installation, "database").partition(", SQLite")[2]


def test_what_no_node_can_do_is_named(rig):
    rig.apply("{id: job, labels: [tokyo], triggers: [{every: 1h}], steps: [{text: hi}]}")
    app = app_on(rig)
    app.task("sync", isolate=False)(echo)
    rig.stop(node_for(rig, app))
    assert found(rig.installation, "scheduler").startswith("failed: none is up")
    rig.node()
    assert found(rig.installation, "scheduler").startswith("ok")
    assert found(rig.installation, "workers") == (
        "failed: no worker has the label tokyo, for job; failed: no worker has loaded the task sync, for sync"
    )
    node_for(rig, app, labels=["tokyo"])
    assert found(rig.installation, "workers").startswith("ok: 2 up")


def test_a_failing_poll_is_named(rig):
    with WebServer() as server:
        shop = Polled(rig, server)
        shop.save()
        assert found(rig.installation, "triggers").startswith("ok")
        server.route("/orders", Answer(503))
        shop.poll()
    assert found(rig.installation, "triggers").startswith("failed: shop/orders:")


@one_database
def test_the_key_is_checked_and_never_made(rig):
    file = rig.installation.vault.keys.file
    assert found(rig.installation, "key").startswith("ok") and not file.exists()
    save_connection(rig.caller, "billing", secret="hush")
    file.chmod(0o644)
    assert found(rig.installation, "key").startswith("warning: other users")
    file.unlink()
    assert found(rig.installation, "key").startswith("failed") and not file.exists()


@one_database
def test_a_clock_that_differs_from_the_databases_is_a_warning(rig, monkeypatch):
    for ahead, words in ((0, "ok"), (90, "warning: this machine is 1m30s ahead")):
        monkeypatch.setattr(time, "time", lambda ahead=ahead: rig.clock.now() / 1000 + ahead)
        assert found(rig.installation, "clock").startswith(words)


@one_database
def test_old_zone_data_is_a_warning(rig, tmp_path, monkeypatch):
    (tmp_path / "UTC").touch()
    (tmp_path / "tzdata.zi").write_text("# version 2019c\n")
    monkeypatch.setattr(zoneinfo, "TZPATH", (str(tmp_path),), raising=False)
    assert found(rig.installation, "zones").startswith("warning: zone data 2019c")


@one_database
def test_the_mail_server_is_signed_in_to_and_sent_nothing(rig):
    assert found(rig.installation, "mail").startswith("warning: mail is off")
    with SmtpServer(password="right") as server:
        for password, status in (("right", "ok"), ("wrong", "failed")):
            rig.configure(smtp_url=server.url.replace("://", f"://ana:{password}@"))
            assert found(rig.installation, "mail").startswith(status)
    assert server.mails == []


def test_a_database_that_cannot_be_opened_is_a_finding(tmp_path):
    (tmp_path / "notes").write_text("not a database" * 100)
    findings = examine(Installation(Settings(db=f"sqlite:///{tmp_path}/notes")))
    assert findings[0].status == "failed" and {each.check for each in findings} == {"database", "zones", "mail"}
