"""Files as values: variables carry a small description, and the store keeps the content."""

import hashlib
from typing import TypedDict

MAX_FILE_BYTES = 50 * 1024 * 1024


class FileValue(TypedDict):
    name: str
    type: str
    size: int
    file: str
    """The content's SHA-256, by which a step of the same run can read it."""


def describe_file(name: str, media_type: str, content: bytes) -> FileValue:
    return FileValue(name=name, type=media_type, size=len(content), file=hashlib.sha256(content).hexdigest())
