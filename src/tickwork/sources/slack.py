"""New messages in a Slack channel."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice
from typing import ClassVar

from pydantic import BaseModel, Field, ValidationError, field_validator

from tickwork.model.errors import InvalidInputError
from tickwork.model.values import Json
from tickwork.sources.base import Item, Page, PollContext, Source, SourceError
from tickwork.sources.slack_api import Posted, Slack

MESSAGES_AT_ONCE = 2000
_SAMPLE_PAGES = 5
_CHANNEL_ID = re.compile(r"(?:https://[\w.-]+\.slack\.com/(?:archives|client/\w+)/)?([CGD][A-Z0-9]{2,})(?:[/?].*)?")
_CHANNEL_NAME = re.compile(r"[#＃]?([^\s#＃/:]+)")
# The other subtypes are notices: someone joined, the topic changed.
_WRITTEN_SUBTYPES = (None, "bot_message", "file_share", "me_message", "thread_broadcast")


class _File(BaseModel):
    name: str | None = None
    mimetype: str | None = None
    permalink: str | None = None


class _Message(BaseModel):
    subtype: str | None = None
    text: str | None = None
    user: str | None = None
    bot_id: str | None = None
    thread_ts: str | None = None
    files: list[_File] = []


class _Position(BaseModel):
    channel_id: str
    own_bot_id: str | None
    after: int
    """Microseconds since the epoch, as are the ceilings."""
    ceilings: list[int] = []
    """Slack lists the newest first. A backlog too long for one poll is cut at these times, and read from the last."""


class SlackSource(Source):
    kind: ClassVar[str] = "slack"
    field_names: ClassVar[tuple[str, ...]] = ("id", "text", "user", "bot", "channel", "date", "thread", "files")

    connection: str = Field(min_length=1, description="The connection that holds the Slack app's bot token.")
    channel: str = Field(description="The channel's name, id or link. The app must be a member.")

    @field_validator("channel")
    @classmethod
    def _names_a_channel(cls, channel: str) -> str:
        if not _CHANNEL_ID.fullmatch(channel) and not _CHANNEL_NAME.fullmatch(channel):
            raise InvalidInputError('give the channel as a name ("#orders", in quotes), an id (C0123ABCD) or a link')
        return channel

    def poll(self, cursor: Json, context: PollContext) -> Page:
        slack = Slack(self.connection, context)
        position = self._start(slack, context) if cursor is None else _Position.model_validate(cursor)
        before = position.ceilings[-1] if position.ceilings else (context.now + 1) * 1000
        messages, is_whole = _read_window(slack, position, before)
        if not is_whole:
            position.ceilings.append(messages[0].microseconds + 1)
            return Page([], position.model_dump(), backlog=len(messages))
        # The position follows Slack's clock, never ours.
        position.after = messages[-1].microseconds if messages else position.after
        backlog = len(position.ceilings)
        position.ceilings = position.ceilings[:-1]
        items = [item for message in messages if (item := _item(message, position))]
        return Page(items, position.model_dump(), backlog)

    def sample(self, context: PollContext) -> Item | None:
        slack = Slack(self.connection, context)
        position = self._start(slack, context)
        for page in islice(slack.history(position.channel_id, 0, (context.now + 1) * 1000), _SAMPLE_PAGES):
            for message in sorted(page.messages, key=lambda each: -each.microseconds):
                if (item := _item(message, position)) and not item.problem:
                    return item
        return None

    @property
    def origin(self) -> Json:
        return {"connection": self.connection, "channel": self.channel}

    @property
    def connection_names(self) -> Iterable[str]:
        return (self.connection,)

    def _start(self, slack: Slack, context: PollContext) -> _Position:
        given = _CHANNEL_ID.fullmatch(self.channel)
        channel_id = given[1] if given else slack.channel_id(self.channel.lstrip("#＃").lower())
        after = max((context.since or 0) * 1000 - 1, 0)
        return _Position(channel_id=channel_id, own_bot_id=slack.own_bot_id(), after=after)


def _read_window(slack: Slack, position: _Position, before: int) -> tuple[list[Posted], bool]:
    """The newest messages up to `before`, oldest first, and whether they are all that there are."""
    messages: list[Posted] = []
    is_whole = True
    try:
        for page in slack.history(position.channel_id, position.after, before) if position.after < before else ():
            messages += page.messages
            if len(messages) >= MESSAGES_AT_ONCE and page.response_metadata.next_cursor:
                is_whole = False
                break
    except SourceError:
        # With two messages in hand the window can be cut, so even one request a minute gets through a backlog.
        if len(messages) < 2:
            raise
        is_whole = False
    return sorted(messages, key=lambda each: each.microseconds), is_whole


def _item(posted: Posted, position: _Position) -> Item | None:
    key = f"{position.channel_id}:{posted.ts}"
    try:
        message = _Message.model_validate(posted.model_extra)
    except ValidationError as error:
        field = error.errors()[0]["loc"][0]
        return Item(key, {"id": posted.ts}, problem=f'message {posted.ts} was not read: its "{field}" is malformed')
    # A workflow that answers in the channel must not start itself.
    if message.subtype not in _WRITTEN_SUBTYPES or (message.bot_id and message.bot_id == position.own_bot_id):
        return None
    fields = {
        "id": posted.ts,
        "text": (message.text or "").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"),
        "user": message.user or "",
        "bot": message.bot_id or "",
        "channel": position.channel_id,
        "date": datetime.fromtimestamp(posted.microseconds // 1_000_000, UTC).isoformat(),
        "thread": message.thread_ts or posted.ts,
        "files": [{"name": each.name, "type": each.mimetype, "url": each.permalink} for each in message.files],
    }
    return Item(key, fields)
