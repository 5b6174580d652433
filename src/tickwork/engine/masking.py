"""Keeps connections' secrets out of output and results, also when a secret is split between two writes."""

import base64
import json
import re
from collections.abc import Mapping
from urllib.parse import quote

from tickwork.model.connection import Connection, Connections
from tickwork.model.values import Json

MASK = "***"
# Anything shorter turns up by chance, so masking it would garble the output and give the secret away.
MIN_MASKED_CHARACTERS = 3
MIN_MASKED_LINE = 16
_PUBLIC_FIELDS = frozenset({"token_url", "scope", "client_id", "region", "host_key"})


class Masker:
    def __init__(self) -> None:
        self._secrets: frozenset[str] = frozenset()
        self._pattern: re.Pattern[str] | None = None
        self._held_back = ""

    def learn(self, connection: Connection) -> None:
        values = [connection.secret, *(value for key, value in connection.extra.items() if key not in _PUBLIC_FIELDS)]
        secrets = {form for value in values if len(value) >= MIN_MASKED_CHARACTERS for form in _spellings(value)}
        if connection.username and connection.secret:
            secrets.add(_base64(f"{connection.username}:{connection.secret}"))
        if secrets - self._secrets:
            self._secrets |= secrets
            self._pattern = re.compile("|".join(map(re.escape, sorted(self._secrets, key=len, reverse=True))))

    def mask(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text

    def mask_value(self, value: Json) -> Json:
        if self._pattern is None:
            return value
        if isinstance(value, dict):
            return {self.mask_value(key): self.mask_value(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.mask_value(each) for each in value]
        if isinstance(value, str):
            return self.mask(value)
        return MASK if isinstance(value, int) and str(value) in self._secrets else value

    def feed(self, text: str) -> str:
        """Mask a piece of a stream. An end that may be the start of a secret waits for the next piece."""
        if self._pattern is None:
            return text
        text = self._held_back + text
        cut = min((_start_of_partial(text, secret) for secret in self._secrets), default=len(text))
        for match in self._pattern.finditer(text):
            if match.start() < cut < match.end():
                cut = match.start()
        self._held_back = text[cut:]
        return self.mask(text[:cut])

    def flush(self) -> str:
        text, self._held_back = self._held_back, ""
        return self.mask(text)


class MaskedConnections:
    """Teaches the masker every secret that it hands out."""

    def __init__(self, connections: Connections, masker: Masker) -> None:
        self._connections = connections
        self._masker = masker

    def get(self, name: str) -> Connection:
        connection = self._connections.get(name)
        self._masker.learn(connection)
        return connection

    def update_extra(self, name: str, changes: Mapping[str, str]) -> None:
        self._masker.learn(Connection(name, extra=changes))
        self._connections.update_extra(name, changes)


def _spellings(value: str) -> set[str]:
    # A failure's reason keeps one line of the output, and programs trim, indent and prefix the lines of a key.
    lines = {line for line in map(str.strip, value.splitlines()) if len(line) >= MIN_MASKED_LINE}
    trimmed = value.strip() if len(value.strip()) >= MIN_MASKED_CHARACTERS else value
    return {value, trimmed, *lines, quote(value, safe=""), json.dumps(value)[1:-1], _base64(value)}


def _base64(value: str) -> str:
    return base64.b64encode(value.encode()).decode()


def _start_of_partial(text: str, secret: str) -> int:
    start = max(len(text) - len(secret) + 1, 0)
    while (start := text.find(secret[0], start)) >= 0:
        if secret.startswith(text[start:]):
            return start
        start += 1
    return len(text)
