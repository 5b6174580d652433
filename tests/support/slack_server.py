"""Slack's Web API on loopback, with one channel, as its documentation describes it."""

from decimal import Decimal

from tests.support.web_server import Answer, WebServer
from tickwork.model.connection import Connection

CHANNEL_ID = "C0123ABCD"
OWN_BOT_ID = "B0OWN"
_TOKEN = "xoxb-local"


class SlackServer(WebServer):
    def __init__(self):
        super().__init__()
        self.messages = []
        self.page_size = 200
        self.is_member = True
        self.history_requests_left = float("inf")
        self.route("*", self._api)

    def connection(self, name="team"):
        return Connection(name, self.url(), secret=_TOKEN)

    def post(self, text, at, **more):
        """`at` is in milliseconds; the microseconds keep each `ts` unique."""
        ts = f"{at // 1000}.{at % 1000 * 1000 + len(self.messages) % 1000:06}"
        self.messages.append({"type": "message", "ts": ts, "user": "U1", "text": text, **more})
        return ts

    def _api(self, request):
        if request.headers.get("authorization") != f"Bearer {_TOKEN}":
            return _refusal("invalid_auth")
        if request.path == "/api/auth.test":
            return Answer(json={"ok": True, "bot_id": OWN_BOT_ID})
        if request.path == "/api/conversations.list":
            channels = [{"id": "C9", "name": "general"}, {"id": CHANNEL_ID, "name": "orders"}]
            return self._page("channels", channels, request.query)
        return self._history(request.query)

    def _history(self, query):
        if self.history_requests_left <= 0:
            return Answer(429, json={"ok": False, "error": "ratelimited"}, headers={"Retry-After": 42})
        self.history_requests_left -= 1
        if query["channel"] != CHANNEL_ID:
            return _refusal("channel_not_found")
        if not self.is_member:
            return _refusal("not_in_channel")
        oldest, latest = Decimal(query["oldest"]), Decimal(query["latest"])
        found = [message for message in self.messages if oldest < Decimal(message["ts"]) < latest]
        return self._page("messages", sorted(found, key=lambda each: Decimal(each["ts"]), reverse=True), query)

    def _page(self, name, entries, query):
        start = int(query.get("cursor", 0))
        end = start + min(self.page_size, int(query["limit"]))
        paging = {"next_cursor": str(end) if end < len(entries) else ""}
        return Answer(json={"ok": True, name: entries[start:end], "response_metadata": paging})


def _refusal(error):
    return Answer(json={"ok": False, "error": error})
