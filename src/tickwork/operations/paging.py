"""Cursors, and walking a paged list to its end."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from tickwork.model.errors import InvalidInputError
from tickwork.operations.views import MAX_PAGE_SIZE, Page

T = TypeVar("T")


def numeric_cursor(cursor: str | None) -> int | None:
    if cursor is None:
        return None
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 19):
        raise InvalidInputError("the cursor is not one that this list gave", "cursor")
    return int(cursor)


def walk(read_page: Callable[[str | None, int], Page[T]], most: int | None = None) -> Iterator[T]:
    """Every item, or the first `most`. `read_page` takes a cursor and a size."""
    cursor, left = None, most
    while left is None or left > 0:
        page = read_page(cursor, min(left or MAX_PAGE_SIZE, MAX_PAGE_SIZE))
        yield from page.items
        if (cursor := page.next) is None:
            return
        left = None if left is None else left - len(page.items)
