"""Where an app was made, which names an app that was given no name."""

import os
from types import FrameType
from typing import Any

from tickwork.steps.children.loading import SCRIPT_MODULE
from tickwork.steps.children.protocol import MAIN


class Origin:
    def __init__(self, frame: FrameType) -> None:
        self._globals: dict[str, Any] = frame.f_globals
        file = self._globals.get("__file__")
        self._file = os.path.abspath(file) if file else None  # noqa: PTH100 (pathlib is slow to import)

    def name_for(self, app: object) -> str:
        """The same for `python jobs.py`, `python -m jobs`, `--app jobs:app` and a child."""
        variable = self._variable(app)
        return self._module if variable in (None, "app") else f"{self._module}.{variable}"

    def folder_of(self, app: object) -> str | None:
        """With the default name, this tells the app from every other. None if nothing does, as in a factory."""
        return os.path.dirname(self._file) if self._file and self._variable(app) else None  # noqa: PTH120

    @property
    def _module(self) -> str:
        name = getattr(self._globals.get("__spec__"), "name", None) or self._globals.get("__name__", MAIN)
        if name in (MAIN, SCRIPT_MODULE) and self._file:
            name = os.path.basename(self._file).removesuffix(".py")  # noqa: PTH119
        return str(name).replace(",", "_")

    def _variable(self, app: object) -> str | None:
        return next((name for name, value in list(self._globals.items()) if value is app), None)
