from contextlib import suppress

import pytest

from tests.support.polling import START, Polling
from tests.support.slack_server import CHANNEL_ID, OWN_BOT_ID, SlackServer
from tests.support.web_server import Answer
from tickwork.model.connection import Connection
from tickwork.sources.base import SourceError
from tickwork.sources.slack import SlackSource
from tickwork.sources.slack_api import Slack


@pytest.fixture
def slack():
    with SlackServer() as server:
        yield server


def trigger(slack, channel=CHANNEL_ID):
    return Polling(SlackSource(connection="team", channel=channel), slack.connection(), since=START)


@pytest.mark.parametrize("channel", [CHANNEL_ID, "#Orders", f"https://team.slack.com/archives/{CHANNEL_ID}"])
def test_only_messages_from_the_start_on_run(slack, channel):
    slack.page_size = 1
    slack.post("old", START - 1)
    polling = trigger(slack, channel)
    assert polling.sample().fields["text"] == "old"
    ts = slack.post("a &lt;b&gt; &amp;lt;", START)
    [item] = polling.items()
    assert tuple(item.fields) == SlackSource.field_names
    assert [item.fields[name] for name in ("id", "text", "date")] == [ts, "a <b> &lt;", "2027-01-15T08:00:00+00:00"]
    slack.messages[-1]["text"] = "edited"
    assert polling.items() == []
    slack.messages.pop()
    assert polling.items() == []


def test_a_long_backlog_comes_whole_and_oldest_first_in_bounded_pages(slack, monkeypatch):
    monkeypatch.setattr("tickwork.sources.slack.MESSAGES_AT_ONCE", 100)
    slack.page_size = 50
    for number in range(500):
        slack.post(str(number), START)
    polling = trigger(slack)
    first = polling.page()
    assert first.backlog and not first.items
    assert polling.values("text") == [str(number) for number in range(500)]


def test_a_backlog_drains_at_one_request_a_poll(slack):
    slack.page_size = 15
    for number in range(50):
        slack.post(str(number), START + number)
    polling, texts = trigger(slack), []
    for _ in range(10):
        slack.history_requests_left = 1
        polling.now += 60_000
        with suppress(SourceError):
            texts += [item.fields["text"] for item in polling.page().items]
    assert texts == [str(number) for number in range(50)]


def test_own_messages_and_notices_start_nothing_and_an_odd_message_is_recorded(slack):
    slack.post("ours", START, bot_id=OWN_BOT_ID)
    slack.post("joined", START, subtype="channel_join")
    slack.post(["odd"], START)
    slack.post("alert", START, bot_id="B2", subtype="bot_message")
    odd, alert = trigger(slack).items()
    assert '"text" is malformed' in odd.problem and alert.fields["bot"] == "B2"


def test_errors_say_what_to_do_and_how_long_to_wait(slack):
    with pytest.raises(SourceError, match='no channel "#nope"'):
        trigger(slack, "nope").page()
    slack.is_member = False
    with pytest.raises(SourceError, match="not_in_channel: invite the app"):
        trigger(slack).page()
    slack.history_requests_left = 0
    with pytest.raises(SourceError) as refusal:
        trigger(slack).page()
    assert refusal.value.retry_after == 42


@pytest.mark.parametrize("answer", [Answer(json={"ok": True}), Answer(body="<html>"), Answer(500)])
def test_an_error_is_never_an_empty_channel(slack, answer):
    slack.route("/api/conversations.history", answer)
    with pytest.raises(SourceError):
        trigger(slack).page()


def test_only_a_slack_token_is_bound_to_slack_by_default():
    context = Polling(None, Connection("own", secret="xoxb-1"), Connection("db", secret="password")).context
    assert Slack("own", context).base_url == "https://slack.com/api"
    with pytest.raises(SourceError, match='"db" is not a sign-in for'):
        Slack("db", context)
