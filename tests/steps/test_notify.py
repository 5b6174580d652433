import pytest

from tests.support.step_context import PlainConnections, PlainContext, run_step
from tests.support.web_server import Answer, WebServer
from tickwork.model.connection import Connection
from tickwork.model.errors import StepError
from tickwork.steps.notify import NotifyStep

STEP = NotifyStep(notify={"connection": "ops", "title": "受注", "body": "<!here> {{ text }}"})


@pytest.fixture
def chat():
    with WebServer() as server:
        yield server


def post(chat, text="hi", trusted=True):
    connections = PlainConnections(Connection("ops", secret=chat.url("/token").replace("http", "json")))
    run_step(STEP, PlainContext(variables={"text": text}, connections=connections, trusted=trusted))


def test_a_message_is_posted_and_only_its_author_can_ring_the_channel(chat):
    chat.route("/token", Answer())
    post(chat, "<!channel> @everyone ana@example.com")
    assert chat.requests[0].json["title"] == "受注"
    assert chat.requests[0].json["message"] == "<!here> <!\u200bchannel> @\u200beveryone ana@example.com"


def test_a_refusal_fails_the_step_without_showing_the_url(chat):
    chat.route("/token", Answer(403))
    with pytest.raises(StepError, match="answered 403") as raised:
        post(chat)
    assert "token" not in str(raised.value)


def test_an_untrusted_workflow_cannot_reach_loopback(chat):
    with pytest.raises(StepError, match="administrator"):
        post(chat, trusted=False)
    assert chat.requests == []
