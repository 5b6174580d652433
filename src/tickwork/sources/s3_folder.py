"""A prefix of an S3 bucket, at the endpoint and with the keys of a connection, and never with this machine's own."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from tickwork.model.connection import Connection
from tickwork.model.extras import missing_extra
from tickwork.network import guard
from tickwork.network.binding import parse_url, require_covered
from tickwork.sources.base import SourceError
from tickwork.sources.folders import Listed

try:
    import aiohttp
    import s3fs
    from botocore.exceptions import BotoCoreError, ClientError  # type: ignore[import-untyped]
except ImportError:
    raise missing_extra("s3", "an S3 folder") from None

_QUIET_SECONDS = 30
_CALL_SECONDS = 300


class S3Folder:
    shows_unfinished_files = False

    def __init__(self, location: str, connection: Connection, trusted: bool) -> None:
        self._bucket, _, prefix = location.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix.rstrip('/')}/" if prefix else ""
        if not ((connection.url or "").startswith("http") and connection.username and connection.secret):
            raise SourceError(
                f'connection "{connection.name}" needs the endpoint as its url, such as '
                "https://s3.eu-west-1.amazonaws.com, the access key id as its username, and the secret key"
            )
        url = parse_url(connection.url or "")
        endpoint = f"{url.scheme}://{url.netloc.decode()}"
        require_covered(connection, parse_url(f"{endpoint}/{self._bucket}/{quote(self._prefix)}"))
        # For its clear message. What protects is the check on each socket.
        if not trusted:
            guard.resolve(url.raw_host.decode(), url.port or 443, trusted=False)
        region, token = connection.extra.get("region", "us-east-1"), connection.extra.get("session_token")
        self._system = _file_system(endpoint, connection.username, connection.secret, token, region, trusted)

    def list(self, recursive: bool) -> Iterator[Listed]:
        # Not `ls`, which cannot tell an empty prefix from a missing bucket.
        asked = {"Bucket": self._bucket, "Prefix": self._prefix} | ({} if recursive else {"Delimiter": "/"})
        while True:
            with self._explained(FileNotFoundError, PermissionError):
                page = self._system.call_s3("list_objects_v2", timeout=_CALL_SECONDS, **asked)
            if "IsTruncated" not in page:
                raise SourceError(f"s3://{self._bucket}: the endpoint's reply is not a list of objects")
            for each in page.get("Contents", ()):
                if not each["Key"].endswith("/"):
                    modified = int(each["LastModified"].timestamp()) * 1000
                    path = each["Key"].removeprefix(self._prefix)
                    yield Listed(path, each["Size"], modified, modified + 999, each["ETag"])
            if not page["IsTruncated"]:
                return
            asked["ContinuationToken"] = page["NextContinuationToken"]

    def read(self, file: Listed) -> bytes:
        if not file.size:
            return b""
        with self._explained():
            content: bytes = self._system.cat_file(self.locate(file), start=0, end=file.size + 1, timeout=_CALL_SECONDS)
        return content

    def locate(self, file: Listed) -> str:
        return f"s3://{self._bucket}/{self._prefix}{file.path}"

    @contextmanager
    def _explained(self, *also: type[Exception]) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError, aiohttp.ClientError, *also) as error:
            raise SourceError(f"s3://{self._bucket}: {guard.cause_of(error)}") from None


@lru_cache(maxsize=32)
def _file_system(endpoint: str, key: str, secret: str, token: str | None, region: str, trusted: bool) -> Any:
    """Kept between polls, because making a client takes far longer than a listing."""
    settings: dict[str, Any] = {
        "s3": {"addressing_style": "path"},
        "connect_timeout": _QUIET_SECONDS,
        "read_timeout": _QUIET_SECONDS,
        "retries": {"total_max_attempts": 1},  # the poller backs off and tries again
    }
    if not trusted:
        settings |= {"proxies": {}, "connector_args": {"socket_factory": _guarded_socket}}
    system = s3fs.S3FileSystem(
        key=key,
        secret=secret,
        token=token,
        endpoint_url=endpoint,
        client_kwargs={"region_name": region},
        config_kwargs=settings,
        skip_instance_cache=True,
        use_listings_cache=False,
    )
    system.retries = 1
    return system


def _guarded_socket(answer: tuple[Any, ...]) -> socket.socket:
    family, kind, protocol, _, address = answer
    guard.permitted(address[0], [address[0]], trusted=False)
    return socket.socket(family, kind, protocol)
