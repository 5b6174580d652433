"""The Python functions that a worker has loaded, for `task` steps to call."""

import asyncio
import inspect
import json
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tickwork.model.database_urls import anchored
from tickwork.model.errors import ConflictError, StepError
from tickwork.model.values import Json
from tickwork.steps.base import Host, StepContext
from tickwork.steps.children.calling import around, call_items, explain, is_awaitable, result_as_json
from tickwork.steps.children.child import Recipe
from tickwork.steps.children.locator import Locator, target_of
from tickwork.steps.children.pool import Pool
from tickwork.steps.processes.threads import outlast
from tickwork.steps.run import Run


@dataclass(frozen=True, slots=True)
class Handler:
    name: str
    function: Callable[..., Any]
    items: Callable[..., Any] | None = None
    isolate: bool = True
    takes_batch: bool = True
    """False for a function that was written for one item at a time, or for none."""


@dataclass(frozen=True, slots=True)
class HandlerSet:
    """One app's handlers. A child imports each function by its own module and name, so they may lie anywhere."""

    app: str
    workspace: str | None
    """None for Tickwork's own tasks, which every workspace has."""
    handlers: dict[str, Handler]
    child_start: Sequence[Callable[[], object]] = ()
    around_run: Sequence[Callable[[Run], AbstractContextManager[object]]] = ()
    locator: Locator = field(default_factory=Locator)
    starts_a_child: bool = False
    """Have one child load the code as the node starts, with nothing waiting for it. More follow the demand."""
    upkeep: Callable[[], None] | None = None
    """For the node to call about once a minute, in a thread."""


@dataclass(frozen=True, slots=True)
class _Callee:
    """A handler's function or its items function, ready to call."""

    function: Callable[..., Any]
    owner: HandlerSet
    is_async: bool
    recipe: Recipe | None = None
    target: str = ""


class Handlers:
    """A host resource."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._loop = asyncio.get_running_loop()
        self._loop_thread = threading.get_ident()
        self.sets: list[HandlerSet] = []
        self._recipes: list[Recipe] = []
        self._callees: dict[tuple[str | None, str, bool], list[_Callee]] = {}
        """By app (or None for any), name, and whether it gives the items."""
        # The slots are the bound. The loop's own executor has a few threads only, and other users.
        self._threads = ThreadPoolExecutor(sys.maxsize, "tickwork-task")

    def add(self, handler_set: HandlerSet) -> None:
        """Raises InvalidInputError if a child could not import one of the functions."""
        if any((each.workspace, each.app) == (handler_set.workspace, handler_set.app) for each in self.sets):
            raise ConflictError(f'two apps are named "{handler_set.app}"; give each a name of its own')
        recipe = _recipe(handler_set, self._host.settings.db)
        for name, handler in handler_set.handlers.items():
            for wants_items, function in ((False, handler.function), (True, handler.items)):
                if function is None:
                    continue
                is_async = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
                place = (recipe, target_of(function)) if handler.isolate else (None, "")
                for app in (handler_set.app, None):
                    callee = _Callee(function, handler_set, is_async, *place)
                    self._callees.setdefault((app, name, wants_items), []).append(callee)
        self.sets.append(handler_set)
        if recipe:
            self._recipes.append(recipe)
            if handler_set.starts_a_child and self._host.slots:
                self._host.resource(Pool).start_spare(recipe)

    async def warm(self, count: int | None = None) -> None:
        """Start `count` children (default: the slots), shared out among the apps, and wait until they are ready."""
        total = self._host.slots if count is None else count
        for recipe in self._recipes:
            await self._host.resource(Pool).warm(recipe, -(-total // len(self._recipes)))

    async def call(self, app: str | None, name: str, context: StepContext, wants_items: bool = False) -> Json:
        callee = self._find(app, name, context, wants_items)
        if callee.recipe:
            return await self._host.resource(Pool).call(callee.recipe, callee.target, context, None, wants_items)
        facts = context.run
        run = Run(
            facts.id,
            facts.key,
            facts.workflow,
            facts.trigger,
            facts.attempt,
            facts.due_at,
            facts.timezone,
            context.variables,
            None,
            partial(self._write, context),
        )
        function = partial(call_items, callee.function) if wants_items else callee.function
        arguments = () if wants_items else context.portion.values()
        value: Any = None
        try:
            if callee.is_async:
                with around(callee.owner.around_run, run):
                    value = await function(run, *arguments)
            else:
                call = partial(_call_in_thread, callee.owner, function, run, *arguments)
                value = await outlast(self._loop.run_in_executor(self._threads, call))
                if is_awaitable(value):
                    value = await value
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            # While the step is being stopped, any error is part of that. Otherwise even a CancelledError is a failure.
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from error
            raise StepError(explain(error, context.write)) from None
        return None if value is None else json.loads(result_as_json(value, wants_items))

    async def close(self) -> None:
        self._threads.shutdown(wait=False)

    def _find(self, app: str | None, name: str, context: StepContext, wants_items: bool) -> _Callee:
        # A task is not open to other workspaces, whose authors need not be trusted.
        workspace = context.run.workspace
        callees = [
            each
            for each in self._callees.get((app, name, wants_items), ())
            if each.owner.workspace in (None, workspace)
        ]
        if len(callees) == 1:
            return callees[0]
        if callees:
            apps = ", ".join(each.owner.app for each in callees)
            raise StepError(f'several apps have a task "{name}" ({apps}); choose one with app:')
        what = f'an items function for task "{name}"' if wants_items else f'task "{name}"'
        raise StepError(f"this worker has not loaded {what}" + (f' of app "{app}"' if app else ""))

    def _write(self, context: StepContext, text: str) -> None:
        if threading.get_ident() == self._loop_thread:
            context.write(text)
        else:
            self._loop.call_soon_threadsafe(context.write, text)


def _call_in_thread(owner: HandlerSet, function: Callable[..., Any], run: Run, *arguments: Json) -> Any:
    try:
        with around(owner.around_run, run):
            return function(run, *arguments)
    except (StopIteration, KeyboardInterrupt) as error:
        # A future cannot carry the first, and the second would stop the loop.
        raise RuntimeError(f"the function raised {type(error).__name__}") from error


def _recipe(handler_set: HandlerSet, database: str) -> Recipe | None:
    isolated = [handler for handler in handler_set.handlers.values() if handler.isolate]
    if not isolated:
        return None
    locator = handler_set.locator
    return Recipe(
        locator.path,
        locator.cwd,
        {
            "database": anchored(database),
            "argv": list(locator.argv),
            "main": locator.main,
            "module": locator.module,
            "settings": dict(locator.settings),
            "child_start": [target_of(hook) for hook in handler_set.child_start],
            "around_run": [target_of(hook) for hook in handler_set.around_run],
            "preload": [target_of(each) for handler in isolated for each in (handler.function, handler.items) if each],
        },
    )
