"""The world outside the nodes: a JSON source, a webhook sender, and an operator. Each keeps its own record."""

import json
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import urlsplit

from faults.evidence import Message

CANARY = "canary"
TEXTS = (
    f"$(touch {CANARY}) `touch {CANARY}`",
    f"\"; touch {CANARY}; echo '",
    "{{ 6 * 7 }} {{ run.id }}",
    "'); DROP TABLE runs; --",
    "%s :name ?1 \\ ../../up",
    "<b>件名</b>\r\nBcc: nobody 🙂",
)
SENDS_PER_DELIVERY = 4


class Source(ThreadingHTTPServer):
    """Lists every item so far."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Listing)
        self.items = []
        self.url = f"http://127.0.0.1:{self.server_port}/items"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A node was killed in the middle of its request."""

    def close(self):
        self.shutdown()
        self.server_close()


class _Listing(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.dumps(list(self.server.items)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Traffic:
    def __init__(self, seed, cluster, source, evidence):
        self._nodes = cluster.nodes
        self._source = source
        self._evidence = evidence
        self._hook_path = urlsplit(cluster.get("/workflows/hooked/triggers/in/url")["url"]).path
        self._bearer = cluster.bearer
        self._stopped = threading.Event()
        self._numbers = {act: count(1) for act in (self._list_item, self._deliver, self._start_and_cancel)}
        # Several of each, since a silent node keeps one waiting.
        actors = [(self._list_item, 0.3), *[(self._deliver, 0.4)] * 3, *[(self._start_and_cancel, 1)] * 2]
        self._threads = [
            threading.Thread(target=self._repeat, args=(act, pause, random.Random(f"{seed} {number}")))
            for number, (act, pause) in enumerate(actors)
        ]
        for thread in self._threads:
            thread.start()

    def stop(self):
        self._stopped.set()
        for thread in self._threads:
            thread.join()
        # Its run will show that a poll has seen them all.
        self._list_item(1_000_000, None)

    def _repeat(self, act, pause, choose):
        while not self._stopped.wait(pause):
            act(next(self._numbers[act]), choose)

    def _list_item(self, number, choose):
        key, text, is_readable = f"item-{number}", TEXTS[number % len(TEXTS)], number % 7 != 0
        self._evidence.messages["polled"][key] = Message(text, True, is_readable)
        # The trigger's filter fails on an item with no size.
        self._source.items.append({"id": key, "text": text} | ({"size": 1} if is_readable else {}))

    def _deliver(self, number, choose):
        """As real senders do, it tries again after a failure, and now and then after a success."""
        key, text, acknowledged = f"delivery-{number}", TEXTS[number % len(TEXTS)], False
        for _ in range(SENDS_PER_DELIVERY):
            reply = self._post(choose, self._hook_path, {"id": key, "text": text}, {"Idempotency-Key": key})
            acknowledged |= reply is not None
            if acknowledged and choose.random() < 0.7:
                break
        self._evidence.messages["hooked"][key] = Message(text, acknowledged)

    def _start_and_cancel(self, number, choose):
        if run := self._post(choose, "/api/v1/workflows/cancelled/runs", {}, self._bearer):
            self._evidence.started.append(run["id"])
            time.sleep(choose.uniform(0, 0.5))
            if run := self._post(choose, f"/api/v1/runs/{run['id']}/cancel", {}, self._bearer):
                self._evidence.cancelled[run["id"]] = run["attempt"]

    def _post(self, choose, path, body, headers):
        return choose.choice(self._nodes).ask("POST", path, body, headers)
