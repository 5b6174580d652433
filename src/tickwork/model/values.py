"""Users' values: JSON in, text that every database stores out."""

import json
from typing import Any, TypeAlias

from tickwork.model.errors import InvalidInputError

Json: TypeAlias = Any
Variables: TypeAlias = dict[str, Json]

MAX_VARIABLES_BYTES = 4 * 1024 * 1024
MAX_RESULT_BYTES = 4 * 1024 * 1024
MAX_ITEMS_BYTES = 64 * 1024 * 1024
MAX_VALUE_DEPTH = 100

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def storable(text: str) -> str:
    """Replace what PostgreSQL or UTF-8 cannot hold: NUL and lone surrogates."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\ufffd")


def shorten(text: str, limit: int) -> str:
    """Keep the head and the tail of a text that is longer than `limit` characters."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}{omission(len(text) - 2 * half)}{text[-half:]}"


def omission(characters: int) -> str:
    return f"\n[... {characters:,} characters omitted ...]\n"


def to_json(value: Json, what: str, max_bytes: int) -> str:
    """Encode a user's value, or say why `what` cannot be stored."""
    try:
        text = storable(_encode(value))
    except RecursionError:
        raise InvalidInputError(f"{what}: nested more than {MAX_VALUE_DEPTH} levels deep") from None
    except (TypeError, ValueError) as error:
        raise InvalidInputError(f"{what}: not JSON ({error})") from None
    if len(text) * 4 > max_bytes and (size := len(text.encode())) > max_bytes:
        raise InvalidInputError(f"{what}: {size:,} bytes of JSON is over the limit of {max_bytes:,}")
    if text.count("[") + text.count("{") > MAX_VALUE_DEPTH and _is_too_deep(value):
        raise InvalidInputError(f"{what}: nested more than {MAX_VALUE_DEPTH} levels deep")
    return text


def _is_too_deep(value: Json) -> bool:
    level = [value]
    for _ in range(MAX_VALUE_DEPTH + 1):
        containers = [each for each in level if isinstance(each, dict | list | tuple)]
        if not containers:
            return False
        level = [child for each in containers for child in (each.values() if isinstance(each, dict) else each)]
    return True
