"""The calls of Slack's Web API that a poll needs. Slack reports most failures inside an HTTP 200."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, Field, ValidationError

from tickwork.model.connection import Connection
from tickwork.model.values import Json
from tickwork.sources.base import PollContext, SourceError
from tickwork.sources.hosted_api import MAX_PAGES, ApiError, HostedApi

if TYPE_CHECKING:
    from tickwork.network.reply import Reply

_ADVICE = {
    "not_in_channel": "invite the app to the channel",
    "channel_not_found": "check the channel, and invite the app if it is private",
    "invalid_auth": "check the connection's token",
    "token_revoked": "install the app again, and give the connection its new token",
}


class _Outcome(BaseModel):
    ok: bool
    error: str = ""
    needed: str = ""


class _Identity(_Outcome):
    bot_id: str | None = None


class _Paging(BaseModel):
    next_cursor: str = ""


class _Paged(_Outcome):
    response_metadata: _Paging = Field(default_factory=_Paging)


class Posted(BaseModel, extra="allow"):
    """A message, read only as far as its place in the channel, so that an odd one cannot fail its page."""

    ts: str = Field(pattern=r"^\d{1,11}\.\d{6}$")

    @property
    def microseconds(self) -> int:
        return int(self.ts.replace(".", ""))


class HistoryPage(_Paged):
    messages: list[Posted]


class _Channel(BaseModel):
    id: str
    name: str = ""


class _Channels(_Paged):
    channels: list[_Channel]


_Page = TypeVar("_Page", bound=_Paged)


class Slack(HostedApi):
    def __init__(self, connection_name: str, context: PollContext) -> None:
        super().__init__(connection_name, context, "https://slack.com")
        self.base_url = self.base_url.removesuffix("/api") + "/api"

    def is_own(self, connection: Connection) -> bool:
        return connection.secret.startswith("xox")

    def failure(self, reply: "Reply") -> ApiError | None:
        try:
            outcome = _Outcome.model_validate_json(reply.content)
        except ValidationError:
            return None
        if outcome.ok:
            return None
        advice = f"give the app the scope {outcome.needed}" if outcome.needed else _ADVICE.get(outcome.error)
        message = f"Slack answered {outcome.error[:200]}" + (f": {advice}" if advice else "")
        return ApiError(message, reply.retry_after, reply.status)

    def own_bot_id(self) -> str | None:
        return self.get("/auth.test", _Identity).bot_id

    def channel_id(self, name: str) -> str:
        # One type at a time: each takes a scope of its own, and most apps have only the first.
        for kind in ("public_channel", "private_channel"):
            for page in self._pages("conversations.list", _Channels, {"types": kind, "exclude_archived": "true"}):
                for channel in page.channels:
                    if channel.name == name:
                        return channel.id
        raise SourceError(f'Slack shows the app no channel "#{name}"; invite the app if the channel is private')

    def history(self, channel_id: str, after: int, before: int) -> Iterator[HistoryPage]:
        """Newest first, between two times in microseconds, both left out."""
        window = {"channel": channel_id, "oldest": _timestamp(after), "latest": _timestamp(before)}
        return self._pages("conversations.history", HistoryPage, window)

    def _pages(self, method: str, shape: type[_Page], params: Mapping[str, Json]) -> Iterator[_Page]:
        token = None
        for _ in range(MAX_PAGES):
            page = self.get(f"/{method}", shape, {**params, "limit": 200, "cursor": token})
            yield page
            if not (token := page.response_metadata.next_cursor):
                return
        raise SourceError(f"Slack's {method} did not end within {MAX_PAGES:,} pages")


def _timestamp(microseconds: int) -> str:
    return "{}.{:06}".format(*divmod(microseconds, 1_000_000))
