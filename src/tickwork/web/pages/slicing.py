"""Pages of a list that an operation returns whole."""

from typing import TypeVar

from tickwork.operations.paging import numeric_cursor
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Page
from tickwork.web.visit import Visit

T = TypeVar("T")


def page_of(visit: Visit, everything: list[T], size: int = DEFAULT_PAGE_SIZE) -> Page[T]:
    first = numeric_cursor(visit.query("cursor") or None) or 0
    return Page(items=everything[first : first + size], next=str(first + size) if everything[first + size :] else None)
