"""Dotted paths into JSON, such as `data.orders` or `items.-1.id`."""

import re

from tickwork.model.values import Json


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
