"""The rows of the access test. Each file in tests/api/access has a list of them, `ROWS`."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Row:
    route: str
    """The method and the path as declared: "GET /api/v1/runs/{run_id}"."""
    needs: Literal["nothing", "viewer", "operator", "editor", "admin", "administrator"]
    prepare: Callable = lambda rig, name: None
    """Makes what the request is about in the default workspace, under a `name` that is new each time.

    It may return values for the path; any other part of the path is `name`.
    """
    send: Callable = lambda name: {}
    """The request's other arguments, such as `json` or `params`."""
    stranger: int | None = None
    """What another workspace's admin gets. By default 404 if the path names something, else success without `name`."""
    allowed: int | None = None
    """What those who may do this get. By default any 2xx."""


def all_rows():
    files = sorted((Path(__file__).parents[1] / "api" / "access").glob("*.py"))
    return [row for file in files for row in importlib.import_module(f"tests.api.access.{file.stem}").ROWS]


def a_workflow(rig, name):
    """From a file, with the schedule "daily"."""
    rig.apply(f"{{id: {name}, triggers: [{{id: daily, cron: '@daily'}}], steps: [{{text: hello}}]}}", f"{name}.yaml")
    return {"workflow_id": name}


def a_run(rig, name):
    return {**a_workflow(rig, name), "run_id": rig.start(name)}
