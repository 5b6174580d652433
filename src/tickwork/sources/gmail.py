"""New mail in a Gmail account, by the Gmail API.

The mailbox's history names new mail, and the query is matched here, so Gmail's search may lag without loss. Search is
needed only for a stretch that history does not cover, and is then repeated until the index has had time to catch up.
"""

from collections.abc import Iterator
from itertools import chain, islice
from typing import ClassVar

from pydantic import BaseModel, Field

from tickwork.model.values import Json
from tickwork.sources.base import Item, Page, PollContext, SourceError
from tickwork.sources.hosted_api import ApiError
from tickwork.sources.mail.gmail_api import Gmail, Message, Reference
from tickwork.sources.mail.items import (
    MAX_PAGE_BYTES,
    SAMPLE_DOWNLOADS,
    SAMPLE_NEWEST,
    Delivery,
    MailSource,
    best_sample,
    mail_item,
)
from tickwork.sources.mail.query import Query, Term, required_terms
from tickwork.sources.mail.query_syntax import parse_query

_SEARCH_LAG = 15 * 60_000
_RESYNC_OVERLAP = 60 * 60_000
_QUEUE_LENGTH = 2000


class _Gap(BaseModel):
    """A stretch of time that history does not cover."""

    after: int
    search_until: int


class _Position(BaseModel):
    account: str
    history_id: int
    caught_up_at: int
    """When `history_id` was last the mailbox's own."""
    gap: _Gap | None = None
    queue: list[str] = []
    """Message ids to read, oldest first."""
    labelled: list[str] = []
    """Those in the queue that are new by being given the label, whatever their age."""
    more: bool = False
    """Whether the queue was too short for all that was found."""


class GmailSource(MailSource):
    kind: ClassVar[str] = "gmail"

    label: str | None = Field(
        default=None,
        min_length=1,
        description="Only mail with this label, also when it is added later. Without one, all received mail but spam.",
    )

    def poll(self, cursor: Json, context: PollContext) -> Page:
        gmail = Gmail(self.connection, context)
        position = _Position.model_validate(cursor) if cursor is not None else None
        if position is None or not position.queue:
            position = self._find_new(gmail, position, context)
        query = parse_query(self.query)
        items: list[Item] = []
        passed: list[str] = []
        size = 0
        for message_id in position.queue[: context.limit]:
            try:
                message = gmail.message(message_id)
            except SourceError:
                if not (items or passed):
                    raise
                break  # keep what the quota has paid for; the next poll meets the error first
            earliest = 0 if message_id in position.labelled else context.since or 0
            if message and message.internal_date >= earliest and (item := self._item(query, position.account, message)):
                items.append(item)
                size += len(message.raw)
            else:
                passed.append(_key(position.account, message_id))
            position.queue.remove(message_id)
            if size >= MAX_PAGE_BYTES:
                break
        return Page(items, position.model_dump(), len(position.queue) + position.more, passed)

    def sample(self, context: PollContext) -> Item | None:
        return best_sample(self._sample_candidates(Gmail(self.connection, context)))

    @property
    def origin(self) -> Json:
        return {"connection": self.connection, "label": self.label}

    def _find_new(self, gmail: Gmail, last: _Position | None, context: PollContext) -> _Position:
        # The profile comes first, so that history covers whatever arrives during a search.
        profile = gmail.profile()
        fresh = _Position(account=profile.email_address, history_id=profile.history_id, caught_up_at=context.now)
        if last and last.account == fresh.account and last.history_id == fresh.history_id and not last.gap:
            return fresh
        label_id = gmail.label_id(self.label) if self.label else None
        if last is None or last.account != fresh.account or not self._follow_history(gmail, label_id, last, fresh):
            after = max(context.since or 0, last.caught_up_at - _RESYNC_OVERLAP if last else 0)
            after = min(after, last.gap.after) if last and last.gap else after
            fresh.gap = _Gap(after=after, search_until=context.now + _SEARCH_LAG)
        found = fresh.queue
        if fresh.gap:
            words = f"after:{fresh.gap.after // 1000 - 1}" if fresh.gap.after > 1000 else ""
            found = list(gmail.search(words, label_id))[::-1] + found
        keys = {_key(fresh.account, message_id): message_id for message_id in found}
        unseen = context.unseen(keys)
        fresh.queue = [message_id for key, message_id in keys.items() if key in unseen]
        if fresh.gap and len(fresh.queue) > _QUEUE_LENGTH and not fresh.labelled:
            fresh.queue, fresh.more = fresh.queue[:_QUEUE_LENGTH], True  # the next search finds the rest again
        elif fresh.gap and context.now >= fresh.gap.search_until:
            fresh.gap = None
        return fresh

    def _follow_history(self, gmail: Gmail, label_id: str | None, last: _Position, fresh: _Position) -> bool:
        """Fill `fresh` with what has happened since `last`. False if Gmail no longer knows."""
        added: list[str] = []
        labelled: list[str] = []
        try:
            for page in gmail.history(last.history_id, label_id):
                for record in page.history:
                    added += [each.message.id for each in record.messages_added if self._covers(each.message)]
                    given = [each.message.id for each in record.labels_added if label_id in each.label_ids]
                    added += given
                    labelled += given
                if not page.next_page_token:
                    fresh.history_id = page.history_id
                elif page.history and len(added) >= _QUEUE_LENGTH:
                    fresh.history_id, fresh.caught_up_at, fresh.more = page.history[-1].id, last.caught_up_at, True
                    break
        except ApiError as error:
            if error.status == 404:
                return False
            raise
        fresh.queue, fresh.labelled, fresh.gap = added, labelled, last.gap
        return True

    def _covers(self, message: Reference) -> bool:
        labels = set(message.label_ids)
        is_only_sent = "SENT" in labels and "INBOX" not in labels and not self.label
        return not is_only_sent and not labels & {"DRAFT", "SPAM", "TRASH"}

    def _item(self, query: Query, account: str, message: Message) -> Item | None:
        if not self._covers(message):
            return None
        delivery = Delivery(_key(account, message.id), message.id, message.internal_date, message.size_estimate)
        try:
            content = message.content()
        except ValueError:
            content = b""
        if not content:
            return Item(delivery.key, {"id": message.id}, problem=f"Gmail sent no readable content for {message.id}")
        return mail_item(query, delivery, content)

    def _sample_candidates(self, gmail: Gmail) -> Iterator[Item | None]:
        account = gmail.profile().email_address
        label_id = gmail.label_id(self.label) if self.label else None
        query = parse_query(self.query)
        newest = gmail.search("", label_id)
        suggested = gmail.search(" ".join(map(_search_words, required_terms(query))), label_id)
        tried: set[str] = set()
        for message_id in chain(islice(newest, SAMPLE_NEWEST), suggested, newest):
            if message_id not in tried and (message := gmail.message(message_id)):
                yield self._item(query, account, message)
            tried.add(message_id)
            if len(tried) >= SAMPLE_DOWNLOADS:
                return


def _key(account: str, message_id: str) -> str:
    return f"{account}:{message_id}"


def _search_words(term: Term) -> str:
    if term.operator == "has":
        return "has:attachment"
    phrase = '"{}"'.format(term.value.replace('"', " "))
    return phrase if term.operator == "text" else f"{term.operator}:{phrase}"
