"""Database URLs that mean the same in every process and folder."""

import os

_SQLITE = "sqlite:///"


def anchored(url: str) -> str:
    """With a relative SQLite path made absolute, so that a later change of folder cannot lead to another file."""
    path = url.removeprefix(_SQLITE)
    if path == url or path.startswith(("/", "~", ":")) or not path:
        return url
    from urllib.parse import quote

    return f"{_SQLITE}{quote(os.getcwd())}/{path}"  # noqa: PTH109 (pathlib is slow to import)
