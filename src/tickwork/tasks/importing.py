"""From `MODULE:NAME` to an app."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

from tickwork.model.errors import InvalidInputError, TickworkError
from tickwork.steps.children.calling import explain
from tickwork.tasks.app import Tickwork
from tickwork.tasks.running import refusing_nodes


def import_app(target: str) -> Tickwork:
    """The current folder is searched first. The name may be left out of a module that has one app."""
    module_name, _, name = target.partition(":")
    dotted = module_name.removeprefix("./").removesuffix(".py").replace("/", ".")
    if not all(part.replace("-", "_").isidentifier() for part in dotted.split(".")):
        raise InvalidInputError(f'"{target}" is not MODULE:NAME; for `app` in shop/jobs.py, write shop.jobs:app')
    module = _import(dotted)
    apps = {key: value for key, value in vars(module).items() if isinstance(value, Tickwork)}
    if not name and len(set(apps.values())) == 1:
        return next(iter(apps.values()))
    if name in apps:
        return apps[name]
    wanted = f'no Tickwork app named "{name}"' if name else "several apps" if apps else "no Tickwork app"
    choices = " or ".join(f"{dotted}:{key}" for key in apps)
    raise InvalidInputError(f'the module "{dotted}" has {wanted}' + (f"; write {choices}" if apps else ""))


def _import(name: str) -> ModuleType:
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)
    try:
        with refusing_nodes():
            return importlib.import_module(name)
    except TickworkError as error:
        raise InvalidInputError(f"{name}: {error}") from None
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise InvalidInputError(f'there is no module "{name}" in {folder} or among the packages') from None
        # The fault is in the user's own code, so its traceback is what helps.
        lines: list[str] = []
        explain(error, lines.append)
        frames = "".join(lines).rstrip()
        raise InvalidInputError(f'the module "{name}" cannot be imported:\n{frames}') from None
