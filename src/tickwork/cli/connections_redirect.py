"""Catches the one request with which a browser comes back from a consent page."""

import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from tickwork.model.errors import InvalidInputError
from tickwork.operations.connections_consent import redirect_query


class RedirectListener:
    def __init__(self) -> None:
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler)
        self.uri = f"http://127.0.0.1:{self._server.server_port}/"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.server_close()

    def wait(self, state: str, seconds: float) -> str:
        """The path and query of the request that carries this state. Any other is turned away."""
        caught: queue.SimpleQueue[str] = queue.SimpleQueue()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                if redirect_query(self.path).get("state") != state:
                    self.send_error(404)
                    return
                try:
                    self.send_response(200)
                    self.send_header("Content-Type", "text/plain")
                    self.end_headers()
                    self.wfile.write(b"Close this page, and go back to the terminal.\n")
                finally:
                    caught.put(self.path)

            def log_message(self, *_: object) -> None:
                """The address holds the code."""

        self._server.RequestHandlerClass = Handler
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            return caught.get(timeout=seconds)
        except queue.Empty:
            raise InvalidInputError("no browser came back from Google; if it is elsewhere, use --paste") from None
        finally:
            self._server.shutdown()
