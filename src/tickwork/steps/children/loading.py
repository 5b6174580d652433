"""How a child finds the user's code."""

import importlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from types import ModuleType
from typing import Any

from tickwork.model.errors import StepError
from tickwork.steps.children.protocol import MAIN, Setup

SCRIPT_MODULE = "__tickwork_main__"
"""The name under which a child loads the worker's script, so that its main guard stays shut."""


class Loader:
    current: "Loader | None" = None
    """Set in a child, and nowhere else."""

    def __init__(self, setup: Setup) -> None:
        self.settings = setup.get("settings", {})
        self.database = setup.get("database")
        self.is_importing = False
        self._main = setup.get("main")
        self._main_module: ModuleType | None = None
        self._folder = setup.get("folder")
        self._functions: dict[str, Callable[..., Any]] = {}
        self._stamps: dict[str, tuple[int, int] | None] = {}
        self._module_count = 0
        if self._folder:
            sys.path.insert(0, self._folder)
            # Cached bytecode goes by the second, and would hide a quick edit.
            sys.dont_write_bytecode = True

    def function(self, target: str) -> Callable[..., Any]:
        if target not in self._functions:
            module, _, name = target.partition(":")
            found: Any = self.module(module)
            for part in name.split("."):
                if not hasattr(found, part):
                    raise StepError(f'{getattr(self.module(module), "__file__", None) or module} has no "{name}"')
                found = getattr(found, part)
            if not callable(found):
                raise StepError(f'"{target}" is not a function')
            self._functions[target] = found
        return self._functions[target]

    def module(self, name: str) -> ModuleType:
        with self.importing():
            if name == MAIN and self._main:
                self._main_module = self._main_module or _load_main(self._main)
                return self._main_module
            try:
                return importlib.import_module(name)
            except ModuleNotFoundError as error:
                if not f"{name}.".startswith(f"{error.name}."):
                    raise
                place = f"in {self._folder} or " if self._folder else ""
                raise StepError(f'there is no module "{name}" {place}among the worker\'s packages') from None

    @contextmanager
    def importing(self) -> Iterator[None]:
        """An app's modules see the settings that they saw in the worker. Its runs, and what they start, do not."""
        self.is_importing = True
        os.environ.update(self.settings)
        try:
            yield
        finally:
            self.is_importing = False
            for name in self.settings:
                os.environ.pop(name, None)

    def note_files(self) -> None:
        """Remember the state of the folder's modules that have been imported since the last call."""
        if not self._folder or len(sys.modules) == self._module_count:
            return
        self._module_count = len(sys.modules)
        for module in list(sys.modules.values()):
            file = vars(module).get("__file__") if type(module) is ModuleType else None
            if file and file.startswith(self._folder + os.sep) and "site-packages" not in file:
                self._stamps.setdefault(file, _stamp(file))

    def is_stale(self) -> bool:
        return bool(self._stamps) and any(_stamp(file) != stamp for file, stamp in self._stamps.items())


def _stamp(file: str) -> tuple[int, int] | None:
    try:
        status = os.stat(file)  # noqa: PTH116 (pathlib is slow to import)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size


def _load_main(main: str) -> ModuleType:
    if main.startswith(os.sep):
        loader = SourceFileLoader(SCRIPT_MODULE, main)
        spec = spec_from_loader(SCRIPT_MODULE, loader)
        assert spec is not None
        # Both names, so that `import __main__` in another module does not find the child's own.
        module = sys.modules[SCRIPT_MODULE] = sys.modules[MAIN] = module_from_spec(spec)
        exec(loader.source_to_code(loader.get_data(main), main), vars(module))
    else:
        module = sys.modules[MAIN] = importlib.import_module(main)
    return module


def in_child() -> bool:
    """Whether this process is a worker's child. It must not start a worker of its own."""
    return Loader.current is not None


def importing_in_child() -> bool:
    """Whether a child is importing the user's code just now, repeating whatever a script does outside a main guard."""
    return Loader.current is not None and Loader.current.is_importing


def worker_settings() -> Mapping[str, str]:
    """In a task's child, the worker's TICKWORK_* variables but for the key, so that the task can enqueue."""
    return Loader.current.settings if Loader.current else {}


def worker_database() -> str | None:
    """In any child, the URL of its worker's database."""
    return Loader.current.database if Loader.current else None
