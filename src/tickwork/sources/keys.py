"""The keys by which items are told apart, from their ids or their content."""

import hashlib
import json

from tickwork.model.values import Json

_MAX_PLAIN_KEY = 200
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest(value: Json) -> str:
    """The same for equal values, whatever the order of their members."""
    return hashlib.sha256(_canonical(value).encode()).hexdigest()[:32]


def key_of(value: Json) -> str:
    """An id as itself where it is short and plain, so that people recognise it. 7, 7.0 and "7" are one id."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = value if isinstance(value, str) else _canonical(value)
    return text if len(text) <= _MAX_PLAIN_KEY and text.isprintable() else digest(text)
