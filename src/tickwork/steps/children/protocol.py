"""What passes over a child's socket: one line each way for a call. Output takes a pipe of its own.

The worker sends a Setup, and the child answers READY. Then each request is
`[target, wants_items, arguments of Run, further arguments]`, and each reply a kind, a digit of flags and a text.
"""

import json
from typing import Any, TypedDict

import orjson

READY, RESULT, FAILURE, STALE = b"RVFS"
"""The kinds of reply. STALE: the code has been edited since the child loaded it, and nothing was called."""

UNREAD_OUTPUT, STARTED_PROCESSES, UNFIT = 1, 2, 4
"""The flags. UNFIT: the child must not be used again."""
NO_FLAGS = ord("0")

MAIN = "__main__"


class Setup(TypedDict, total=False):
    """A target is `module:qualified.name`."""

    folder: str
    """A folder of workflow files: importable, and watched for edits."""
    database: str
    """The worker's, for an app that names none. It is never put into the environment."""
    argv: list[str]
    main: str | None
    """What `__main__` is in the worker: the path of a script, or the name of a module."""
    module: str | None
    settings: dict[str, str]
    child_start: list[str]
    around_run: list[str]
    preload: list[str]


def encode(message: object) -> bytes:
    try:
        return orjson.dumps(message, option=orjson.OPT_APPEND_NEWLINE)
    except TypeError:
        # orjson has no integers past 64 bits, and no lone surrogates. The space tells `decode`.
        return f" {json.dumps(message, default=dict)}\n".encode()


def decode(line: bytes) -> Any:
    return json.loads(line) if line.startswith(b" ") else orjson.loads(line)
