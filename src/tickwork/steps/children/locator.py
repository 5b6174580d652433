"""Names the worker's functions in a way that a child can follow."""

import ast
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from tickwork.model.errors import InvalidInputError
from tickwork.steps.children.protocol import MAIN

_MOST_DECORATORS = 32


def import_path() -> tuple[str, ...]:
    """This process's, made independent of the working folder."""
    return tuple(os.path.abspath(entry) for entry in sys.path)  # noqa: PTH100


def _main() -> str | None:
    """The module that `python -m` ran, else the script, else None."""
    main = sys.modules[MAIN]
    if (spec := getattr(main, "__spec__", None)) and spec.name != MAIN:
        return str(spec.name)
    file = getattr(main, "__file__", None)
    return str(Path(file).absolute()) if file and Path(file).is_file() else None


def _settings() -> dict[str, str]:
    # Not at the top: `@app.task` imports this module, and must stay light.
    from tickwork.steps.processes.environment import SETTINGS_PREFIX

    names = [name for name in os.environ if name.startswith(SETTINGS_PREFIX) and name != f"{SETTINGS_PREFIX}KEY"]
    return {name: os.environ[name] for name in names}


@dataclass(frozen=True, slots=True)
class Locator:
    """What a child needs to import an app as this process did. The defaults describe this process, now."""

    module: str | None = None
    """Imported before the handlers' own modules: the one that made the app, which may be `__main__`."""
    main: str | None = field(default_factory=_main)
    path: tuple[str, ...] = field(default_factory=import_path)
    cwd: str = field(default_factory=os.getcwd)
    argv: tuple[str, ...] = field(default_factory=lambda: tuple(sys.argv))
    settings: Mapping[str, str] = field(default_factory=_settings, repr=False)


def check_importable(function: Callable[..., Any]) -> None:
    """Raise InvalidInputError if a child could not import this function. A decorator may call it."""
    name = getattr(function, "__qualname__", None)
    module = getattr(function, "__module__", None)
    if name is None or module is None:
        raise _refusal(function, "it is not a named function", "Wrap it in a def")
    if "<lambda>" in name:
        raise _refusal(function, "it is a lambda", "Write it as a def")
    if "<locals>" in name:
        raise _refusal(function, "it is defined inside another function", "Define it")
    if inspect.ismethod(function) and not isinstance(function.__self__, type):
        raise _refusal(function, "it is a method of an object in this process", "Wrap it in a def")
    if module == MAIN and _main() is None:
        raise _refusal(function, "it was defined in an interactive session, a notebook or python -c", "Define it")
    if module not in sys.modules:
        raise _refusal(function, f'its module "{module}" was not imported by name', "Define it")
    code = getattr(inspect.unwrap(function), "__code__", None)
    if module == MAIN and code and any(code.co_firstlineno in lines for lines in _guarded_lines(code.co_filename)):
        raise _refusal(function, 'it is defined under `if __name__ == "__main__":`', "Define it")


def target_of(function: Callable[..., Any]) -> str:
    """`module:name`. Call it once the module has been imported: a decorator runs before the name is bound."""
    check_importable(function)
    name = function.__qualname__
    found: Any = sys.modules[function.__module__]
    for part in name.split("."):
        found = getattr(found, part, None)
    # The name may now be that of a decorator's wrapper, such as the object that `@app.task` returns.
    for _ in range(_MOST_DECORATORS):
        if found == function:
            return f"{function.__module__}:{name}"
        found, name = getattr(found, "__wrapped__", None), f"{name}.__wrapped__"
    raise _refusal(function, "its name has since been given to something else", "Give it a name of its own")


@cache
def _guarded_lines(script: str) -> list[range]:
    if not Path(script).is_file():
        return []
    return [
        range(node.lineno, (node.body[-1].end_lineno or node.lineno) + 1)
        for node in ast.parse(Path(script).read_bytes()).body
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"
    ]


def _refusal(function: object, reason: str, remedy: str) -> InvalidInputError:
    name = getattr(function, "__qualname__", None) or repr(function)
    return InvalidInputError(
        f"a child process cannot import {name}: {reason}. {remedy} at the top level of a module, or use isolate=False"
    )
