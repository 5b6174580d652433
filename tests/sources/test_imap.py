import imaplib
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from imapclient import IMAPClient
from pydantic import ValidationError

from tests.support.dovecot import make_mail, running_dovecot
from tests.support.polling import Polling
from tests.support.web_server import Answer, WebServer
from tickwork.sources.base import SourceError
from tickwork.sources.imap import ImapSource
from tickwork.sources.mail import imap_reader, imap_session

HOUR = 3_600_000


@pytest.fixture(scope="module")
def dovecot():
    with running_dovecot(tls=True) as server:
        yield server


@pytest.fixture
def account(dovecot):
    return dovecot.new_account()


@pytest.fixture
def sent(monkeypatch):
    """The lines that the source sends to the server."""
    lines, send = [], imap_session._Wire.send
    monkeypatch.setattr(imap_session._Wire, "send", lambda wire, data: (lines.append(data), send(wire, data)))
    return lines


def now():
    return time.time_ns() // 1_000_000


def trigger(connection, since=None, trusted=True, **settings):
    polling = Polling(ImapSource(connection="office", **settings), connection, since=since, trusted=trusted)
    polling.now = now()
    return polling


def test_the_test_fetch_shows_the_old_mail_and_only_the_new_one_runs(account):
    account.deliver(make_mail("Hello! Richard!"), make_mail("Other"))
    polling = trigger(account.connection(), now() + 1, query="Subject: Hello")
    sample = polling.sample()
    assert sample.fields["subject"] == "Hello! Richard!"
    assert polling.items() == []
    account.deliver(make_mail("Hello! Bob!", files={"a.pdf": b"%PDF"}), make_mail("Other"))
    [item] = polling.items()
    assert (item.fields["subject"], list(item.files.values())) == ("Hello! Bob!", [b"%PDF"])
    assert item.fields.keys() == sample.fields.keys()
    assert polling.items() == []
    assert account.flags() == [set()] * 4


def test_the_first_poll_divides_mail_at_the_start_even_within_a_second(account):
    account.deliver(make_mail("last year"), at=now() - 9000 * HOUR)
    account.deliver(make_mail("just before"))
    since = now() + 1
    while now() < since + 10:  # file times come from a coarser clock
        time.sleep(0.002)
    account.deliver(make_mail("just after"))
    assert trigger(account.connection(), since).values("subject") == ["just after"]
    assert trigger(account.connection()).values("subject") == ["last year", "just before", "just after"]


def test_without_a_finer_time_mail_from_the_second_of_the_start_is_recorded(account, monkeypatch):
    monkeypatch.setattr(IMAPClient, "id_", lambda *_: ())
    second = now() // 1000 * 1000 - HOUR
    account.deliver(make_mail("same second"), at=second)
    account.deliver(make_mail("next second"), at=second + 1000)
    polling = trigger(account.connection(), second + 500)
    assert polling.values("subject") == ["next second"]
    [doubtful] = polling.doubtful
    assert doubtful.fields["subject"] == "same second" and "in the second in which" in doubtful.problem


def test_a_start_in_the_future_holds_after_the_first_poll(account):
    polling = trigger(account.connection(), now() + HOUR)
    polling.items()
    account.deliver(make_mail("early"))
    account.deliver(make_mail("due"), at=now() + 2 * HOUR)
    assert polling.values("subject") == ["due"]


def test_500_mails_between_polls_are_500_items_oldest_first(account):
    polling = trigger(account.connection(), now())
    polling.items()
    account.deliver(*(b"Subject: %d\r\n\r\nx" % number for number in range(500)))
    first = polling.page()
    assert (len(first.items), first.backlog) == (50, 450)
    assert [item.fields["subject"] for item in [*first.items, *polling.items()]] == [str(n) for n in range(500)]


def test_a_poll_that_was_not_committed_gives_the_same_keys_again(account):
    account.deliver(make_mail(), make_mail())
    polling = trigger(account.connection())
    assert polling.source.poll(None, polling.context).items == polling.items()


def test_a_poll_with_nothing_new_neither_searches_nor_fetches(account, sent):
    account.deliver(make_mail(), make_mail())
    polling = trigger(account.connection())
    polling.items()
    account.delete_newest()
    sent.clear()
    assert polling.items() == []
    commands = [line.split()[1] for line in sent if b"CAPABILITY" not in line]
    assert commands == [b"LOGIN", b"ID", b"EXAMINE", b"LOGOUT"]


def test_a_server_without_uidnext_does_not_repeat_its_last_mail(account, monkeypatch):
    select = IMAPClient.select_folder
    monkeypatch.setattr(IMAPClient, "select_folder", lambda *a, **k: {**select(*a, **k), b"UIDNEXT": None})
    account.deliver(make_mail("a"), make_mail("b"))
    polling = trigger(account.connection())
    assert polling.values("subject") == ["a", "b"]
    assert polling.items() == []
    account.delete_newest()
    assert polling.items() == []
    account.deliver(make_mail("c"))
    assert polling.values("subject") == ["c"]


@pytest.mark.parametrize("keep_dates", [True, False])
def test_a_recreated_mailbox_loses_nothing_and_repeats_nothing(account, keep_dates):
    account.deliver(make_mail("ancient"), at=now() - 900 * HOUR)
    account.deliver(make_mail("before"))
    polling = trigger(account.connection(), now() + 1)
    polling.limit = 1
    polling.items()
    twin = make_mail("twin")
    account.deliver(twin, twin)
    assert polling.values("subject") == ["twin", "twin"]
    account.deliver(make_mail("not yet polled"))
    account.recreate(keep_dates=keep_dates)
    account.deliver(twin, make_mail("after"))
    assert polling.values("subject") == ["not yet polled", "twin", "after"]
    account.recreate(keep_dates=keep_dates)
    assert polling.items() == []


def test_identical_copies_are_counted_across_a_recreation(account):
    copy = (make_mail("copy"), None)
    polling = trigger(account.connection())
    for _ in range(2):
        account.restore([copy])
        assert polling.values("subject") == ["copy"]
    account.restore([copy])
    account.recreate()
    assert polling.values("subject") == ["copy"]


def test_mail_restored_after_the_empty_mailbox_was_polled_does_not_run_again(account):
    account.deliver(make_mail("old"))
    polling = trigger(account.connection())
    polling.items()
    backup = account.recreate(restore=False)
    assert polling.items() == []
    account.deliver(make_mail("new"))
    account.restore(backup)
    assert polling.values("subject") == ["new"]


def test_unreadable_and_oversize_mail_is_recorded_and_the_rest_go_on(account, monkeypatch, sent):
    monkeypatch.setattr(imap_reader, "MAX_MAIL_BYTES", 5000)
    monkeypatch.setattr("tickwork.sources.mail.items.MAX_MAIL_BYTES", 5000)
    big = {"a.bin": bytes(9000)}
    account.deliver(b"From: <<<@\r\n\r\nx", make_mail("big", files=big), make_mail("skip", files=big), make_mail("ok"))
    garbled, oversize, good = trigger(account.connection(), query="-subject:skip").items()
    assert "address cannot be parsed" in garbled.problem and "size limit" in oversize.problem
    assert (good.problem, good.fields["subject"]) == (None, "ok")
    assert sum(b"BODY.PEEK[]" in line for line in sent) == 2


def test_a_mail_that_the_server_keeps_refusing_is_recorded_at_the_third_try(account, monkeypatch):
    fetch = IMAPClient.fetch

    def refuse_first(client, uids, parts):
        if uids == [1] and parts[0].startswith("BODY.PEEK[]"):
            raise imaplib.IMAP4.error("cannot convert")
        return fetch(client, uids, parts)

    monkeypatch.setattr(IMAPClient, "fetch", refuse_first)
    account.deliver(make_mail("a"), make_mail("b"))
    polling = trigger(account.connection())
    assert polling.items() == polling.items() == []
    refused, good = polling.items()
    assert "cannot convert" in refused.problem and good.fields["subject"] == "b"


def test_a_page_ends_at_its_size_limit(account, monkeypatch):
    monkeypatch.setattr(imap_reader, "MAX_PAGE_BYTES", 10_000)
    account.deliver(*[make_mail(files={"a.bin": bytes(5000)})] * 5)
    page = trigger(account.connection()).page()
    assert (len(page.items), page.backlog) == (2, 3)


@pytest.mark.parametrize("query", ["subject:請求書", "振込", "has:attachment"])
def test_a_sample_is_the_newest_match_and_most_mail_is_not_downloaded(account, sent, query):
    wanted = [make_mail(f"請求書 {number}", "振込", files={"a.pdf": b"x"}) for number in (1, 2)]
    account.deliver(*wanted, *[b"Subject: noise\r\n\r\nx"] * 60)
    assert trigger(account.connection(), query=query).sample().fields["subject"] == "請求書 2"
    assert sum(b"BODY.PEEK[]" in line for line in sent) <= 21


def test_folders_have_their_own_names(account):
    account.deliver(make_mail("filed"), folder="請求書")
    assert trigger(account.connection(), folder="請求書").values("subject") == ["filed"]
    assert trigger(account.connection()).sample() is None
    with pytest.raises(SourceError, match=r'cannot open the folder "Nope".*請求書'):
        trigger(account.connection(), folder="Nope").page()


def test_idle_announces_new_mail_until_stopped(account):
    polling, changes, stop = trigger(account.connection()), threading.Semaphore(0), threading.Event()
    with ThreadPoolExecutor() as pool:
        watching = pool.submit(polling.source.watch, polling.context, changes.release, stop.is_set)
        try:
            assert changes.acquire(timeout=30)
            account.deliver(make_mail())
            assert changes.acquire(timeout=30)
        finally:
            stop.set()
        watching.result(30)


def test_a_watch_notices_a_dropped_connection(account, monkeypatch):
    sockets, connect = [], imap_session.guard.connect
    monkeypatch.setattr(imap_session.guard, "connect", lambda *a, **k: sockets.append(connect(*a, **k)) or sockets[0])
    polling = trigger(account.connection())
    with pytest.raises(SourceError):
        polling.source.watch(polling.context, lambda: sockets[0].shutdown(socket.SHUT_RDWR), lambda: False)


def test_a_quiet_server_times_out(account, monkeypatch):
    monkeypatch.setattr(imap_session, "QUIET_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as quiet, pytest.raises(SourceError, match="timed out"):
        trigger(replace(account.connection(), url=f"imap://127.0.0.1:{quiet.getsockname()[1]}")).page()


@pytest.mark.parametrize("secret", ["wrong-one", "パスワード", "a\r\nb LOGOUT"])
def test_a_wrong_password_names_the_connection(account, secret):
    with pytest.raises(SourceError, match='sign-in of connection "office" was refused'):
        trigger(replace(account.connection(), secret=secret)).page()


def test_a_refused_sign_in_gives_the_servers_answer_as_text(account):
    with pytest.raises(SourceError, match=r"was refused: \[AUTHENTICATIONFAILED\] Authentication failed\.$"):
        trigger(replace(account.connection(), secret="wrong-one")).page()


@pytest.mark.parametrize("answer", ["No.", "can't", '"a" isn\'t C:\\b', "認証に失敗しました"])
def test_the_servers_words_lose_pythons_quoting(answer):
    assert imap_session.server_words(Exception(f"Bob's server: {answer.encode()}")) == f"Bob's server: {answer}"


def test_xoauth2_renews_a_token_that_the_server_rejects(account):
    account.deliver(make_mail("by token"))
    with WebServer() as issuer:
        url = issuer.route("/token", *(Answer(json={"access_token": each}) for each in ("stale", account.password)))
        connection = replace(
            account.connection(), secret="", extra={"token_url": url, "refresh_token": account.username}
        )
        assert trigger(connection).values("subject") == ["by token"]


@pytest.mark.parametrize("scheme", ["imaps", "imap"])
def test_certificates_are_verified(dovecot, account, monkeypatch, sent, scheme):
    monkeypatch.setattr(imap_session, "_is_loopback", lambda _: False)
    port = dovecot.tls_port if scheme == "imaps" else dovecot.port
    account.deliver(make_mail("private"))
    polling = trigger(replace(account.connection(), url=f"{scheme}://127.0.0.1:{port}"))
    with pytest.raises(SourceError, match="certificate verify failed"):
        polling.page()
    assert not any(b"LOGIN" in line for line in sent)
    monkeypatch.setenv("SSL_CERT_FILE", str(dovecot.ca_file))
    assert polling.values("subject") == ["private"]


def test_no_password_goes_to_a_remote_server_without_starttls(monkeypatch, sent):
    monkeypatch.setattr(imap_session, "_is_loopback", lambda _: False)
    with running_dovecot() as plain, pytest.raises(SourceError, match="does not offer STARTTLS"):
        trigger(plain.new_account().connection()).page()
    assert not any(b"LOGIN" in line for line in sent)


def test_an_untrusted_author_cannot_reach_loopback(account):
    with pytest.raises(SourceError, match="loopback"):
        trigger(account.connection(), trusted=False).page()


@pytest.mark.parametrize("url", [None, "https://127.0.0.1", "imaps://127.0.0.1:port"])
def test_the_server_comes_from_the_connection_alone(account, url):
    with pytest.raises(SourceError, match="needs a url such as imaps://"):
        trigger(replace(account.connection(), url=url)).page()


def test_a_query_is_checked_when_saved_and_editing_it_keeps_the_position():
    with pytest.raises(ValidationError, match="is not supported"):
        ImapSource(connection="office", query="is:unread")
    assert ImapSource(connection="office", query="a").origin == ImapSource(connection="office", query="b").origin
