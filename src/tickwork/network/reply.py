"""A whole HTTP reply, held in memory."""

import time
from dataclasses import dataclass, field, replace
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property

import httpx2

from tickwork.model.values import Json, storable
from tickwork.network.errors import NetworkError
from tickwork.network.json_text import parse_json

_EXCERPT_CHARACTERS = 300
_MIN_TOKEN_CHARACTERS = 12  # shorter text turns up in replies by chance


@dataclass(frozen=True)
class Reply:
    url: httpx2.URL = field(repr=False)
    """Where the reply came from, after redirects."""
    status: int
    headers: httpx2.Headers = field(repr=False)
    content: bytes = field(repr=False)
    """Decompressed."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """The credentials that were sent, in case the server repeats them."""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def text(self) -> str:
        return self._response.text

    @property
    def next_link(self) -> str | None:
        """The target of `Link: <...>; rel="next"`."""
        links = self._response.links.values()
        return next((link["url"] for link in links if "next" in link.get("rel", "").lower().split()), None)

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks us to wait."""
        value = self.headers.get("retry-after", "").strip()
        if value.isdecimal():
            return float(value[:9])
        moment = parsedate_tz(value)
        return None if moment is None or moment[0] > 9999 else max(0.0, mktime_tz(moment) - time.time())

    @property
    def excerpt(self) -> str:
        """The start of the body on one line, fit for a message."""
        text = self.text
        for secret in self.secrets:
            text = text.replace(secret, "***")
        line = storable(" ".join(text[: 10 * _EXCERPT_CHARACTERS].split()))
        return line if len(line) <= _EXCERPT_CHARACTERS else f"{line[:_EXCERPT_CHARACTERS]}..."

    def json(self) -> Json:
        try:
            return parse_json(self.content, self._response.charset_encoding)
        except ValueError as error:
            raise self.unexpected(f"JSON ({error})") from None

    def without_tokens(self) -> "Reply":
        """For a result that is stored. Nobody else knows the access token or Basic's encoding, to mask them."""
        content = self.content
        for secret in self.secrets:
            if len(secret) >= _MIN_TOKEN_CHARACTERS:
                content = content.replace(secret.encode(), b"***")
        return replace(self, content=content)

    def raise_for_status(self) -> "Reply":
        if self.ok:
            return self
        answer = f"{server_of(self.url)} answered {self.status} {httpx2.codes.get_reason_phrase(self.status)}".strip()
        message = f"{answer}: {self.excerpt}" if self.content else answer
        raise NetworkError(message, status=self.status, retry_after=self.retry_after)

    def unexpected(self, wanted: str) -> NetworkError:
        """The error for a body that is not what was asked for, such as a sign-in page."""
        return NetworkError(f"the reply of {server_of(self.url)} is not {wanted}: {self.excerpt or 'it is empty'}")

    @cached_property
    def _response(self) -> httpx2.Response:
        kept = [(name, value) for name, value in self.headers.raw if name.lower() in (b"content-type", b"link")]
        return httpx2.Response(self.status, headers=kept, content=self.content)


def server_of(url: httpx2.URL) -> str:
    """The part of a URL that is safe to show: paths and queries often hold tokens."""
    return url.netloc.decode("ascii")
