"""What the sources that poll a URL share: the request, and asking only for what has changed."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import AfterValidator, Field

from tickwork.model.durations import Duration
from tickwork.model.values import Json
from tickwork.network.syntax import check_headers, check_url
from tickwork.schedules.days import DAY_MS
from tickwork.sources.base import PollContext, Source

if TYPE_CHECKING:
    from tickwork.network.http import Reply

FULL_READ_EVERY_MS = DAY_MS
"""Keys that are never asked about are forgotten, so even a source that does not change is read whole this often."""


class PolledUrl(Source):
    may_lack_times: ClassVar[bool] = True

    url: Annotated[str, AfterValidator(check_url)] = Field(description="The address to poll.")
    connection: str | None = Field(default=None, description="The connection that signs the requests.")
    headers: Annotated[dict[str, str | int], AfterValidator(check_headers)] = Field(
        default={}, description="Request headers. Keep secrets in a connection."
    )
    timeout: Duration = Field(default=30.0, description="The time allowed for each request.")

    @property
    def addresses(self) -> Iterable[str]:
        return [self.url]

    @property
    def connection_names(self) -> Iterable[str]:
        return [self.connection] if self.connection else []

    def request(
        self,
        context: PollContext,
        url: str,
        headers: Mapping[str, str],
        params: Mapping[str, Json] | None = None,
        body: Json = None,
    ) -> "Reply":
        from tickwork.network.http import fetch

        own = {name.lower(): str(value) for name, value in self.headers.items()}
        return fetch(
            "GET" if body is None else "POST",
            url,
            trusted=context.trusted,
            connection=context.connections.get(self.connection) if self.connection else None,
            connections=context.connections,
            headers={**headers, **own},
            params=params,
            json=body,
            timeout=self.timeout,
        )


def conditions_from(reply: "Reply") -> dict[str, str]:
    """The headers that make the next request answer 304 if nothing has changed."""
    names = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
    # A time counts whole seconds, so one from the second of the reply would hide a change later in that second.
    if reply.headers.get("last-modified") == reply.headers.get("date"):
        del names["last-modified"]
    return {asked: reply.headers[given] for given, asked in names.items() if given in reply.headers}
