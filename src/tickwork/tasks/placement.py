"""Which database and workspace an app works on: in a child, those of its worker, whatever the code says."""

import json
import os
from collections.abc import Mapping
from typing import NamedTuple

from tickwork.steps.children.loading import worker_settings

_SQLITE = "sqlite:///"
_APPS = "TICKWORK_APP_PLACEMENTS"


class Placement(NamedTuple):
    url: str | None
    """None for the command line's default."""
    workspace: str


def anchored(url: str) -> str:
    """With a relative SQLite path made absolute, so that a later change of folder cannot lead to another file."""
    path = url.removeprefix(_SQLITE)
    if path == url or path.startswith(("/", "~", ":")) or not path:
        return url
    from urllib.parse import quote

    return f"{_SQLITE}{quote(os.getcwd())}/{path}"  # noqa: PTH109 (pathlib is slow to import)


def settings_for_children(url: str, workspaces: Mapping[str, str]) -> dict[str, str]:
    """`workspaces` is by the names of the worker's apps."""
    return {_APPS: json.dumps({app: (anchored(url), workspace) for app, workspace in workspaces.items()})}


def placement_of(app: str, declared: Placement) -> Placement:
    settings = worker_settings()
    if placed := json.loads(settings.get(_APPS, "{}")).get(app):
        return Placement(*placed)
    return Placement(declared.url or settings.get("TICKWORK_DB") or None, declared.workspace)
