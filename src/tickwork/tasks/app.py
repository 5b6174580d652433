"""`Tickwork`: an app's tasks, and what a program does with them. Making one opens and loads nothing."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar, Unpack, overload

from tickwork.model.database_urls import anchored
from tickwork.model.errors import ConflictError, InvalidInputError, NotFoundError
from tickwork.model.values import Variables
from tickwork.steps.children.loading import importing_in_child, in_child
from tickwork.steps.run import Run
from tickwork.tasks.declaration import Declaration
from tickwork.tasks.handle import RunHandle
from tickwork.tasks.options import TaskOptions, TimingOptions, as_in_a_file
from tickwork.tasks.origin import Origin
from tickwork.tasks.placement import Placement, placement_of
from tickwork.tasks.running import NodeArguments, Running

if TYPE_CHECKING:
    from tickwork.operations.keyed_schedules import KeyedSchedule
    from tickwork.tasks.link import Link

F = TypeVar("F", bound=Callable[..., Any])
Task: TypeAlias = str | Callable[..., Any]
"""A task's name, or its function."""
AroundRun: TypeAlias = Callable[[Run], AbstractContextManager[object]]
Delay: TypeAlias = datetime | timedelta | None


class Hooks(NamedTuple):
    start: list[Callable[[], object]]
    child_start: list[Callable[[], object]]
    around_run: list[AroundRun]


class Tickwork:
    """Without a URL, the database is the command line's. Without a name, the app is named after its module.

    What changes the store does nothing while a child imports the app's module: the worker's own import has done it.
    """

    def __init__(
        self,
        url: str | None = None,
        name: str | None = None,
        *,
        workspace: str = "default",
        former_names: str | Sequence[str] = (),
    ) -> None:
        if name is not None and not re.fullmatch(r"[\w.-]{1,100}", name):
            raise InvalidInputError(f'the app name "{name}" must be 1-100 letters, digits, "-", "_" and "."', "name")
        self.placement = Placement(anchored(url) if url else None, workspace)
        self.former_names = frozenset([former_names] if isinstance(former_names, str) else former_names)
        self.is_named = name is not None
        self.origin = Origin(sys._getframe(1))
        self.tasks: dict[str, Declaration] = {}
        self.hooks = Hooks([], [], [])
        self._name = name

    @property
    def name(self) -> str:
        self._name = self._name or self.origin.name_for(self)
        return self._name

    @cached_property
    def link(self) -> "Link":
        """The command line and a sandbox put their own here."""
        from tickwork.model.settings import load_settings
        from tickwork.operations.installation import Installation
        from tickwork.tasks.link import Link

        url, workspace = placement_of(self.name, self.placement)
        return Link(self, Installation(load_settings(url)), workspace)

    @overload
    def task(self, name: F, /) -> F: ...
    @overload
    def task(
        self,
        name: str | None = None,
        *,
        items: Callable[..., Any] | None = None,
        isolate: bool = True,
        **options: Unpack[TaskOptions],
    ) -> Callable[[F], F]: ...
    def task(
        self, name: Any = None, *, items: Callable[..., Any] | None = None, isolate: bool = True, **options: Any
    ) -> Any:
        """Declare a function as a task, by default under its own name. The function itself is left as it is."""
        if callable(name):
            return self.task(None, items=items, isolate=isolate, **options)(name)

        def declare(function: F) -> F:
            task_name = getattr(function, "__name__", "") if name is None else name
            task = Declaration(task_name, function, items, isolate, as_in_a_file(options))
            if not in_child():
                task.check()
                if task_name in self.tasks:
                    raise ConflictError(f'the task "{task_name}" is declared twice; give each a name of its own')
            self.tasks[task_name] = task
            return function

        return declare

    def on_start(self, hook: F) -> F:
        """Call a function in the node's process before it saves the tasks. It may declare more of them."""
        self.hooks.start.append(hook)
        return hook

    def on_child_start(self, hook: F) -> F:
        """Call a function once in each child process, before its first run."""
        self.hooks.child_start.append(hook)
        return hook

    def around_run(self, hook: Callable[[Run], Iterator[object] | AbstractContextManager[object]]) -> AroundRun:
        """Wrap every call of a task in a context manager, or in a generator that yields once."""
        import inspect

        manager: Any = contextmanager(hook) if inspect.isgeneratorfunction(hook) else hook
        self.hooks.around_run.append(manager)
        return self.hooks.around_run[-1]

    def enqueue(
        self, task: Task, variables: Variables | None = None, *, key: str | int | None = None, at: Delay = None
    ) -> RunHandle:
        """Queue a run, which is on disk when this returns. A `key` that the task has seen gives the earlier run."""
        if importing_in_child():
            return RunHandle(None, 0)
        return self.link.enqueue(self.name_of(task), variables, key, at)

    def enqueue_many(self, task: Task, each_variables: Iterable[Variables | None], *, at: Delay = None) -> list[int]:
        """Queue a run for each, committed in chunks, and return their ids."""
        return [] if importing_in_child() else self.link.enqueue_many(self.name_of(task), each_variables, at)

    async def aenqueue(
        self, task: Task, variables: Variables | None = None, *, key: str | int | None = None, at: Delay = None
    ) -> RunHandle:
        import asyncio

        return await asyncio.to_thread(self.enqueue, task, variables, key=key, at=at)

    async def aenqueue_many(
        self, task: Task, each_variables: Iterable[Variables | None], *, at: Delay = None
    ) -> list[int]:
        import asyncio

        return await asyncio.to_thread(self.enqueue_many, task, each_variables, at=at)

    def get_run(self, run_id: int) -> RunHandle:
        """The handle of a run that any process made."""
        self.link.state_of(run_id)
        return RunHandle(self.link, run_id)

    def schedule(
        self, task: Task, key: str | int, *, variables: Variables | None = None, **timing: Unpack[TimingOptions]
    ) -> None:
        """Add or replace the task's schedule of this key. With the same timing as before, it keeps its position."""
        self.schedule_many(task, [{"key": key, "variables": variables, **timing}])

    async def aschedule(
        self, task: Task, key: str | int, *, variables: Variables | None = None, **timing: Unpack[TimingOptions]
    ) -> None:
        import asyncio

        await asyncio.to_thread(self.schedule, task, key, variables=variables, **timing)

    def schedule_many(self, task: Task, rows: Iterable[Mapping[str, Any]]) -> int:
        """Each row holds the arguments of `schedule`. All are checked before any is written. Returns their number."""
        return 0 if importing_in_child() else self.link.schedule(self.name_of(task), rows)

    def get_schedule(self, task: Task, key: str | int) -> "KeyedSchedule | None":
        return self.link.get_schedule(self.name_of(task), key)

    def list_schedules(self, task: Task) -> Iterator["KeyedSchedule"]:
        """In the order of their keys, read a page at a time."""
        return self.link.list_schedules(self.name_of(task))

    def pause_schedule(self, task: Task, key: str | int) -> None:
        """Its due times are recorded as skipped until it is resumed."""
        if not importing_in_child():
            self.link.pause_schedule(self.name_of(task), key, True)

    def resume_schedule(self, task: Task, key: str | int) -> None:
        if not importing_in_child():
            self.link.pause_schedule(self.name_of(task), key, False)

    def unschedule(self, task: Task, key: str | int) -> bool:
        """False if there was no such schedule. Runs that it has already queued go on."""
        return not importing_in_child() and self.link.unschedule(self.name_of(task), key)

    def run(
        self, slots: int = 16, *, labels: str | Sequence[str] = (), scheduler: bool = True, warm: bool = False
    ) -> None:
        """Be a node until SIGTERM or Ctrl-C, then let running work finish. A second signal cuts it short."""
        Running(self, slots, labels, scheduler, warm).run_until_signal()

    def running(self, **arguments: Unpack[NodeArguments]) -> Running:
        """A node in the background. Under `async with`, isolate=False coroutines run on the host's event loop."""
        return Running(self, **arguments)

    def name_of(self, task: Task) -> str:
        if isinstance(task, str):
            return task
        names = [name for name, each in self.tasks.items() if each.function == task]
        if not names:
            raise NotFoundError(f'{getattr(task, "__qualname__", task)} is not a task of the app "{self.name}"')
        if len(names) > 1:
            raise InvalidInputError(f"the function is declared as several tasks ({', '.join(names)}); give the name")
        return names[0]

    def __repr__(self) -> str:
        return f"Tickwork(name={self.name!r})"
