"""Tells an edited row from a new one, in a sheet without a key column.

A row is an edit if it stands where another has vanished, and keeps at least half of that one's filled cells.
"""

import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from tickwork.sources.base import Item

_EDITED = "taken for an edit of the row that stood there; with `key`, a column decides which rows are new"
_RETURNED = "the same cells were in the sheet before; with `key`, a column decides which rows are new"
_MARK = 3
_BLANK = "-" * _MARK
_CANDIDATES = 20


def outline(row: Item, columns: Sequence[str]) -> str:
    """A short mark for each cell: enough to compare rows, and small enough to keep in the cursor."""
    cells = (str(row.fields[name]).encode(errors="replace") for name in columns)
    return "".join(f"{zlib.crc32(cell) % 16**_MARK:0{_MARK}x}" if cell else _BLANK for cell in cells)


def recognise(
    before: Sequence[str], now: Sequence[str], rows: Sequence[Item], unseen: Collection[str]
) -> Iterator[Item]:
    """The rows that were not there `before` and yet are not new, each with the reason. `now` outlines `rows`."""
    had, has = Counter(before), Counter(now)
    vanished, appeared = had - has, has - had
    # A place is named by the nearest row above it that has stayed.
    stayed = {each for each in had if had[each] == has[each] == 1}
    gone_from: defaultdict[str, deque[str]] = defaultdict(deque)
    place = ""
    for each in before:
        if each in stayed:
            place = each
        elif vanished[each]:
            gone_from[place].append(each)
    appeared.subtract(each for each, row in zip(now, rows, strict=True) if row.key in unseen)
    place = ""
    for each, row in zip(now, rows, strict=True):
        if each in stayed:
            place = each
        if row.key in unseen:
            candidates = islice(gone_from[place], _CANDIDATES)
            if old := next((old for old in candidates if vanished[old] and _resembles(old, each)), None):
                gone_from[place].remove(old)
                vanished[old] -= 1
                yield replace(row, problem=_EDITED)
        elif appeared[each] > 0:
            appeared[each] -= 1
            yield replace(row, problem=_RETURNED)


def _resembles(old: str, new: str) -> bool:
    cells = [(old[at : at + _MARK], new[at : at + _MARK]) for at in range(0, len(old), _MARK)]
    kept = [was == now for was, now in cells if was != _BLANK]
    return any(kept) and 2 * sum(kept) >= len(kept)
