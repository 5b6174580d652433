"""What a URL or a header may look like. Light enough to check a workflow without loading the HTTP library."""

import re
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from tickwork.model.errors import InvalidInputError

Headers = TypeVar("Headers", bound=Mapping[str, object])

HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


def check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"\s", url.partition("//")[0] + parts.netloc):
        raise InvalidInputError("the URL must start with http:// or https://, a host and perhaps a port")
    return url


def check_headers(headers: Headers) -> Headers:
    for name in headers:
        if not HEADER_NAME.fullmatch(name):
            raise InvalidInputError(f'"{name}" is not a valid header name')
    return headers


def climbs(path: str) -> bool:
    """Whether some server could read a segment of this encoded path as `.` or `..`."""
    return any(segment.partition(";")[0] in (".", "..") for segment in re.split(r"[/\\]", unquote(unquote(path))))
