from base64 import b64encode
from datetime import UTC, datetime

import pytest
import standardwebhooks
from pydantic import ValidationError

from tests.support.step_context import PlainConnections
from tickwork.model.connection import Connection
from tickwork.model.errors import ForbiddenError, InvalidInputError, SetupError
from tickwork.sources.webhook import MAX_BODY_BYTES, Webhook

NOW = 1_800_000_000
FORM = "application/x-www-form-urlencoded"
STANDARD_SECRET = "whsec_" + b64encode(bytes(range(32))).decode()
GITHUB_SECRET = "It's a Secret to Everybody"
GITHUB_SIGNATURE = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"


def receive(body=b"", headers=None, query=None, secret="", now=NOW, settings=None):
    connections = PlainConnections(Connection("hook", secret=secret))
    return Webhook(**settings or {}).receive(headers or {}, query or {}, body, connections, now * 1000)


def test_githubs_published_example_is_accepted_and_nothing_else():
    def deliver(body=b"Hello, World!", signature=GITHUB_SIGNATURE, secret=GITHUB_SECRET):
        headers = {"X-Hub-Signature-256": signature, "X-GitHub-Delivery": "d1"}
        return receive(body, headers, secret=secret, settings={"signature": "github", "connection": "hook"})

    assert (deliver().key, deliver().fields["body"]) == ("d1", "Hello, World!")
    for wrong in ({"body": b"Hello"}, {"signature": ""}, {"signature": "sha256=é"}, {"secret": "other"}):
        with pytest.raises(ForbiddenError):
            deliver(**wrong)
    with pytest.raises(SetupError, match="no secret"):
        deliver(secret="")


def test_standard_signatures_cover_the_id_time_and_body():
    signature = standardwebhooks.Webhook(STANDARD_SECRET).sign("m1", datetime.fromtimestamp(NOW, UTC), '{"a":1}')
    signed = {"webhook-id": "m1", "webhook-timestamp": str(NOW), "webhook-signature": f"v1a,x v1,old {signature}"}

    def deliver(body=b'{"a":1}', headers=(), now=NOW + 300):
        settings = {"signature": "standard", "connection": "hook"}
        return receive(body, signed | dict(headers), secret=STANDARD_SECRET, now=now, settings=settings)

    assert (deliver().key, deliver().fields["a"]) == ("m1", 1)
    for wrong in (
        {"body": b'{"a":2}'},
        {"headers": {"webhook-id": "m2"}},
        {"headers": {"webhook-timestamp": "soon"}},
        {"now": NOW + 301},
        {"now": NOW - 301},
    ):
        with pytest.raises(ForbiddenError):
            deliver(**wrong)


@pytest.mark.parametrize(
    ("media_type", "body", "fields"),
    [
        ("application/json", '\ufeff{"件名": "x"}'.encode(), {"件名": "x"}),
        ("application/json", b"[1]", {"body": [1]}),
        ("application/json", b"", {}),
        (FORM, b"a=1&b=%E8%AB%8B&b=+", {"a": "1", "b": ["請", " "]}),
        (FORM, b'{"a": 1}', {"a": 1}),
        (FORM, b"payload=%7B%22ref%22%3A1%7D", {"ref": 1}),
        (f"{FORM}; charset=Shift_JIS", b"a=%90%BF", {"a": "請"}),
        ("text/plain", b"12", {"body": "12"}),
    ],
)
def test_the_body_becomes_fields(media_type, body, fields):
    headers = {"content-type": media_type, "x-github-event": "push"}
    assert receive(body, headers).fields == {"headers": headers, "query": {}, **fields}


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        ("application/json", b"{"),
        ("application/json", b"[" * 200 + b"]" * 200),
        ("application/json", b"[" * 100_000),
        ("text/plain", b"\xff"),
        ("text/plain; charset=nothing", b"x"),
        ("multipart/form-data", b"x"),
        ("text/plain", b"x" * (MAX_BODY_BYTES + 1)),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_an_unreadable_body_is_refused(media_type, body):
    with pytest.raises(InvalidInputError):
        receive(body, {"Content-Type": media_type})


def test_deliveries_are_keyed_by_their_id_or_else_all_distinct():
    assert receive(headers={"Idempotency-Key": "k"}).key == "k"
    assert receive(b'{"a": {"id": 0}}', settings={"key": "a.id"}).key == "0"
    assert receive(headers={"x-id": "k"}, settings={"key": {"header": "X-Id"}}).key == "k"
    assert receive(b"{}").key != receive(b"{}").key


def test_no_credential_reaches_the_fields():
    hidden = ("Authorization", "Cookie", "X-Gitlab-Token", "X-Hub-Signature-256", "X-Original-URI", "X-Anything")
    headers = dict.fromkeys(hidden, "secret") | {"X-Shop": "east"}
    item = receive(headers=headers, query={"token": "secret", "author": "ann"}, settings={"headers": ["X-Shop"]})
    assert item.fields == {"headers": {"x-shop": "east"}, "query": {"author": "ann"}}


@pytest.mark.parametrize("settings", [{"signature": "github"}, {"connection": "hook"}, {"headers": ["Authorization"]}])
def test_unsafe_settings_are_refused(settings):
    with pytest.raises(ValidationError, match=r"go together|holds a credential"):
        Webhook(**settings)
