"""A TCP proxy on loopback, between one node and the harness's PostgreSQL."""

import socket
import threading
from contextlib import contextmanager, suppress


class Proxy:
    def __init__(self, target_port):
        self._target = ("127.0.0.1", target_port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets = set()
        self._passes_requests, self._passes_replies = threading.Event(), threading.Event()
        self._passes_requests.set()
        self._passes_replies.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """False if there was no connection to cut."""
        sockets = list(self._sockets)
        for each in sockets:
            _hang_up(each)
        return bool(sockets)

    @contextmanager
    def black_hole(self, replies_only=False):
        """Nothing passes, not even a hang-up. With `replies_only`, a commit can go through unseen."""
        self._passes_replies.clear()
        if not replies_only:
            self._passes_requests.clear()
        try:
            yield
        finally:
            self._passes_requests.set()
            self._passes_replies.set()

    def close(self):
        _hang_up(self._listener)
        self._listener.close()
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client):
        with suppress(OSError), client, socket.create_connection(self._target) as server:
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._sockets |= {client, server}
            replies = threading.Thread(target=_pump, args=(server, client, self._passes_replies), daemon=True)
            replies.start()
            _pump(client, server, self._passes_requests)
            replies.join()
            self._sockets -= {client, server}


def _pump(source, sink, passes):
    with suppress(OSError):
        while data := source.recv(65536):
            passes.wait()
            sink.sendall(data)
    passes.wait()
    _hang_up(sink)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
