import asyncio
from email import message_from_bytes, policy

import pytest
from pydantic import ValidationError

from tests.support.step_context import PlainConnections, PlainContext, eventually, run_step
from tests.support.web_server import Answer, WebServer
from tickwork.model.connection import Connection
from tickwork.model.errors import StepError
from tickwork.steps.http import HttpStep


@pytest.fixture
def server():
    with WebServer() as started:
        started.route("*", Answer(body="fine"))
        yield started


def send(request, context=None, **variables):
    return run_step(HttpStep(http=request), context or PlainContext(variables=variables))


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        (Answer(json={"id": 2**70}), {"id": 2**70}),
        (Answer(body="123"), "123"),
        (Answer(body="{oops", headers={"Content-Type": "application/json"}), "{oops"),
        (Answer(body="請求".encode("sjis"), headers={"Content-Type": "text/plain; charset=Shift_JIS"}), "請求"),
    ],
)
def test_the_result_is_json_or_text(server, answer, result):
    assert send(server.route("/", answer)) == result


def test_the_output_has_a_line_without_the_query_or_password(server):
    context = PlainContext()
    send(f"http://ann:pw@127.0.0.1:{server.port}/a?token=t", context)
    assert context.output.startswith(f"GET {server.url('/a')}: 200, 4 bytes in ")
    assert server.requests[0].headers["authorization"] == "Basic YW5uOnB3"


def test_a_non_2xx_reply_fails_with_the_start_of_its_body(server):
    with pytest.raises(StepError, match=r"answered 422 .*: no such customer x+\.\.\.$"):
        send(server.route("/", Answer(422, "no such\ncustomer " + "x" * 9000)))


def test_values_are_percent_encoded(server):
    send({"url": server.url("/u/{{ v }}?a={{ v }}"), "query": {"b": "{{ v }}", "c": "{{ [1, 2] }}"}}, v="é/?#&")
    encoded = "%C3%A9%2F%3F%23%26"
    assert server.requests[0].target == f"/u/{encoded}?a={encoded}&b={encoded}&c=1&c=2"


@pytest.mark.parametrize("value", ["..", ".", "../admin", "..\\admin", "%2e%2e"])
def test_a_value_cannot_climb(server, value):
    with pytest.raises(StepError, match="into the path"):
        send(server.url("/u/{{ v }}/x"), v=value)
    assert server.requests == []


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ("{{ url }}", "cannot choose"),
        ("https://{{ host }}/x", "cannot choose"),
        ("https://example.com{{ path }}", "cannot choose"),
        ("https://example.com:{{ port }}/", "cannot choose"),
        ("example.com/x", "must start with http"),
        ("/x", "must start with http"),
        ("https://example.com:99999/", "must start with http"),
        ({"url": "https://example.com", "json": {}, "body": "x"}, "has json and body"),
        ({"url": "https://example.com", "headers": {"a b": "x"}}, "not a valid header name"),
        (
            {"url": "https://example.com", "headers": {"Content-Type": "application/json"}, "body": '["{{ x }}"]'},
            "under `json:`",
        ),
    ],
)
def test_a_wrong_request_is_refused_when_it_is_defined(request_, message):
    with pytest.raises(ValidationError, match=message):
        HttpStep(http=request_)


def test_a_value_cannot_add_a_header(server):
    with pytest.raises(StepError, match="line break"):
        send({"url": server.url(), "headers": {"X-Subject": "{{ v }}"}}, v="a\r\nX-Admin: 1")
    send({"url": server.url(), "headers": {"X-Subject": "{{ v }}", "X-Version": 2}}, v="請求")
    [request] = server.requests
    assert (request.headers["x-subject"].encode("latin-1").decode(), request.headers["x-version"]) == ("請求", "2")


def test_values_stay_data_in_every_kind_of_body(server):
    value = '"<&>'
    send({"url": server.url(), "json": {"text": "{{ v }}", "n": "{{ 1 + 1 }}"}}, v=value)
    send({"url": server.url(), "method": "put", "form": {"text": "{{ v }}"}}, v=value)
    send({"url": server.url(), "headers": {"content-type": "text/xml"}, "body": "<a>{{ v }}</a>"}, v=value)
    as_json, as_form, as_xml = server.requests
    assert (as_json.method, as_json.json) == ("POST", {"text": value, "n": 2})
    assert (as_form.method, as_form.form) == ("PUT", {"text": value})
    assert as_xml.body == b"<a>&quot;&lt;&amp;&gt;</a>"


def test_files_are_uploaded_as_parts_or_as_the_body(server):
    context = PlainContext()
    context.variables["all"] = [context.add_file("請求.pdf", b"%PDF", "application/pdf"), context.add_file("b", b"\0")]
    send({"url": server.url(), "files": {"upload": "{{ all }}"}, "form": {"note": "hi"}}, context)
    send({"url": server.url(), "file": "all[0]"}, context)
    multipart, raw = server.requests
    head = f"Content-Type: {multipart.headers['content-type']}\r\n\r\n".encode()
    parts = message_from_bytes(head + multipart.body, policy=policy.HTTP).iter_parts()
    assert [(part.get_filename(), part.get_payload(decode=True)) for part in parts] == [
        (None, b"hi"),
        ("請求.pdf", b"%PDF"),
        ("b", b"\0"),
    ]
    assert (raw.headers["content-type"], raw.body) == ("application/pdf", b"%PDF")
    with pytest.raises(StepError, match="takes one file"):
        send({"url": server.url(), "file": "all"}, context)


def test_a_path_goes_under_the_connection_whose_encoding_is_masked(server):
    server.route("/v1/orders", lambda request: Answer(json=[request.headers["authorization"]]))
    connections = PlainConnections(Connection("shop", server.url("/v1/"), "ann", "long secret"))
    assert send({"url": "/orders", "connection": "shop"}, PlainContext(connections=connections)) == ["Basic ***"]


def test_an_untrusted_workflow_cannot_reach_loopback(server):
    with pytest.raises(StepError, match="loopback"):
        send(server.url(), PlainContext(trusted=False))
    assert server.accepted == 0


def test_a_cancel_ends_the_request(server):
    url = server.route("/", lambda _: server.closing.wait() and Answer())

    async def cancel_midway():
        context = PlainContext()
        async with context.host:
            task = asyncio.create_task(HttpStep(http=url).run(context))
            await eventually(lambda: server.requests)
            task.cancel()
            await asyncio.wait([task])
        return task.cancelled()

    assert asyncio.run(cancel_midway())


def test_a_step_survives_being_stored():
    step = HttpStep(http={"url": "https://example.com/", "json": {"a": 1}, "timeout": "2m"})
    assert HttpStep.model_validate(step.model_dump(mode="json")) == step
