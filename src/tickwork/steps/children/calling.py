"""How a user's function is called and its outcome read, in a child or in the worker itself."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Any

from tickwork.model.errors import InvalidInputError, StepError
from tickwork.model.values import MAX_ITEMS_BYTES, MAX_RESULT_BYTES, storable, to_json
from tickwork.steps.run import Run

_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep  # noqa: PTH120 (pathlib is slow to import)
_NOTHING = nullcontext()


def around(
    hooks: Sequence[Callable[[Run], AbstractContextManager[object]]], run: Run
) -> AbstractContextManager[object]:
    """Enter the hooks, the first outermost."""
    if not hooks:
        return _NOTHING
    with ExitStack() as stack:
        for hook in hooks:
            stack.enter_context(hook(run))
        return stack.pop_all()


def call_items(function: Callable[..., Any], run: Run) -> Any:
    """Pass the run only to a function that requires an argument, or has one named `run`."""
    import inspect

    first = next(iter(inspect.signature(function).parameters.values()), None)
    positional = first is not None and first.kind in (first.POSITIONAL_ONLY, first.POSITIONAL_OR_KEYWORD)
    takes_run = first is not None and positional and (first.default is first.empty or first.name == "run")
    items = function(run) if takes_run else function()
    return _await_items(items) if is_awaitable(items) or hasattr(items, "__anext__") else _listed(items)


async def _await_items(items: Any) -> Any:
    return _listed(await items) if is_awaitable(items) else [item async for item in items]


def _listed(items: Any) -> Any:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str | bytes | Mapping) else items


def is_awaitable(value: object) -> bool:
    return value is not None and hasattr(type(value), "__await__")


def result_as_json(value: object, wants_items: bool) -> str:
    what, limit = ("the items", MAX_ITEMS_BYTES) if wants_items else ("the result", MAX_RESULT_BYTES)
    try:
        return to_json(value, what, limit)
    except InvalidInputError as error:
        raise StepError(str(error)) from None


def explain(error: BaseException, write: Callable[[str], object]) -> str:
    """Write the traceback, from the user's first frame on, and return the run's reason."""
    if isinstance(error, StepError):
        return storable(str(error))
    import traceback

    frames = error.__traceback__
    while frames and _is_plumbing(frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    report = traceback.TracebackException(type(error), error, frames, compact=True)
    # A timeout or a cancel is raised by our signal handler, on top of the line that it interrupts.
    if report.stack and report.stack[-1].filename.startswith(_OUR_FOLDER):
        report.stack.pop()
    write("".join(report.format()))
    if isinstance(error, SystemExit):
        return storable(f"the function called sys.exit({error.code!r})")
    lines = traceback.format_exception_only(error)
    return storable(next(line for line in lines if not line.startswith(" ")).strip())


def _is_plumbing(file: str) -> bool:
    return file.startswith((_OUR_FOLDER, "<frozen importlib")) or any(
        f"{os.sep}{package}{os.sep}" in file for package in ("asyncio", "importlib", "concurrent")
    )
