import asyncio
import gzip
import socket
import time
from email.utils import formatdate

import pytest
import trustme

from tests.support.web_server import Answer, WebServer
from tickwork.model.connection import Connection
from tickwork.network import guard, transport
from tickwork.network.errors import AddressRefusedError
from tickwork.network.http import NetworkError, afetch, fetch


@pytest.fixture
def server():
    with WebServer() as started:
        started.route("*", Answer(body="fine"))
        yield started


@pytest.fixture
def other():
    with WebServer() as started:
        started.route("*", Answer(body="other"))
        yield started


def redirect(location, status=302):
    return Answer(status, headers={"Location": location})


def test_blocking_and_async_requests_give_the_same_reply(server):
    url = server.route("/echo", lambda request: Answer(json=[request.target, request.json]))
    options = {"trusted": True, "params": {"q": "請求 &", "n": [1, 2], "none": None, "page": 2}, "json": {"a": 1}}
    expected = ["/echo?sig=a%20b&q=%E8%AB%8B%E6%B1%82+%26&n=1&n=2&page=2", {"a": 1}]
    assert fetch("POST", f"{url}?sig=a%20b&page=1", **options).json() == expected
    assert asyncio.run(afetch("POST", f"{url}?sig=a%20b&page=1", **options)).json() == expected


def test_a_trusted_connection_is_reused_but_never_by_an_untrusted_request(server):
    for _ in range(3):
        fetch("GET", server.url(), trusted=True)
    with pytest.raises(AddressRefusedError):
        fetch("GET", server.url(), trusted=False)
    assert (server.accepted, len(server.requests)) == (1, 3)


def test_a_redirect_passes_the_guard_too(server, other, monkeypatch):
    verdicts = iter([True, False])
    monkeypatch.setattr(guard, "is_public", lambda _: next(verdicts))
    with pytest.raises(AddressRefusedError):
        fetch("GET", server.route("/", redirect(other.url(), 307)), trusted=False)
    assert (len(server.requests), other.accepted) == (1, 0)


def test_only_trusted_requests_use_the_proxy(server, other, monkeypatch):
    monkeypatch.setenv("http_proxy", other.url())
    monkeypatch.setenv("no_proxy", "")
    assert fetch("GET", server.url("/a"), trusted=True).text == "other"
    assert other.requests[0].target == server.url("/a")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert fetch("GET", server.url("/a"), trusted=True).text == "fine"
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setattr(guard, "is_public", lambda _: True)
    assert asyncio.run(afetch("GET", server.url("/a"), trusted=False)).text == "fine"


def test_cookies_are_not_kept(server):
    url = server.route("/", Answer(headers={"Set-Cookie": "session=1"}))
    fetch("GET", url, trusted=True)
    fetch("GET", url, trusted=True)
    assert server.requests[1].headers["cookie"] is None


@pytest.mark.parametrize("start", [b"", b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_server_that_drips_or_goes_quiet_is_cut_off(server, start):
    def drip():
        yield start
        while not server.closing.wait(0.01):
            yield b"x" if start else b""

    with pytest.raises(NetworkError, match=r"did not finish answering within 0.2 s"):
        fetch("GET", server.route("/", Answer(raw=drip())), trusted=True, timeout=0.2)


def test_the_size_limit_counts_decompressed_bytes(server):
    url = server.route("/", Answer(body=gzip.compress(b"0" * 3_000_000), headers={"Content-Encoding": "gzip"}))
    assert len(fetch("GET", url, trusted=True).text) == 3_000_000
    with pytest.raises(NetworkError, match="over the limit of 100,000 bytes"):
        fetch("GET", url, trusted=True, max_bytes=100_000)


@pytest.mark.parametrize(
    "answer",
    [
        Answer(raw=[b"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\ncut"]),
        Answer(raw=[b"SSH-2.0\r\n\r\n"]),
        Answer(body="plain", headers={"Content-Encoding": "gzip"}),
        redirect("file:///tmp/x"),
        redirect("http://[broken"),
        redirect("/secret-path"),
    ],
)
def test_a_broken_reply_is_a_plain_error_without_the_path(server, answer):
    with pytest.raises(NetworkError, match=r"127\.0\.0\.1") as caught:
        fetch("GET", server.route("/secret-path", answer), trusted=True)
    assert "secret-path" not in str(caught.value)


def test_a_closed_port_says_so():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        with pytest.raises(NetworkError, match=r"cannot connect to 127.0.0.1:\d+: Connection refused"):
            fetch("GET", f"http://127.0.0.1:{bound.getsockname()[1]}/", trusted=True)


def test_certificates_are_verified(monkeypatch, tmp_path):
    authority = trustme.CA()
    with WebServer(certificate=authority.issue_cert("127.0.0.1")) as secure:
        url = secure.route("/", Answer(body="safe"))
        with pytest.raises(NetworkError, match=r"certificate of 127.0.0.1:\d+ is not trusted"):
            fetch("GET", url, trusted=True)
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        monkeypatch.setattr(transport, "tls_context", transport.tls_context.__wrapped__)
        assert asyncio.run(afetch("GET", url, trusted=True)).text == "safe"


@pytest.mark.parametrize(
    ("fields", "header", "value"),
    [
        ({}, "authorization", "Bearer s3cret"),
        ({"username": "ann"}, "authorization", "Basic YW5uOnMzY3JldA=="),
        ({"header": "X-Key"}, "x-key", "s3cret"),
    ],
)
def test_a_connection_signs_the_request_and_stays_out_of_errors(server, fields, header, value):
    url = server.route("/", lambda request: Answer(403, f"rejected {request.headers[header]}"))
    reply = fetch("GET", url, trusted=True, connection=Connection("api", server.url(), secret="s3cret", **fields))
    assert server.requests[0].headers[header] == value
    with pytest.raises(NetworkError, match=r"answered 403 Forbidden: rejected (\w+ )?\*\*\*$"):
        reply.raise_for_status()


@pytest.mark.parametrize("path", ["/", "/v1x", "/v1/../admin", "/v1/%2e%2e/admin", "/v1/..%2Fadmin", "/v1/..;/admin"])
def test_a_connection_stays_under_its_path(server, path):
    with pytest.raises(NetworkError, match="may only be sent"):
        fetch("GET", server.url(path), trusted=True, connection=Connection("api", server.url("/v1/"), secret="s"))
    assert server.requests == []


def test_a_connection_stays_on_its_server(server, other):
    bound = Connection("api", server.url(), secret="s")
    with pytest.raises(NetworkError, match="may only be sent"):
        fetch("GET", other.url(), trusted=True, connection=bound)
    with pytest.raises(NetworkError, match="has no url"):
        fetch("GET", other.url(), trusted=True, connection=Connection("api", secret="s"))
    with pytest.raises(NetworkError, match="Host cannot be set"):
        fetch("GET", server.url(), trusted=True, connection=bound, headers={"Host": "elsewhere"})
    assert server.requests == other.requests == []


def test_credentials_follow_a_redirect_only_until_it_leaves(server, other):
    server.route("/a", redirect("/b"))
    server.route("/b", redirect(other.route("/c", redirect(server.url("/d")))))
    connection = Connection("api", server.url(), secret="s", header="X-Key")
    fetch("GET", server.url("/a"), trusted=True, connection=connection, headers={"X-Own": "token"})
    sent = {each.path: (each.headers["x-key"], each.headers["x-own"]) for each in server.requests + other.requests}
    assert sent == {"/a": ("s", "token"), "/b": ("s", "token"), "/c": (None, None), "/d": (None, None)}
    assert other.requests[0].headers["host"] == f"127.0.0.1:{other.port}"


@pytest.mark.parametrize(
    ("status", "arrives"), [(301, ("POST", b"x")), (307, ("POST", b"x")), (302, ("GET", b"")), (303, ("GET", b""))]
)
def test_a_moved_post_keeps_its_body(server, status, arrives):
    fetch("POST", server.route("/old", redirect("/new", status)), trusted=True, data=b"x")
    assert (server.requests[1].method, server.requests[1].body) == arrives


def test_a_header_cannot_start_another_line(server):
    with pytest.raises(NetworkError, match="line break"):
        fetch("GET", server.url(), trusted=True, headers={"X-Subject": "a\r\nX-Admin: 1"})
    assert server.requests == []


def test_retry_after_is_seconds_or_a_date(server):
    def wait(value):
        return fetch("GET", server.route("/", Answer(429, headers={"Retry-After": value})), trusted=True).retry_after

    assert wait("120") == 120
    assert 3000 < wait(formatdate(time.time() + 3600, usegmt=True)) <= 3600
    assert wait("soon") is None
