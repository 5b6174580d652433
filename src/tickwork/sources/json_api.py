"""The `json` source: the items of any HTTP API that lists them as JSON.

Such a list has no cursor, so an item is new when its key is. The cursor only saves requests, and holds the place in a
list that is too long for one poll.
"""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import ClassVar, Literal

from pydantic import Field

from tickwork.model.values import Json
from tickwork.sources.base import UNDATED, Item, Page, PollContext, SourceError, failing_the_poll, is_in_doubt
from tickwork.sources.json_paging import Paging, Place
from tickwork.sources.json_paths import find
from tickwork.sources.keys import digest, key_of
from tickwork.sources.polled_url import FULL_READ_EVERY_MS, PolledUrl, conditions_from

MAX_PAGES = 10_000
PAGES_PER_POLL = 100
_BYTES_PER_POLL = 32 * 1024 * 1024
_SECONDS_PER_POLL = 60
_PLACE_KEEPS_MS = 600_000  # page tokens expire
_EDITED = "only the edited request lists this, and nothing shows that it is new; set `time` to tell"


@dataclass(frozen=True, slots=True)
class _Position:
    read_whole_at: int | None = None
    """None until the items from before the trigger's start have all been met."""
    conditions: dict[str, str] = field(default_factory=dict)
    resume: Json = None
    """The next page of an unfinished reading of the whole list."""
    pages_read: int = 0
    paused_at: int = 0
    request: dict[str, Json] = field(default_factory=dict)
    """The settings that narrow the list, as they were at the last poll."""
    edits: int = 0
    """How often they have changed. Each list has keys of its own, since its ids may belong to other things."""
    caught_up_at: int | None = None
    awaited: list[str] = field(default_factory=list)
    """After an edit, the ids that were new in the former list."""

    def key(self, item_id: str, edits_ago: int = 0) -> str:
        edit = self.edits - edits_ago
        return f"edit {edit}/{item_id}" if edit else item_id


@dataclass(frozen=True, slots=True)
class _Listing:
    """One page of the API."""

    items: list[Item]
    following: Place | None
    conditions: dict[str, str]
    size: int


class JsonSource(PolledUrl):
    kind: ClassVar[str] = "json"
    field_names: ClassVar[tuple[str, ...]] = ()  # whatever the API gives

    query: dict[str, Json] = Field(default={}, description="Parameters to add to the URL.")
    body: Json = Field(default=None, description="JSON to POST, for an API that searches that way.")
    items: str = Field(default="", description="The path of the list in the reply, unless the reply is the list.")
    key: str | list[str] | None = Field(
        default=None, description="The path of an item's id, or several. Without one, any change makes an item new."
    )
    time: str | None = Field(default=None, description="The path of an item's creation time.")
    order: Literal["oldest_first", "newest_first"] = Field(
        default="oldest_first", description="How the API sorts. Newest first, paging stops at a page with nothing new."
    )
    paging: Paging = Field(default=Paging.model_construct(), description="How to reach the next page.")

    @property
    def origin(self) -> Json:
        return [self.url.partition("?")[0], self.items, self.key]

    def poll(self, cursor: Json, context: PollContext) -> Page:
        position = self._position(cursor, context)
        starting = position.read_whole_at is None
        whole = bool(position.resume) or context.now >= (position.read_whole_at or 0) + FULL_READ_EVERY_MS or starting
        resuming = position.resume and context.now < position.paused_at + _PLACE_KEEPS_MS
        place = Place(**position.resume) if resuming else self.paging.start
        pages = position.pages_read if resuming else 0
        conditions = position.conditions
        stops_early = self.order == "newest_first" and not whole

        new: dict[str, Item] = {}
        unread = None
        for listing, spent in _budgeted(self._listings(place, context, {} if whole else conditions)):
            if (pages := pages + 1) > MAX_PAGES:
                raise SourceError(f"the list has more than {MAX_PAGES:,} pages; narrow it with `query`")
            if pages == 1:
                # The first page speaks for the others only if new items land on it.
                conditions = listing.conditions if self.order == "newest_first" or not listing.following else {}
            unseen = _unseen(listing.items, position, context)
            new.update((item.key, item) for item in unseen)
            if stops_early and listing.items and not unseen:
                break
            if spent and listing.following:
                unread = listing.following
                break

        if unread and stops_early:
            # If these were kept and the cursor were not, the next poll would stop at them and miss the rest.
            return Page([], asdict(replace(position, resume=asdict(place), paused_at=context.now)), len(new) or 1)
        items = self._oldest_first(list(new.values()))
        old, doubtful = self._old(items, position, context) if starting else (set(), [])
        position = replace(position, conditions=conditions, resume=None, pages_read=0)
        if unread:
            position = replace(position, resume=asdict(unread), pages_read=pages, paused_at=context.now)
        else:
            read_whole_at = context.now if whole else position.read_whole_at
            position = replace(position, read_whole_at=read_whole_at, caught_up_at=context.now, awaited=[])
        items = [
            Item(position.key(item.key), item.fields, problem=item.problem) for item in items if item.key not in old
        ]
        return Page(items, asdict(position), 1 if unread else 0, list(map(position.key, old)), doubtful)

    def sample(self, context: PollContext) -> Item | None:
        items: list[Item] = []
        for listing, spent in _budgeted(self._listings(self.paging.start, context, {})):
            items += listing.items
            if spent or (items and self.order == "newest_first"):
                break
        return self._oldest_first(items)[-1] if items else None

    def _position(self, cursor: Json, context: PollContext) -> _Position:
        request = self.model_dump(mode="json", include={"url", "query", "body", "paging"})
        last = _Position(**cursor) if cursor else _Position(request=request)
        if last.request == request:
            return last
        if last.read_whole_at is None:
            return replace(last, request=request, resume=None)
        # The former request alone can tell what has come since the last poll. It may be what the edit repairs.
        former = self.model_copy(update={**last.request, "paging": Paging.model_validate(last.request["paging"])})
        awaited: list[str] = []
        with suppress(SourceError):
            for listing, spent in _budgeted(former._listings(former.paging.start, context, {})):
                awaited += [item.key for item in _unseen(listing.items, last, context)]
                if spent:
                    break
        return _Position(request=request, edits=last.edits + 1, caught_up_at=last.caught_up_at, awaited=awaited)

    def _old(self, items: list[Item], position: _Position, context: PollContext) -> tuple[set[str], list[Item]]:
        """On the first reading of a list: the ids that start nothing, and the items among them that may be new."""
        times = {item.key: self._time_of(item) for item in items}
        if self.time and items and all(each is None for each in times.values()):
            raise SourceError(f'no item has an ISO 8601 or Unix time at "{self.time}"')
        since = position.caught_up_at if position.edits else context.since
        if since is None:
            return set(), []
        unmet = _unseen(items, position, context, edits_ago=1) if position.edits else items
        new = {*position.awaited, *(item.key for item in unmet if (times[item.key] or 0) >= since)}
        reason = _EDITED if position.edits else UNDATED
        doubtful = [item for item in unmet if item.key not in new and is_in_doubt(times[item.key], since)]
        return times.keys() - new, [replace(item, problem=reason) for item in doubtful]

    def _listings(self, place: Place | None, context: PollContext, conditions: dict[str, str]) -> Iterator[_Listing]:
        """The pages from `place` on, and none if the server says that nothing has changed."""
        visited = set()
        previous: list[Json] = []
        while place:
            visited.add(place)
            params = None if place.link else {**self.query, **self.paging.params(place)}
            headers = {"Accept": "application/json, */*;q=0.1", **conditions}
            with failing_the_poll():
                reply = self.request(context, place.link or self.url, headers, params, self.body)
                past_the_end = reply.status == 404 and self.paging.counts and place != self.paging.start
                if past_the_end or (reply.status == 304 and conditions):
                    return
                document = reply.raise_for_status().json()
                values = find(document, self.items)
                if not isinstance(values, list):
                    raise reply.unexpected(self._wanted(document))
                if self.paging.counts and values and values == previous:
                    return  # some APIs answer every page past the end with the last one
                place = self.paging.after(place, reply, document, len(values))
            if place in visited:
                place = None
            validators = conditions_from(reply) if self.body is None else {}
            yield _Listing(self._read(values), place, validators, len(reply.content))
            previous, conditions = values, {}

    def _wanted(self, document: Json) -> str:
        wanted = f'JSON with a list at "{self.items}"' if self.items else "a list"
        members = document.items() if isinstance(document, dict) else ()
        lists = [name for name, value in members if isinstance(value, list) and "error" not in name]
        return f"{wanted} (try `items: {lists[0][:60]}`)" if lists else wanted

    def _read(self, values: list[Json]) -> list[Item]:
        paths = [self.key] if isinstance(self.key, str) else self.key or []
        copies: Counter[str] = Counter()
        items = []
        for value in values:
            fields = value if isinstance(value, dict) else {"value": value}
            parts = [find(fields, path) for path in paths]
            missing = next((path for path, part in zip(paths, parts, strict=True) if part in (None, "")), None)
            if parts and missing is None:
                items.append(Item(key_of(parts[0] if len(parts) == 1 else list(map(key_of, parts))), fields))
                continue
            content = digest(value)
            copies[content] += 1
            problem = None if missing is None else f'the item has no "{missing}", which is its key'
            items.append(Item(f"{content}#{copies[content]}", fields, problem=problem))
        return items

    def _oldest_first(self, items: list[Item]) -> list[Item]:
        ordered = items[::-1] if self.order == "newest_first" else items
        return sorted(ordered, key=lambda item: self._time_of(item) or 0) if self.time else ordered

    def _time_of(self, item: Item) -> float | None:
        """Milliseconds since the epoch, from ISO 8601 or from Unix seconds or milliseconds."""
        value = find(item.fields, self.time) if self.time else None
        if value is None:
            return None
        try:
            return float(value) * (1 if float(value) > 1e11 else 1000)
        except (OverflowError, TypeError, ValueError):
            pass
        try:
            moment = datetime.fromisoformat(str(value))
        except ValueError:
            return None
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000


def _unseen(items: list[Item], position: _Position, context: PollContext, edits_ago: int = 0) -> list[Item]:
    keys = [position.key(item.key, edits_ago) for item in items]
    unseen = context.unseen(keys)
    return [item for item, key in zip(items, keys, strict=True) if key in unseen]


def _budgeted(listings: Iterator[_Listing]) -> Iterator[tuple[_Listing, bool]]:
    """Each page, and whether this poll has read enough."""
    started, size = time.monotonic(), 0
    for pages, listing in enumerate(listings, 1):
        size += listing.size
        spent = pages >= PAGES_PER_POLL or size >= _BYTES_PER_POLL or time.monotonic() - started >= _SECONDS_PER_POLL
        yield listing, spent
