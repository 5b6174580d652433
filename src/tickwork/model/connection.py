"""A decrypted credential, as steps and sources receive it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Connection:
    name: str
    url: str | None = None
    """The only server that may be sent this credential: `https://api.example.com`, `imaps://mail.example.com`."""
    username: str | None = None
    secret: str = field(default="", repr=False)
    """A password, token or key."""
    header: str | None = None
    """The HTTP header that carries the secret. Without one: Basic if there is a username, else Bearer."""
    extra: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Further secret fields, such as OAuth's `client_id`, `client_secret`, `refresh_token` and `token_url`."""


class Connections(Protocol):
    """One workspace's connections. Both calls block."""

    def get(self, name: str) -> Connection:
        """Raises NotFoundError, or SetupError when the key is missing or wrong."""

    def update_extra(self, name: str, changes: Mapping[str, str]) -> None:
        """Keep a token that the other side has rotated."""
