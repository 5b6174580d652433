"""Which database and workspace an app works on: in a child, those of its worker, whatever the code says."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from tickwork.steps.children.loading import worker_database, worker_settings

_APPS = "TICKWORK_APP_WORKSPACES"


class Placement(NamedTuple):
    url: str | None
    """None for the command line's default."""
    workspace: str


def settings_for_children(workspaces: Mapping[str, str]) -> dict[str, str]:
    """`workspaces` is by the names of the worker's apps."""
    return {_APPS: json.dumps(workspaces)}


def placement_of(app: str, declared: Placement) -> Placement:
    settings = worker_settings()
    if _APPS not in settings:
        # Either no child at all, or that of a `python` step.
        return Placement(declared.url or worker_database(), declared.workspace)
    if workspace := json.loads(settings[_APPS]).get(app):
        return Placement(worker_database(), workspace)
    return Placement(declared.url or settings.get("TICKWORK_DB") or None, declared.workspace)
