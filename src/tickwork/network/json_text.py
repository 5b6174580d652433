"""JSON as other applications send it."""

import json

from tickwork.model.values import Json


def parse_json(content: bytes, charset: str | None = None) -> Json:
    """Raises ValueError. Long ids stay exact, and NaN and Infinity, which JSON lacks, become null."""
    try:
        text = content.decode(charset).removeprefix("\ufeff") if charset else content
        return json.loads(text, parse_constant=lambda _: None)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    except LookupError as error:
        raise ValueError(str(error)) from None
