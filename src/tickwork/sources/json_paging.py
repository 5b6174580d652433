"""How a JSON API leads from one page to the next."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from tickwork.model.errors import InvalidInputError
from tickwork.model.spec import Spec
from tickwork.model.values import Json
from tickwork.sources.base import SourceError
from tickwork.sources.json_paths import find

if TYPE_CHECKING:
    from tickwork.network.http import Reply


@dataclass(frozen=True, slots=True)
class Place:
    """One page: a link to it, or the value of the paging parameter."""

    link: str | None = None
    value: str | int | None = None


class Paging(Spec):
    """With nothing set, the `Link` header is followed."""

    next: str | None = Field(default=None, description="The path of the next page's URL in the reply.")
    cursor: str | None = Field(default=None, description="The path of the next page's token in the reply.")
    param: str | None = Field(default=None, description="The query parameter that takes that token.")
    page: str | None = Field(default=None, description="The query parameter that takes a page number.")
    first: int = Field(default=1, ge=0, description="The number of the first page.")
    offset: str | None = Field(default=None, description="The query parameter that takes a count of items to skip.")
    more: str | None = Field(default=None, description="The path of a flag that is false on the last page.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(way is not None for way in (self.next, self.cursor, self.page, self.offset)) > 1:
            raise InvalidInputError("paging takes only one of next, cursor, page and offset")
        if (self.cursor is None) != (self.param is None):
            raise InvalidInputError("cursor and param go together: {cursor: meta.next_token, param: page_token}")
        return self

    @property
    def counts(self) -> bool:
        """Whether we work out the next page ourselves, and so learn of the end only by going past it."""
        return bool(self.page or self.offset)

    @property
    def start(self) -> Place:
        return Place(value=self.first if self.page else 0 if self.offset else None)

    def params(self, place: Place) -> dict[str, Json]:
        name = self.param or self.page or self.offset
        return {name: place.value} if name else {}

    def after(self, place: Place, reply: "Reply", document: Json, size: int) -> Place | None:
        """The page that follows one of `size` items. Where the API names it, even an empty page has a successor."""
        if self.more and find(document, self.more) is False:
            return None
        if self.counts:
            return Place(value=int(place.value or 0) + (1 if self.page else size)) if size else None
        path = self.cursor or self.next
        found = find(document, path) if path else reply.next_link
        if not found:
            return None
        if not isinstance(found, str | int):
            raise SourceError(f'paging: "{path}" in the reply is neither text nor a number')
        return Place(value=found) if self.cursor else Place(link=_on_the_same_server(str(found), reply))


def _on_the_same_server(link: str, reply: "Reply") -> str:
    from tickwork.network.binding import parse_url

    url = parse_url(link, reply.url)
    if url.host == reply.url.host and (url.scheme, reply.url.scheme) == ("http", "https"):
        # An API behind a TLS proxy often does not know that it is.
        url = url.copy_with(scheme="https", port=reply.url.port)
    if url.origin != reply.url.origin:
        raise SourceError(f"paging: the next page is on another server, {url.netloc.decode()}")
    return str(url)
