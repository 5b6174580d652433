"""Dotted paths into JSON, such as `data.orders` or `items.-1.id`, and the keys made from what they find."""

import hashlib
import json
import re

from tickwork.model.values import Json

_MAX_PLAIN_KEY = 200
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def find(value: Json, path: str) -> Json:
    """What the path leads to, or None. A name may hold dots itself, as in `@odata.nextLink`."""
    if isinstance(value, dict) and path in value:
        return value[path]
    names = [name for name in re.split(r"[.\[\]]", path.removeprefix("$.")) if name] if path != "$" else []
    for position, name in enumerate(names):
        if isinstance(value, dict):
            if name not in value:
                return value.get(".".join(names[position:]))
            value = value[name]
        elif isinstance(value, list) and re.fullmatch("-?[0-9]+", name) and -len(value) <= int(name) < len(value):
            value = value[int(name)]
        else:
            return None
    return value


def digest(value: Json) -> str:
    """The same for equal values, whatever the order of their members."""
    return hashlib.sha256(_canonical(value).encode()).hexdigest()[:32]


def key_of(value: Json) -> str:
    """An id as itself where it is short and plain, so that people recognise it. 7, 7.0 and "7" are one id."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = value if isinstance(value, str) else _canonical(value)
    return text if len(text) <= _MAX_PLAIN_KEY and text.isprintable() else digest(text)
