from dataclasses import replace

import pytest

from tests.support.dovecot import make_mail
from tests.support.google_server import GoogleServer, google_error
from tests.support.polling import START, Polling
from tests.support.web_server import Answer
from tickwork.model.connection import Connection
from tickwork.sources.base import SourceError
from tickwork.sources.gmail import GmailSource
from tickwork.sources.google_api import GoogleApi
from tickwork.sources.google_consent import TOKEN_URL

ME = "/gmail/v1/users/me"
DAY = 86_400


@pytest.fixture
def google():
    with GoogleServer() as server:
        yield server


def trigger(google, since=START, **settings):
    return Polling(GmailSource(connection="office", **settings), google.connection(), since=since)


def settled(google, **settings):
    """A trigger that is past its first search, and follows history alone."""
    polling = trigger(google, **settings)
    assert polling.items() == polling.items(after=DAY) == []
    return polling


def test_the_test_fetch_shows_the_old_mail_and_only_newer_ones_run(google):
    google.deliver(make_mail("Hello! Richard!"), START - 1)
    polling = trigger(google, query="Subject: Hello")
    assert polling.sample().fields["subject"] == "Hello! Richard!"
    google.deliver(make_mail("Hello! Early!"), START)
    assert polling.values("subject") == ["Hello! Early!"]
    google.deliver(make_mail("Other"), polling.now)
    message_id = google.deliver(make_mail("Hello! Bob!", files={"a.pdf": b"%PDF\xff"}), polling.now)
    [item] = polling.items()
    assert (item.fields["id"], list(item.files.values())) == (message_id, [b"%PDF\xff"])
    assert polling.items() == []
    assert {request.method for request in google.requests if request.path != "/token"} == {"GET"}


@pytest.mark.parametrize("by_history", [True, False])
def test_a_burst_comes_whole_and_in_order_through_empty_pages(google, monkeypatch, by_history):
    monkeypatch.setattr("tickwork.sources.gmail._QUEUE_LENGTH", 8)
    google.page_size = 7
    polling = settled(google) if by_history else trigger(google, since=None)
    polling.limit = 5
    for number in range(20):
        google.deliver(make_mail(str(number)), polling.now)
    assert polling.values("subject") == [str(number) for number in range(20)]


def test_nothing_new_is_one_request(google):
    polling = settled(google)
    google.requests.clear()
    assert polling.items() == []
    assert [request.path for request in google.requests] == [f"{ME}/profile"]


def test_mail_that_search_does_not_know_yet_still_runs(google):
    polling = settled(google, query="subject:hello")
    google.deliver(make_mail("Hello"), polling.now, searchable=False)
    assert polling.values("subject") == ["Hello"]


def test_expired_history_resyncs_with_no_loss_and_no_repeat_although_search_lags(google):
    polling = settled(google)
    google.deliver(make_mail("ran"), polling.now)
    assert polling.values("subject") == ["ran"]
    google.deliver(make_mail("missed"), polling.now + 1000)
    lagging = google.deliver(make_mail("lagging"), polling.now + 9 * DAY * 1000, searchable=False)
    google.expire_history()
    assert polling.values("subject", after=9 * DAY) == ["missed"]
    google.mails[lagging].searchable = True
    google.deliver(make_mail("next"), polling.now)
    assert polling.values("subject") == ["lagging", "next"]
    assert polling.items(after=DAY) == []


def test_drafts_sent_mail_spam_and_deleted_mail_start_nothing(google):
    polling = settled(google)
    for labels in (["DRAFT"], ["SENT"], ["SPAM"], ["SENT", "INBOX"], []):
        google.deliver(make_mail("+".join(labels) or "archived"), polling.now, labels)
    del google.mails[google.deliver(make_mail("deleted"), polling.now)]
    assert polling.values("subject") == ["SENT+INBOX", "archived"]


def test_a_label_counts_whenever_it_is_given(google):
    old = google.deliver(make_mail("old"), START - DAY * 1000)
    polling = settled(google, label="請求書")
    google.deliver(make_mail("unlabelled"), polling.now)
    google.add_label(google.deliver(make_mail("filed"), polling.now, ["Label_1"]), "STARRED")
    google.add_label(old, "Label_1")
    assert polling.values("subject") == ["filed", "old"]
    with pytest.raises(SourceError, match=r'no label "Nope".*請求書'):
        trigger(google, label="Nope").page()


def test_a_rate_limit_in_mid_page_keeps_what_was_read(google):
    polling = settled(google)
    for subject in "abc":
        google.deliver(make_mail(subject), polling.now)
    google.downloads_left = 2
    assert [item.fields["subject"] for item in polling.page().items] == ["a", "b"]
    with pytest.raises(SourceError) as refusal:
        polling.page()
    assert refusal.value.retry_after == 17
    google.downloads_left = 9
    assert polling.values("subject") == ["c"]


@pytest.mark.parametrize(
    ("answer", "reason", "wait"),
    [
        (google_error(403, "userRateLimitExceeded", {"Retry-After": 5}), "rate limit", 5),
        (google_error(403, "dailyLimitExceeded"), "rate limit", 3600),
        (google_error(403, "insufficientPermissions"), "refused.*insufficientPermissions", None),
        (Answer(503, "down", headers={"Retry-After": 9}), "503", 9),
        (Answer(404, "<html>proxy</html>"), "404", None),
        (Answer(body="<html>Sign in</html>"), "not JSON", None),
        (Answer(json={}), "not the expected answer", None),
    ],
)
def test_an_error_is_never_an_empty_mailbox(google, answer, reason, wait):
    polling = settled(google)
    google.deliver(make_mail("kept"), polling.now)
    google.route(f"{ME}/history", answer)
    with pytest.raises(SourceError, match=reason) as refusal:
        polling.page()
    assert refusal.value.retry_after == wait
    google.route(f"{ME}/history")
    assert polling.values("subject") == ["kept"]


def test_oversize_mail_is_recorded_unless_its_headers_rule_it_out(google, monkeypatch):
    monkeypatch.setattr("tickwork.sources.mail.gmail_api._MAX_RAW_REPLY_BYTES", 5000)
    for subject, size in (("請求書 big", 9000), ("other", 9000), ("請求書 small", 1)):
        google.deliver(make_mail(subject, files={"a.bin": bytes(size)}), START)
    oversize, good = trigger(google, query="subject:請求書").items()
    assert "請求書 big" in oversize.problem and "size limit" in oversize.problem
    assert good.problem is None


def test_a_sample_is_found_by_search_beyond_the_newest_mails(google):
    for subject in ["Wanted 1", "Wanted 2", *["noise"] * 40]:
        google.deliver(f"Subject: {subject}\r\n\r\nx".encode(), START)
    google.downloads_left = 21
    assert trigger(google, query="subject:Wanted").sample().fields["subject"] == "Wanted 2"


def test_an_expired_token_is_renewed_and_a_revoked_grant_is_reported(google):
    polling = settled(google)
    google.access_tokens.clear()
    assert polling.items() == []
    google.access_tokens.clear()
    google.refresh_token = "revoked"
    with pytest.raises(SourceError, match="sign in again"):
        polling.page()


def test_only_a_google_sign_in_is_bound_to_google_by_default():
    own = Connection("own", extra={"token_url": TOKEN_URL})
    context = Polling(None, own, replace(own, name="db", secret="password", extra={})).context
    assert GoogleApi("own", context, "https://home.invalid").base_url == "https://home.invalid"
    with pytest.raises(SourceError, match='"db" is not a sign-in for'):
        GoogleApi("db", context, "https://home.invalid")
