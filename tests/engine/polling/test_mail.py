"""Mail triggers through the real poller and store."""

import socket
import time
from datetime import datetime
from pathlib import Path

import pytest

from tests.support.dovecot import make_mail, running_dovecot
from tests.support.google_server import GoogleServer
from tests.support.waiting import wait_until
from tests.support.web_server import Answer
from tickwork.engine.polling.listener import Listener
from tickwork.operations.app_triggers import list_trigger_health
from tickwork.operations.connections import save_connection
from tickwork.sources.imap import ImapSource

EXAMPLE = Path(__file__).parents[3] / "examples" / "invoices"
GREETING = """
id: greeting
triggers:
  - id: hello-mail
    description: Greeting mails
    imap: {connection: office, query: "Subject: Hello"}
    poll: 1h
steps:
  - text: 件名は「{{ subject }}」です
"""
MAIL = {"id": "orders", "imap": {"connection": "office"}}


@pytest.fixture(scope="module")
def dovecot():
    with running_dovecot() as server:
        yield server


@pytest.fixture
def account(dovecot, rig):
    account = dovecot.new_account()
    save_connection(rig.caller, "office", url=account.url, username=account.username, secret=account.password)
    rig.clock.jump(time.time() - 5 - rig.clock.now() / 1000)
    return account


@pytest.mark.one_database
def test_a_tested_mail_becomes_a_variable_set_and_a_new_one_runs_by_itself(dovecot, tickwork, tmp_path, monkeypatch):
    account = dovecot.new_account()
    account.deliver(make_mail("Hello! Richard!"), make_mail("Other"))
    monkeypatch.setenv("MAIL_PASSWORD", account.password)
    login = ("--url", account.url, "--username", account.username, "--secret-env", "MAIL_PASSWORD")
    assert tickwork("connection", "add", "office", *login).code == 0
    (path := tmp_path / "greeting.yaml").write_text(GREETING)
    assert tickwork("apply", path).code == 0
    tested = tickwork("trigger", "test", "greeting", "hello-mail", "--save")
    assert "Hello! Richard!" in tested.out and "Greeting mails" in tested.err

    tickwork.up("serve", path)
    assert tickwork("run", "greeting", "--set", "Greeting mails", "--wait").out == "件名は「Hello! Richard!」です\n"
    wait_until(lambda: tickwork.json("trigger", "list")[0]["state"] == "active")
    # The next poll is an hour away, so it takes IDLE to find this.
    account.deliver(make_mail("Hello! Bob!"))
    wait_until(lambda: len(tickwork.json("runs", "--state", "succeeded")) == 2)
    assert {(run["trigger"], run["result"]) for run in tickwork.json("runs")} == {
        (None, "件名は「Hello! Richard!」です"),
        ("hello-mail", "件名は「Hello! Bob!」です"),
    }


@pytest.mark.one_database
def test_a_burst_a_deletion_and_a_recreated_mailbox_run_each_mail_once(shop, account):
    shop.apply({**MAIL, "max_per_poll": 5})
    shop.poll(after=0)
    subjects = [f"mail {n}" for n in range(14)]
    account.deliver(*map(make_mail, subjects))
    shop.poll()
    assert shop.started("subject") == subjects
    shop.poll()
    account.delete_newest()
    shop.poll()
    account.recreate()
    account.deliver(make_mail("new"))
    shop.poll()
    assert shop.started("subject") == [*subjects, "new"]


@pytest.mark.one_database
def test_a_garbled_address_is_recorded_and_legacy_encodings_are_read(shop, account):
    def mail(sender, subject):
        return b"From: %s\r\nSubject: %s\r\n\r\nHi\r\n" % (sender, subject)

    shop.apply(MAIL)
    shop.poll(after=0)
    account.deliver(
        mail(b"<<<@", b"garbled"),
        mail(b"a@example.com", b"=?ISO-2022-JP?B?GyRCLSF8YhsoQg==?="),
        mail(b"a@example.com", b"=?gb2312?B?6UY=?="),
    )
    shop.poll()
    assert (shop.started("subject"), shop.skipped()) == (["①髙", "镕"], [("unreadable", 1)])


@pytest.mark.one_database
def test_a_server_that_goes_quiet_times_out_and_raises_trouble(shop, account, rig, monkeypatch):
    shop.apply(MAIL)
    shop.poll(after=0)
    good_at = shop.health().last_good_at
    monkeypatch.setattr("tickwork.sources.mail.imap_session.QUIET_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as quiet:
        save_connection(rig.caller, "office", url=f"imap://127.0.0.1:{quiet.getsockname()[1]}", secret="secret")
        for _ in range(3):
            shop.poll(after=900)
    assert (shop.health().state, shop.health().last_good_at, len(shop.told.troubles)) == ("failing", good_at, 1)


@pytest.mark.one_database
def test_expired_gmail_history_loses_and_repeats_nothing(shop, rig):
    with GoogleServer() as google:
        login = google.connection()
        save_connection(rig.caller, "office", url=login.url, extra=login.extra)
        shop.apply({"id": "orders", "gmail": {"connection": "office"}})
        shop.poll(after=0)
        shop.poll(after=86_400)
        google.deliver(make_mail("ran"), rig.clock.now())
        shop.poll()
        google.deliver(make_mail("missed"), rig.clock.now() + 1000)
        google.expire_history()
        shop.poll(after=9 * 86_400)
        shop.poll()
    assert shop.started("subject") == ["ran", "missed"]


def test_many_triggers_of_one_mailbox_share_one_watch_on_one_node(shop, account, rig, monkeypatch):
    watches, watch = [], ImapSource.watch
    monkeypatch.setattr(ImapSource, "watch", lambda *arguments: (watches.append(1), watch(*arguments)))
    shop.apply(*({**MAIL, "id": f"mail-{n}"} for n in range(12)))
    shop.poll(after=0)
    first, second = rig.service(shop.node, Listener), rig.service(rig.node(slots=0), Listener)
    first.step()
    second.step()
    account.deliver(make_mail("news"))
    wait_until(lambda: shop.poller.settle() or len(shop.started()) == 12)
    assert len(watches) == 1
    first.close()
    rig.clock.advance(15)
    second.step()
    wait_until(lambda: len(watches) == 2)
    second.close()
    assert {each.last_error for each in list_trigger_health(rig.caller).items} == {None}


@pytest.mark.one_database
def test_the_example_saves_each_invoice_and_posts_it(shop, account, rig):
    shop.server.route("/invoices", Answer(201, json={}))
    save_connection(rig.caller, "billing", url=shop.server.url(), secret="billing-token")
    rig.apply((EXAMPLE / "invoices.yaml").read_text())
    shop.poll(after=0)
    files = {"請求書.pdf": b"%PDF-1", "B.Pdf": b"%PDF-2", "logo.png": b"PNG"}
    account.deliver(make_mail("Invoice 7", files=files), make_mail("Invoice 8", files={"notes.txt": b"-"}))
    shop.poll()
    rig.node().settle()
    states = [(run.state, run.cause) for run in rig.runs("invoices")]
    assert states == [("succeeded", None), ("skipped", "filter")]
    saved = {path.name: path.read_bytes() for path in rig.folder.glob("received/????-??/*")}
    assert saved == {"請求書.pdf": b"%PDF-1", "B.Pdf": b"%PDF-2"}
    first, second = shop.server.requests
    assert b"%PDF-1" in first.body and b"%PDF-2" in second.body
    assert first.headers["idempotency-key"] != second.headers["idempotency-key"]


@pytest.mark.one_database
def test_the_example_closes_on_the_last_working_day(shop, rig, tickwork):
    shop.server.route("/closings", Answer(201, json={}))
    save_connection(rig.caller, "billing", url=shop.server.url(), secret="billing-token")
    rig.clock.jump(datetime.fromisoformat("2027-12-28T16:59+09:00").timestamp() - rig.clock.now() / 1000)
    assert tickwork("calendar", "set", "office", "--base", "JP:bank", "--closed", "2027-12-29..2028-01-03").code == 0
    rig.apply((EXAMPLE / "closing.yaml").read_text())
    node = rig.node()
    rig.clock.advance(61)
    node.settle()
    assert [request.json for request in shop.server.requests] == [{"month": "2027-12"}]
