"""Each alert reaches each recipient once, whatever becomes of servers and nodes on the way."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.support.web_server import Answer, WebServer
from tickwork.engine.alerts.phrases import _PHRASES
from tickwork.engine.alerts.senders import LEASE_MS, ChatSender, MailSender
from tickwork.model.errors import SetupError
from tickwork.operations.accounts import invite
from tickwork.operations.connections import save_connection
from tickwork.operations.editing import create_workflow, replace_workflow
from tickwork.store.alert_deliveries import lease_deliveries
from tickwork.store.alert_records import Channel


def failing(name="job", to="ana@example.com"):
    return f"id: {name}\nnotify: {{to: [{to}]}}\nsteps: [{{text: '{{{{ word }}}}'}}]\n"


def states(desk):
    return [delivery.state for alert in desk.alerts() for delivery in alert.deliveries]


def test_a_server_that_is_down_for_days_loses_nothing_and_order_is_kept(desk, rig):
    rig.apply(failing())
    node = rig.node()
    desk.smtp.stop()
    desk.run(node)
    desk.run(node, word="fine")
    desk.send(node)
    desk.wait(40 * 86400, node)
    assert states(desk) == ["waiting", "waiting"]
    assert f"127.0.0.1:{desk.smtp.port}" in desk.alerts()[1].deliveries[0].error
    desk.smtp.start()
    desk.wait(60, node)
    assert desk.subjects() == ["job failed", "job has recovered"]


def test_nodes_that_send_at_once_send_each_mail_once(desk, rig):
    addresses = [f"p{n}@example.com" for n in range(8)]
    rig.apply(failing(to=", ".join(addresses)))
    nodes = [rig.node() for _ in range(3)]
    desk.run(nodes[0])
    with ThreadPoolExecutor() as threads:
        list(threads.map(desk.send, nodes))
    assert sorted(address for mail in desk.smtp.mails for address in mail.recipients) == addresses


@pytest.mark.one_database
def test_what_a_dead_sender_had_leased_is_sent_when_the_lease_ends(desk, rig):
    rig.apply(failing())
    desk.run(node := rig.node())
    rig.database.transact(lambda tx: lease_deliveries(tx, Channel.MAIL, tx.now + LEASE_MS))
    desk.wait(119, node)
    assert (states(desk), desk.subjects()) == (["waiting"], [])
    desk.wait(1, node)
    assert (states(desk), desk.subjects()) == (["sent"], ["job failed"])


def test_a_refused_recipient_blocks_nobody_and_a_deferred_one_is_tried_again(desk, rig):
    desk.smtp.refusals = {"gone@example.com": "550 no such user", "full@example.com": "451 try later"}
    rig.apply(failing(to="gone@example.com, full@example.com, ana@example.com, ANA@example.com"))
    desk.run(node := rig.node())
    desk.send(node)
    assert states(desk) == ["failed", "waiting", "sent"]
    assert "550 no such user" in desk.alerts()[0].deliveries[0].error
    desk.smtp.refusals = {}
    desk.wait(2, node)
    assert states(desk) == ["failed", "sent", "sent"]


def test_many_workflows_failing_together_make_one_mail(desk, rig):
    rig.apply("---\n".join(failing(f"job{n}") for n in range(25)))
    for n in range(25):
        rig.start(f"job{n}")
    (node := rig.node()).settle()
    desk.send(node)
    assert (states(desk), desk.subjects()) == (["sent"] * 25, ["25 alerts"])
    assert all(f"job{n} failed" in desk.smtp.mails[0].body for n in range(25))


@pytest.mark.one_database
def test_with_mail_off_alerts_are_recorded_and_do_not_flood_in_later(desk, rig, caplog):
    rig.configure()
    rig.apply(failing())
    desk.send(node := rig.node())
    assert "mail is off" not in caplog.text
    desk.run(node)
    desk.send(node)
    assert "mail is off" in caplog.text
    rig.stop(node)
    rig.configure(smtp_url=desk.smtp.url)
    desk.wait(60, rig.node())
    assert (states(desk), desk.smtp.mails) == (["unsent"], [])


@pytest.mark.one_database
def test_a_node_without_mail_leaves_it_to_one_that_has_it(desk, rig):
    with_mail = rig.node()
    rig.configure()
    rig.apply(failing())
    desk.run(without := rig.node())
    desk.send(without, with_mail)
    assert desk.subjects() == ["job failed"]


@pytest.mark.one_database
def test_a_malformed_mail_setting_stops_the_start(rig):
    rig.configure(smtp_url="mail.example.com:25")
    with pytest.raises(SetupError, match="TICKWORK_SMTP_URL"):
        rig.node()


@pytest.mark.one_database
def test_each_recipient_reads_their_own_language(desk, rig):
    rig.configure(smtp_url=desk.smtp.url, language="zh")
    invite(rig.caller, "yuki@example.com", language="ja")
    rig.apply(failing(to="Yuki@example.com, ana@example.com") + "title: 月次報告")
    desk.run(node := rig.node())
    desk.send(node)
    assert desk.subjects("Yuki@example.com") == ["月次報告（job）の実行に失敗しました"]
    assert desk.subjects() == ["月次報告（job）运行失败"]


def test_every_language_says_the_same_facts():
    for key, texts in _PHRASES.items():
        assert len({frozenset(n for n in "012" if "{" + n in text) for text in texts}) == 1, key
        assert len(texts) == 3


@pytest.mark.one_database
def test_a_quiet_mail_server_holds_up_neither_runs_nor_chat_which_is_retried(desk, rig):
    with socket.create_server(("127.0.0.1", 0)) as quiet, WebServer() as chat:
        chat.route("/hook", Answer(503), Answer())
        rig.configure(smtp_url=f"smtp://127.0.0.1:{quiet.getsockname()[1]}")
        save_connection(rig.caller, "ops", secret=chat.url("/hook").replace("http", "json"))
        rig.apply(failing(to="ana@example.com, {connection: ops}"))
        desk.run(node := rig.node())
        mailing = threading.Thread(target=rig.service(node, MailSender).step)
        mailing.start()
        with quiet.accept()[0]:
            rig.service(node, ChatSender).step()
            assert "answered 503" in desk.alerts()[0].deliveries[1].error
            rig.clock.advance(2)
            rig.service(node, ChatSender).step()
            assert rig.run(desk.run(node, word="fine")).state == "succeeded"
            assert states(desk)[:2] == ["waiting", "sent"]
        mailing.join()
    assert chat.requests[-1].json["title"] == "[Tickwork] job failed"
    assert states(desk)[0] == "waiting"


@pytest.mark.one_database
def test_a_waiting_chat_alert_loses_its_trust_with_its_workflow(desk, rig):
    editor = replace(rig.caller, is_administrator=False)
    work = {"id": "job", "notify": {"to": [{"connection": "ops"}]}, "steps": [{"text": "{{ word }}"}]}
    create_workflow(rig.caller, work)
    desk.run(node := rig.node())
    replace_workflow(editor, "job", {**work, "title": "Mine"}, None)
    with WebServer() as private:
        save_connection(editor, "ops", secret=private.url("/hook").replace("http", "json"))
        rig.service(node, ChatSender).step()
    assert (states(desk), private.requests) == (["failed"], [])
