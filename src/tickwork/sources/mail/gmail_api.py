"""The calls of the Gmail API that a poll needs."""

from base64 import urlsafe_b64decode
from collections.abc import Iterator, Mapping
from typing import TypeVar
from urllib.parse import quote

from pydantic import Field

from tickwork.model.values import Json
from tickwork.network.errors import ReplyTooLargeError
from tickwork.sources.base import PollContext, SourceError
from tickwork.sources.google_api import GoogleApi, GoogleReply
from tickwork.sources.hosted_api import MAX_PAGES, ApiError
from tickwork.sources.mail.items import MAX_MAIL_BYTES
from tickwork.sources.mail.query import fold

_ME = "/gmail/v1/users/me"
_MAX_RAW_REPLY_BYTES = MAX_MAIL_BYTES * 4 // 3 + 64 * 1024
_DOWNLOAD_SECONDS = 300


class Profile(GoogleReply):
    email_address: str
    history_id: int


class Reference(GoogleReply):
    id: str
    label_ids: list[str] = Field(default_factory=list)


class Change(GoogleReply):
    message: Reference
    label_ids: list[str] = Field(default_factory=list)


class Record(GoogleReply):
    id: int
    messages_added: list[Change] = Field(default_factory=list)
    labels_added: list[Change] = Field(default_factory=list)


class _Paged(GoogleReply):
    next_page_token: str | None = None


class HistoryPage(_Paged):
    history: list[Record] = Field(default_factory=list)
    history_id: int


class _ListPage(_Paged):
    messages: list[Reference] = Field(default_factory=list)
    result_size_estimate: int
    """Unused, but required: it tells an empty list from some other JSON."""


class _Label(GoogleReply):
    id: str
    name: str


class _Labels(GoogleReply):
    labels: list[_Label]


class _Header(GoogleReply):
    name: str
    value: str = ""


class _Payload(GoogleReply):
    headers: list[_Header] = Field(default_factory=list)


class Message(Reference):
    internal_date: int
    size_estimate: int = 0
    raw: str = ""
    payload: _Payload = Field(default_factory=_Payload)

    def content(self) -> bytes:
        """The whole mail, or its headers if it was too large to download. Raises ValueError on broken base64."""
        if self.raw:
            return urlsafe_b64decode(self.raw + "==")
        return "".join(f"{each.name}: {' '.join(each.value.split())}\r\n" for each in self.payload.headers).encode()


_Page = TypeVar("_Page", bound=_Paged)


class Gmail:
    def __init__(self, connection_name: str, context: PollContext) -> None:
        self._api = GoogleApi(connection_name, context, "https://gmail.googleapis.com")

    def profile(self) -> Profile:
        return self._api.get(f"{_ME}/profile", Profile)

    def label_id(self, name: str) -> str:
        labels = self._api.get(f"{_ME}/labels", _Labels).labels
        for label in labels:
            if fold(name) == fold(label.name):
                return label.id
        names = ", ".join(label.name for label in labels[:50])
        raise SourceError(f'Gmail has no label "{name}". The labels are: {names}')

    def history(self, after: int, label_id: str | None) -> Iterator[HistoryPage]:
        """Oldest first. Raises ApiError with status 404 when `after` has expired."""
        types = ["messageAdded", "labelAdded"] if label_id else ["messageAdded"]
        return self._pages(
            "history", HistoryPage, {"startHistoryId": after, "historyTypes": types, "labelId": label_id}
        )

    def search(self, words: str, label_id: str | None) -> Iterator[str]:
        """Message ids, newest first."""
        for page in self._pages("messages", _ListPage, {"q": words or None, "labelIds": label_id}):
            yield from (message.id for message in page.messages)

    def message(self, message_id: str) -> Message | None:
        """None if it has been deleted."""
        path = f"{_ME}/messages/{quote(message_id, safe='')}"
        try:
            raw = {"format": "raw"}
            return self._api.get(path, Message, raw, max_bytes=_MAX_RAW_REPLY_BYTES, timeout=_DOWNLOAD_SECONDS)
        except ApiError as error:
            if error.status == 404:
                return None
            if not isinstance(error.__cause__, ReplyTooLargeError):
                raise
        described = self._api.get(path, Message, {"format": "metadata"})
        described.size_estimate = max(described.size_estimate, MAX_MAIL_BYTES + 1)
        return described

    def _pages(self, resource: str, shape: type[_Page], params: Mapping[str, Json]) -> Iterator[_Page]:
        token = None
        for _ in range(MAX_PAGES):
            page = self._api.get(f"{_ME}/{resource}", shape, {**params, "maxResults": 500, "pageToken": token})
            yield page
            # A page may be empty and still have a next one.
            if not (token := page.next_page_token):
                return
        raise SourceError(f"Gmail's list of {resource} did not end within {MAX_PAGES:,} pages")
