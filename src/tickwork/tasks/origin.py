"""Where an app was made, which names an app that was given no name."""

import os
import sys
from types import FrameType
from typing import TYPE_CHECKING, Any

from tickwork.model.errors import SetupError
from tickwork.steps.children.loading import SCRIPT_MODULE
from tickwork.steps.children.protocol import MAIN

if TYPE_CHECKING:
    from tickwork.tasks.app import Tickwork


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

    def check_loaded_once(self, app: "Tickwork") -> None:
        """A script that another module imports makes a second app, whose tasks the first would retire."""
        variable = self._variable(app)
        twin = getattr(sys.modules.get(self._module), variable, None) if variable else None
        if isinstance(twin, type(app)) and (strays := sorted(twin.tasks.keys() - app.tasks.keys())):
            raise SetupError(
                f'the task "{strays[0]}" is declared on a second copy of the app, since {self._module} is both run as '
                f"a script and imported; start it with `tickwork serve --app {self._module}:{variable}`, or call "
                "run() from another script"
            )

    @property
    def _module(self) -> str:
        name = getattr(self._globals.get("__spec__"), "name", None) or self._globals.get("__name__", MAIN)
        if name in (MAIN, SCRIPT_MODULE) and self._file:
            name = os.path.basename(self._file).removesuffix(".py")  # noqa: PTH119
        return str(name).replace(",", "_")

    def _variable(self, app: object) -> str | None:
        return next((name for name, value in list(self._globals.items()) if value is app), None)
