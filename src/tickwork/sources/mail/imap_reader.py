"""Walks a folder by UID, so that each delivery is an item once, even when the folder is recreated."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from pydantic import BaseModel

from tickwork.model.values import Json
from tickwork.schedules.days import DAY_MS
from tickwork.sources.base import Item, Page, PollContext
from tickwork.sources.mail.imap_folder import SUMMARIES_AT_ONCE, DownloadRefusedError, Folder, Summary
from tickwork.sources.mail.items import (
    MAX_MAIL_BYTES,
    MAX_PAGE_BYTES,
    SAMPLE_DOWNLOADS,
    SAMPLE_NEWEST,
    best_sample,
    headers_rule_out,
    mail_item,
    problem_item,
)
from tickwork.sources.mail.query import Query, required_terms

_DOWNLOAD_TRIES = 3
_SAMPLE_HEADERS = 5000
_SAME_SECOND = "it arrived in the second in which the trigger started, and may be from before"


class _Recovery(BaseModel):
    """After a folder is recreated, old mail may keep coming back under new UIDs for hours."""

    floor: int | None
    """Mail from before this time had been dealt with."""
    until: int
    copies: dict[str, int] = {}
    """How many mails of each fingerprint the new folder has shown."""


class _Position(BaseModel):
    folder: str
    uid: int = 0
    found_up_to: int
    """Mail up to this UID was already there when we met the folder, and is judged by its date."""
    caught_up_at: int | None = None
    refusals: int = 0
    recovery: _Recovery | None = None


def read_page(folder: Folder, query: Query, cursor: Json, context: PollContext) -> Page:
    position = _position(folder, cursor, context)
    waiting = _waiting(folder, position, context)
    summaries = folder.summaries(waiting[:SUMMARIES_AT_ONCE])
    marks = _Marks(summaries, position.recovery, context)
    items: list[Item] = []
    doubtful: list[Item] = []
    downloads = size = 0
    for summary in summaries:
        if downloads >= context.limit or size >= MAX_PAGE_BYTES:
            break
        is_old = marks.is_known(summary) or _is_old(folder, summary, position, context)
        if is_old is None:
            if item := problem_item(query, summary.delivery, summary.headers, _SAME_SECOND):
                doubtful.append(item)
        elif not is_old and not headers_rule_out(query, summary.headers):
            try:
                item = _read(folder, query, summary)
            except DownloadRefusedError as error:
                position.refusals += 1
                if position.refusals < _DOWNLOAD_TRIES:
                    return Page(items, position.model_dump(), passed=marks.taken, doubtful=doubtful)
                item = problem_item(query, summary.delivery, summary.headers, str(error))
            downloads += 1
            if item:
                items.append(item)
                size += min(summary.delivery.size, MAX_MAIL_BYTES)
        marks.take(summary)
        position.uid, position.refusals = summary.uid, 0
    else:
        position.uid = max([position.uid, *waiting[:SUMMARIES_AT_ONCE]])
    backlog = sum(uid > position.uid for uid in waiting)
    if not backlog:
        position.uid, position.caught_up_at = max(position.uid, folder.top_uid), context.now
        if position.recovery and context.now > position.recovery.until:
            position.recovery = None
    return Page(items, position.model_dump(), backlog, marks.taken, doubtful)


def read_sample(folder: Folder, query: Query) -> Item | None:
    return best_sample(_sample_candidates(folder, query))


def _position(folder: Folder, cursor: Json, context: PollContext) -> _Position:
    if cursor is None:
        return _Position(folder=folder.identity, found_up_to=folder.top_uid)
    last = _Position.model_validate(cursor)
    # Some servers start their UIDs again and forget to change UIDVALIDITY.
    if last.folder == folder.identity and (folder.uid_next is None or last.uid < folder.uid_next):
        return last
    floor = None if context.since is None else context.since // 1000 * 1000
    if last.caught_up_at is not None:
        floor = max(floor or 0, last.caught_up_at - DAY_MS)
    recovery = _Recovery(floor=floor, until=context.now + DAY_MS)
    return _Position(
        folder=folder.identity, found_up_to=folder.top_uid, caught_up_at=last.caught_up_at, recovery=recovery
    )


def _waiting(folder: Folder, position: _Position, context: PollContext) -> list[int]:
    floor = position.recovery.floor if position.recovery else context.since
    found = folder.uids(position.uid, position.found_up_to, floor)
    return found + folder.uids(max(position.uid, position.found_up_to), folder.top_uid)


def _is_old(folder: Folder, summary: Summary, position: _Position, context: PollContext) -> bool | None:
    """None when it cannot be told."""
    floor = position.recovery.floor if position.recovery else None
    if floor is not None and summary.first_arrived_at < floor:
        return True
    if context.since is None:
        return False
    start_was_ahead = position.caught_up_at is not None and position.caught_up_at < context.since
    return (summary.uid <= position.found_up_to or start_was_ahead) and folder.arrived_before(summary, context.since)


def _read(folder: Folder, query: Query, summary: Summary) -> Item | None:
    raw = summary.headers if summary.delivery.size > MAX_MAIL_BYTES else folder.download(summary.uid)
    if raw is None:
        return problem_item(query, summary.delivery, summary.headers, "it was deleted during the poll")
    return mail_item(query, summary.delivery, raw)


def _sample_candidates(folder: Folder, query: Query) -> Iterator[Item | None]:
    downloads = 0
    for uids in _sample_batches(folder, query):
        for summary in folder.summaries(uids):
            if headers_rule_out(query, summary.headers):
                continue
            with suppress(DownloadRefusedError):
                yield _read(folder, query, summary)
            downloads += 1
            if downloads >= SAMPLE_DOWNLOADS:
                return


def _sample_batches(folder: Folder, query: Query) -> Iterator[Sequence[int]]:
    """The newest few, then what the server's search suggests, then the rest, each newest first."""
    uids = folder.uids(0, folder.top_uid)[::-1]
    newest = uids[:SAMPLE_NEWEST]
    yield newest
    suggested = folder.likely_matches(required_terms(query))[::-1]
    rest = list(dict.fromkeys(newest + suggested + uids[:_SAMPLE_HEADERS]))[len(newest) : _SAMPLE_HEADERS]
    for start in range(0, len(rest), SUMMARIES_AT_ONCE):
        yield rest[start : start + SUMMARIES_AT_ONCE]


class _Marks:
    """Second keys that outlive UIDs: `fingerprint#n` says that the nth mail of that fingerprint was dealt with."""

    def __init__(self, summaries: Sequence[Summary], recovery: _Recovery | None, context: PollContext) -> None:
        self.taken: list[str] = []
        self._recovering = recovery is not None
        self._copies = recovery.copies if recovery else {}
        self._unseen = context.unseen
        firsts = [f"{summary.fingerprint}#1" for summary in summaries]
        unseen = context.unseen(firsts) if firsts else set()
        self._is_unseen = {mark: mark in unseen for mark in firsts}

    def is_known(self, summary: Summary) -> bool:
        return self._recovering and self._was_taken(self._next(summary))

    def take(self, summary: Summary) -> None:
        while True:
            mark = self._next(summary)
            self._copies[summary.fingerprint] = self._copies.get(summary.fingerprint, 0) + 1
            if self._recovering or not self._was_taken(mark):
                self.taken.append(mark)
                return

    def _next(self, summary: Summary) -> str:
        return f"{summary.fingerprint}#{self._copies.get(summary.fingerprint, 0) + 1}"

    def _was_taken(self, mark: str) -> bool:
        return not (self._is_unseen[mark] if mark in self._is_unseen else self._unseen([mark]))
