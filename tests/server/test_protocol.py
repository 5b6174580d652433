"""Clients that never finish their request, against the real web server on loopback."""

import asyncio
import socket
import threading
import time
from contextlib import suppress

import pytest
from fastapi import FastAPI, Request

from tickwork.server import protocol
from tickwork.server.listening import listen
from tickwork.server.running import serving

SHORT = 0.3
POST = b"POST / HTTP/1.1\r\nHost: x\r\n"


@pytest.fixture
def connect():
    app = FastAPI()
    app.state.closing = threading.Event()

    @app.post("/")
    async def measure(request: Request, pause: float = 0):
        body = b""
        while (message := await request.receive())["type"] == "http.request":
            body += message["body"]
            if not message["more_body"]:
                break
        await asyncio.sleep(pause)
        return len(body)

    with listen("127.0.0.1", 0) as listener, serving(app, listener), socket.socket() as client:

        def connect():
            client.settimeout(45)
            client.connect(listener.getsockname())
            return client

        yield connect


def read_until(client, ending):
    reply = b""
    while not reply.endswith(ending):
        more = client.recv(4096)
        assert more, reply
        reply += more
    return reply


def is_cut_off(client, drip):
    deadline = time.monotonic() + 45
    with suppress(ConnectionError):
        while time.monotonic() < deadline:
            client.sendall(drip)
            time.sleep(0.02)
        return False
    return True


def test_a_silent_client_is_cut_off(connect, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_HEAD_SECONDS", SHORT)
    assert connect().recv(1) == b""


@pytest.mark.parametrize(
    ("limit", "start"),
    [("MAX_HEAD_SECONDS", POST + b"X: "), ("MAX_BODY_SECONDS", POST + b"Content-Length: 99999\r\n\r\n")],
)
def test_a_dripping_request_is_cut_off(connect, monkeypatch, limit, start):
    monkeypatch.setattr(protocol, limit, SHORT)
    client = connect()
    client.sendall(start)
    assert is_cut_off(client, b"a")


def test_a_slow_reply_is_not_cut_off_but_the_next_slow_request_is(connect, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_BODY_SECONDS", SHORT)
    client = connect()
    client.sendall(b"POST /?pause=0.6 HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\nab")
    assert read_until(client, b"\r\n\r\n2").startswith(b"HTTP/1.1 200")
    monkeypatch.setattr(protocol, "MAX_HEAD_SECONDS", SHORT)
    assert is_cut_off(client, b"\r\n")


def test_headers_are_taken_up_to_their_limit_and_bodies_do_not_count(connect):
    def head(size, length):
        return (POST + b"Content-Length: %d\r\nX: " % length).ljust(size - 4, b"a") + b"\r\n\r\n"

    client = connect()
    client.sendall(head(protocol.MAX_HEAD_BYTES, 300_000) + b"b" * 300_000)
    assert read_until(client, b"300000").startswith(b"HTTP/1.1 200")
    client.sendall(head(protocol.MAX_HEAD_BYTES + 1, 0))
    assert read_until(client, b"over the limit of 65,536 bytes.").startswith(b"HTTP/1.1 400")
