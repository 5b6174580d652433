"""The `feed` source: each entry of an RSS or Atom feed once, however the feed is sorted, dated or edited."""

import calendar
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import urljoin
from xml.sax import SAXException

from tickwork.model.values import Json
from tickwork.sources.base import UNDATED, Item, Page, PollContext, failing_the_poll, is_in_doubt
from tickwork.sources.keys import digest, key_of
from tickwork.sources.polled_url import FULL_READ_EVERY_MS, PolledUrl, conditions_from

if TYPE_CHECKING:
    from tickwork.network.http import Reply

_ACCEPT = {"Accept": "application/atom+xml, application/rss+xml, application/xml;q=0.9, */*;q=0.1"}
_HIGH_REFERENCE = re.compile(rb"&#([0-9]{5,}|[xX][0-9a-fA-F]{4,});")
_BACKDATED = "the entry is dated before all that the first poll saw, so it is taken for an old one come back into view"
# What these labels mean to the programs that write them, and to browsers.
_LABEL = re.compile(r"""(?i)\b((?:charset|encoding)\s*=\s*["']?)(shift[_-]jis|(?:x-)?sjis|windows-31j|euc-jp|gbk)\b""")
_SUPERSETS = {"euc-jp": "euc_jis_2004", "gbk": "gb18030"}
_CLOSING_TAG = re.compile(rb"</(\w+:)?(rss|feed|RDF)\s*>")


@dataclass(frozen=True, slots=True)
class _Position:
    read_at: int
    conditions: dict[str, str]
    size: int
    horizon: int | None
    """Entries dated before this had already scrolled out of the feed when the trigger started."""


@dataclass(frozen=True, slots=True)
class _Entry:
    item: Item
    other_keys: list[str]
    """What the key may become as entries that resemble this one come and go."""
    time: int | None


class FeedSource(PolledUrl):
    kind: ClassVar[str] = "feed"
    field_names: ClassVar[tuple[str, ...]] = (
        *("id", "title", "link", "author", "summary", "content"),
        *("published", "updated", "categories", "enclosures", "feed"),
    )

    @property
    def origin(self) -> Json:
        return self.url

    def poll(self, cursor: Json, context: PollContext) -> Page:
        last = _Position(**cursor) if cursor else None
        conditions = last.conditions if last and context.now < last.read_at + FULL_READ_EVERY_MS else {}
        with failing_the_poll():
            reply = self.request(context, self.url, {**_ACCEPT, **conditions})
            if reply.status == 304 and conditions:
                return Page([], cursor)
            entries = _entries(reply)
        unseen = context.unseen([key for entry in entries for key in (entry.item.key, *entry.other_keys)])
        new = {
            entry.item.key: entry.item
            for entry in entries
            if entry.item.key in unseen and not _is_old(entry, last, len(entries), context.since)
        }
        horizon = last.horizon if last else _horizon(entries, context.since)
        position = _Position(context.now, conditions_from(reply), len(entries), horizon)
        old = [entry for entry in entries if entry.item.key in unseen and entry.item.key not in new]
        doubtful = [
            replace(entry.item, problem=_BACKDATED if last else UNDATED)
            for entry in old
            if last or is_in_doubt(entry.time, context.since or 0)
        ]
        return Page(list(new.values()), asdict(position), passed=sorted(unseen - new.keys()), doubtful=doubtful)

    def sample(self, context: PollContext) -> Item | None:
        with failing_the_poll():
            entries = _entries(self.request(context, self.url, _ACCEPT))
        return entries[-1].item if entries else None


def _horizon(entries: list[_Entry], since: int | None) -> int | None:
    times = [entry.time for entry in entries if entry.time is not None]
    return min(since, *times) if times and since is not None else None


def _is_old(entry: _Entry, last: _Position | None, size: int, since: int | None) -> bool:
    if last is None:
        return since is not None and (entry.time is None or entry.time < since)
    # Later on a date proves little, since publishers backdate. But deleting an entry from a feed of fixed length
    # pulls an old one back into view.
    return size <= last.size and last.horizon is not None and entry.time is not None and entry.time < last.horizon


def _entries(reply: "Reply") -> list[_Entry]:
    """Oldest first."""
    import feedparser

    content = _HIGH_REFERENCE.sub(_legal_reference, reply.raise_for_status().content)
    declaration, end, rest = content.partition(b">")
    content = _widened(declaration.decode("latin-1")).encode("latin-1") + end + rest
    # No other header is passed: Content-Location would change the ids.
    headers = {"content-type": _widened(reply.headers.get("content-type", "application/xml"))}
    try:
        parsed = feedparser.parse(io.BytesIO(content), response_headers=headers)
    except (ArithmeticError, AssertionError, LookupError, RecursionError, ValueError):
        raise reply.unexpected("a feed that can be read") from None
    if not parsed.get("version"):
        raise reply.unexpected("an RSS or Atom feed")
    if isinstance(parsed.get("bozo_exception"), SAXException) and not _CLOSING_TAG.search(content):
        raise reply.unexpected("a whole feed, since it stops short")

    listed = parsed.entries[::-1]
    fields = [_fields(entry, parsed.feed.get("title", ""), str(reply.url)) for entry in listed]
    ladders = [_keys(entry, each) for entry, each in zip(listed, fields, strict=True)]
    uses = Counter(key for ladder in ladders for key in ladder)
    entries = []
    for entry, each, ladder in zip(listed, fields, ladders, strict=True):
        key = next((key for key in ladder if uses[key] == 1), ladder[-1])
        is_blank = not any(each[name] for name in ("id", "title", "link", "content", "enclosures"))
        item = Item(key, {**each, "id": each["id"] or key}, problem="the entry is empty" if is_blank else None)
        moment = _moment(entry, "published") or _moment(entry, "updated")
        time = int(moment.timestamp()) * 1000 if moment else None
        entries.append(_Entry(item, [other for other in ladder if other != key], time))
    return sorted(entries, key=lambda entry: (entry.time is None, entry.time or 0))


def _widened(declaration: str) -> str:
    """Python's Shift_JIS lacks ① and 髙, and one such character would garble the whole feed."""
    return _LABEL.sub(lambda label: label[1] + _SUPERSETS.get(label[2].lower(), "cp932"), declaration)


def _legal_reference(reference: re.Match[bytes]) -> bytes:
    """One reference to no character, such as half of an emoji, would make feedparser give up on every entry."""
    digits = reference[1][:20]
    code = int(digits) if digits.isdigit() else int(digits[1:], 16)
    return b"&#xFFFD;" if 0xD800 <= code <= 0xDFFF or code > 0x10FFFF else reference[0]


def _keys(entry: Any, fields: dict[str, Json]) -> list[str]:
    """From the key that best survives an edit to the one that best tells entries apart."""
    if fields["id"]:
        return [key_of(fields["id"])]
    enclosures = [each["url"] for each in fields["enclosures"]]
    marks = [entry.get("link"), enclosures, fields["published"], fields["title"], fields["content"]]
    present = [mark for mark in marks if mark] or [""]
    return [digest(present[:length]) for length in range(1, len(present) + 1)]


def _fields(entry: Any, feed_title: str, base: str) -> dict[str, Json]:
    published, updated = _moment(entry, "published"), _moment(entry, "updated")
    published, updated = published or updated, updated or published
    summary, link = entry.get("summary", ""), entry.get("link", "")
    if entry.get("guidislink") and link == entry.get("id") and not link.startswith(("http://", "https://")):
        link = ""  # feedparser offers any id as the link
    return {
        "id": entry.get("id", ""),
        "title": entry.get("title", ""),
        "link": _absolute(link, base),
        "author": entry.get("author", ""),
        "summary": summary,
        "content": next((each["value"] for each in entry.get("content", ()) if each.get("value")), summary),
        "published": published.isoformat() if published else None,
        "updated": updated.isoformat() if updated else None,
        "categories": [tag["term"] for tag in entry.get("tags", ()) if tag.get("term")],
        "enclosures": [
            {"url": _absolute(each.get("href", ""), base), "type": each.get("type", "")}
            for each in entry.get("links", ())
            if each.get("rel") == "enclosure"
        ],
        "feed": feed_title,
    }


def _moment(entry: Any, name: str) -> datetime | None:
    # Through dict, because feedparser's own lookup warns when it substitutes one date for the other.
    parts = dict.get(entry, f"{name}_parsed")
    with suppress(OverflowError, ValueError):
        return datetime.fromtimestamp(calendar.timegm(parts), UTC) if parts else None
    return None


def _absolute(link: str, base: str) -> str:
    """The feed's own URL may hold a token in its query, which a link must not inherit."""
    with suppress(ValueError):
        return urljoin(base.partition("?")[0], link) if link else ""
    return link
