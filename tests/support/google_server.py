"""Google's token endpoint, Gmail API and Sheets API on loopback, as their documentation describes them."""

import hashlib
import re
import uuid
from base64 import urlsafe_b64encode
from dataclasses import dataclass
from email import message_from_bytes, policy
from urllib.parse import parse_qs, parse_qsl, unquote, urlsplit

from tests.support.web_server import Answer, WebServer
from tickwork.model.connection import Connection

SPREADSHEET_ID = "1AbC_def-2"


def google_error(status, reason, headers=None):
    error = {"code": status, "message": f"Because of {reason}.", "errors": [{"domain": "global", "reason": reason}]}
    return Answer(status, json={"error": error}, headers=headers or {})


@dataclass
class StoredMail:
    raw: bytes
    at: int
    labels: list
    searchable: bool


class GoogleServer(WebServer):
    """Lists come in pages of `page_size`, each after an empty page."""

    def __init__(self):
        super().__init__()
        self.address = "office@example.com"
        self.page_size = 500
        self.mails = {}
        self.labels = {"INBOX": "INBOX", "Label_1": "請求書"}
        self.tabs = {"Orders": (0, [])}
        self.refresh_token = uuid.uuid4().hex
        self.access_tokens = set()
        self.downloads_left = float("inf")
        self._history = []
        self._history_id = self._oldest_history_id = 1000
        self._challenges = {}
        self.route("/token", self._token)
        self.route("*", self._api)

    def connection(self, name="office"):
        grant = {"client_id": "id", "client_secret": "hush", "refresh_token": self.refresh_token}
        return Connection(name, self.url(), extra={"token_url": self.url("/token"), **grant})

    def deliver(self, raw, at, labels=("INBOX",), searchable=True):
        message_id = f"{len(self._history) + 4096:x}{uuid.uuid4().hex[:8]}"
        self.mails[message_id] = StoredMail(raw, at, list(labels), searchable)
        self._record("messagesAdded", {"message": {"id": message_id, "labelIds": list(labels)}})
        return message_id

    def add_label(self, message_id, label):
        self.mails[message_id].labels.append(label)
        message = {"id": message_id, "labelIds": list(self.mails[message_id].labels)}
        self._record("labelsAdded", {"message": message, "labelIds": [label]})

    def expire_history(self):
        self._oldest_history_id = self._history_id

    def approve(self, consent_url):
        """What the person's browser brings to the redirect address."""
        asked = dict(parse_qsl(urlsplit(consent_url).query))
        code = uuid.uuid4().hex
        self._challenges[code] = asked["code_challenge"], asked["redirect_uri"]
        return {"state": asked["state"], "code": code, "scope": asked["scope"]}

    def _record(self, kind, change):
        self._history_id += 7
        self._history.append({"id": str(self._history_id), "messages": [change["message"]], kind: [change]})

    def _token(self, request):
        form, granted = request.form, {"access_token": uuid.uuid4().hex, "expires_in": 3599}
        if form["grant_type"] == "authorization_code":
            challenge = _base64(hashlib.sha256(form["code_verifier"].encode()).digest())
            valid = self._challenges.pop(form["code"], None) == (challenge, form["redirect_uri"])
            granted["refresh_token"] = self.refresh_token
        else:
            valid = form["refresh_token"] == self.refresh_token
        if not valid:
            return Answer(400, json={"error": "invalid_grant"})
        self.access_tokens.add(granted["access_token"])
        return Answer(json=granted)

    def _api(self, request):
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.access_tokens:
            return google_error(401, "authError")
        match request.path.strip("/").removeprefix("gmail/v1/users/me/").split("/"):
            case ["profile"]:
                return Answer(json={"emailAddress": self.address, "historyId": str(self._history_id)})
            case ["labels"]:
                return Answer(json={"labels": [{"id": key, "name": name} for key, name in self.labels.items()]})
            case ["history"]:
                return self._list_history(request)
            case ["messages"]:
                return self._list_messages(request.query)
            case ["messages", message_id] if message_id in self.mails:
                return self._message(message_id, request.query["format"])
            case ["v4", "spreadsheets", found] if found == SPREADSHEET_ID:
                tabs = [{"properties": {"sheetId": tab, "title": title}} for title, (tab, _) in self.tabs.items()]
                return Answer(json={"sheets": tabs})
            case ["v4", "spreadsheets", found, "values", wanted] if found == SPREADSHEET_ID:
                return self._values(unquote(wanted))
        return google_error(404, "notFound")

    def _list_history(self, request):
        start, label = int(request.query["startHistoryId"]), request.query.get("labelId")
        if start < self._oldest_history_id:
            return google_error(404, "notFound")
        types = parse_qs(urlsplit(request.target).query)["historyTypes"]
        records = [
            record
            for record in self._history
            if int(record["id"]) > start
            and ("messageAdded" if "messagesAdded" in record else "labelAdded") in types
            and label in (None, *record["messages"][0]["labelIds"])
        ]
        return self._page("history", records, request.query, historyId=str(self._history_id))

    def _list_messages(self, query):
        after = re.search(r"after:(\d+)", query.get("q", ""))
        subject = re.search(r'subject:"(.*?)"', query.get("q", ""))
        found = [
            {"id": message_id, "threadId": message_id}
            for message_id, mail in reversed(self.mails.items())
            if mail.searchable
            and not {"SPAM", "TRASH"} & set(mail.labels)
            and query.get("labelIds") in (None, *mail.labels)
            and (not after or mail.at // 1000 > int(after[1]))
            and (not subject or subject[1].encode() in mail.raw)
        ]
        return self._page("messages", found, query, resultSizeEstimate=201)

    def _page(self, name, entries, query, **reply):
        step = int(query.get("pageToken", 0))
        start = step // 2 * self.page_size
        if step % 2:
            reply[name] = entries[start : start + self.page_size]
        if start + step % 2 * self.page_size < len(entries):
            reply["nextPageToken"] = str(step + 1)
        return Answer(json=reply)

    def _message(self, message_id, form):
        if self.downloads_left <= 0:
            return google_error(429, "rateLimitExceeded", {"Retry-After": 17})
        self.downloads_left -= 1
        mail = self.mails[message_id]
        reply = {"id": message_id, "labelIds": mail.labels, "internalDate": str(mail.at), "sizeEstimate": len(mail.raw)}
        if form == "raw":
            return Answer(json={**reply, "raw": _base64(mail.raw)})
        headers = message_from_bytes(mail.raw.partition(b"\r\n\r\n")[0], policy=policy.default).items()
        return Answer(json={**reply, "payload": {"headers": [{"name": k, "value": str(v)} for k, v in headers]}})

    def _values(self, wanted):
        title = wanted[1:-1].replace("''", "'")
        if title not in self.tabs:
            return Answer(400, json={"error": {"code": 400, "message": f"Unable to parse range: {wanted}"}})
        rows = _trimmed([_trimmed(row, "") for row in self.tabs[title][1]], [])
        return Answer(json={"range": f"{wanted}!A1:Z1000", **({"values": rows} if rows else {})})


def _trimmed(entries, empty):
    entries = list(entries)
    while entries and entries[-1] == empty:
        entries.pop()
    return entries


def _base64(content):
    return urlsafe_b64encode(content).rstrip(b"=").decode()
