"""Calls to the JSON API of a hosted application, whose address is known unless the connection gives another."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ValidationError

from tickwork.model.connection import Connection
from tickwork.model.values import Json
from tickwork.network.errors import NetworkError
from tickwork.sources.base import PollContext, SourceError

if TYPE_CHECKING:
    from tickwork.network.reply import Reply

Shape = TypeVar("Shape", bound=BaseModel)

MAX_REPLY_BYTES = 32 * 1024 * 1024
MAX_PAGES = 2000


class ApiError(SourceError):
    def __init__(self, message: str, retry_after: float | None = None, status: int | None = None) -> None:
        super().__init__(message, retry_after)
        self.status = status


class HostedApi:
    def __init__(self, connection_name: str, context: PollContext, home: str) -> None:
        connection = context.connections.get(connection_name)
        # Otherwise an author could have any password without a url sent to this application.
        if not connection.url and not self.is_own(connection):
            raise SourceError(f'connection "{connection_name}" is not a sign-in for {home}')
        self.base_url = (connection.url or home).rstrip("/")
        self._connection = replace(connection, url=self.base_url, username=None)
        self._context = context

    def is_own(self, connection: Connection) -> bool:
        """Whether the credential is plainly one that this application issued."""
        raise NotImplementedError

    def failure(self, reply: "Reply") -> ApiError | None:
        """The error that the application reports in its own format, if any."""
        raise NotImplementedError

    def get(
        self,
        path: str,
        shape: type[Shape],
        params: Mapping[str, Json] | None = None,
        *,
        max_bytes: int = MAX_REPLY_BYTES,
        timeout: float = 30,
    ) -> Shape:
        from tickwork.network.http import fetch

        try:
            reply = fetch(
                "GET",
                self.base_url + path,
                params=params,
                connection=self._connection,
                connections=self._context.connections,
                trusted=self._context.trusted,
                max_bytes=max_bytes,
                timeout=timeout,
            )
            if failure := self.failure(reply):
                raise failure
            try:
                return shape.model_validate(reply.raise_for_status().json())
            except ValidationError:
                raise reply.unexpected("the expected answer") from None
        except NetworkError as error:
            # No status: a 404 from a proxy or a token server must not pass for "that mail is gone".
            raise ApiError(str(error), error.retry_after) from error
