"""A scriptable HTTP server on loopback.

with WebServer() as server:
    server.route("/orders", Answer(json=[1, 2]))                       # the same answer every time
    server.route("/flaky", Answer(503), Answer(body="up"))             # in turn; the last one repeats
    server.route("/echo", lambda request: Answer(body=request.body))   # computed
    ... server.url("/orders") ... server.requests[-1].headers["authorization"]
"""

import json
import ssl
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Answer:
    status: int = 200
    body: bytes | str = b""
    json: object = None
    headers: dict = field(default_factory=dict)
    raw: Iterable[bytes] | None = None
    """Written to the socket piece by piece, in place of a proper reply."""


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    client_port: int

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


class WebServer:
    def __init__(self, host="127.0.0.1", certificate=None):
        """`certificate` is a trustme leaf certificate, for HTTPS."""
        self.requests = []
        self.accepted = 0
        self.closing = threading.Event()
        self._routes = {}
        self._server = _Server((host, 0), _Handler)
        self._server.owner = self
        self.host, self.port = self._server.server_address
        self.scheme = "https" if certificate else "http"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(context)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, path=""):
        return f"{self.scheme}://{self.host}:{self.port}{path}"

    def route(self, path, *answers):
        """Script a path, or "*" for all others, and return its URL."""
        self._routes[path] = list(answers)
        return self.url(path)

    def answer(self, request):
        self.requests.append(request)
        answers = self._routes.get(request.path) or self._routes.get("*") or [Answer(404, "no such route")]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        return answer(request) if callable(answer) else answer


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.owner.accepted += 1
        with suppress(OSError):
            super().handle()

    def respond(self):
        if self.server.owner.closing.is_set():
            self.close_connection = True
            return
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.owner.answer(Request(self.command, self.path, self.headers, body, self.client_address[1]))
        if answer.raw is not None:
            self.close_connection = True
            for piece in answer.raw:
                self.wfile.write(piece)
            return
        content, headers = answer.body, answer.headers
        if answer.json is not None:
            content, headers = json.dumps(answer.json), {"Content-Type": "application/json", **headers}
        content = content.encode() if isinstance(content, str) else content
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = respond

    def log_message(self, *_):
        pass
