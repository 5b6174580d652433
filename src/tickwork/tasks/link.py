"""An app's way to its database. It is made at first use, since it brings in the heavy packages."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from tickwork.definitions.workflow import Workflow
from tickwork.model.durations import MAX_SECONDS, millis
from tickwork.model.errors import ConflictError, InvalidInputError
from tickwork.model.runs import UNFINISHED, RunState
from tickwork.model.values import Variables
from tickwork.operations import keyed_schedules as keyed
from tickwork.operations import runs
from tickwork.operations.app_sync import AppIdentity, SparedTasks, save_task_if_new, sync_app
from tickwork.operations.caller import Caller, local_caller
from tickwork.operations.finding import find_run
from tickwork.operations.installation import Installation
from tickwork.operations.keyed_drafts import DECLARED_SCHEDULE
from tickwork.operations.paging import walk
from tickwork.operations.run_views import RunDetail
from tickwork.operations.starting import start_run, start_runs
from tickwork.schedules.zones import to_millis
from tickwork.steps.children.locator import Locator
from tickwork.steps.handlers import Handler, HandlerSet
from tickwork.tasks.handle import RunHandle
from tickwork.tasks.options import as_in_a_file
from tickwork.tasks.placement import settings_for_children

if TYPE_CHECKING:
    from tickwork.tasks.app import Tickwork

# Small enough that a node's turn never waits long for the write lock.
RUNS_PER_COMMIT = 2000

log = logging.getLogger("tickwork")


class Link:
    def __init__(self, app: "Tickwork", installation: Installation, workspace: str) -> None:
        self.installation = installation
        self._app = app
        self.workspace = workspace
        self._stored: set[str] = set()

    @cached_property
    def caller(self) -> Caller:
        return local_caller(self.installation, self.workspace, f"app {self._app.name}")

    def load(self, neighbours: Sequence["Tickwork"] = (), as_node: bool = True) -> HandlerSet:
        """Save the tasks, and give their functions to a worker that has these other apps too."""
        app = self._app
        for hook in app.hooks.start:
            hook()
        upkeep = None
        if as_node:
            app.origin.check_loaded_once(app)
            upkeep = self._sync()
        else:
            for task in app.tasks:
                with suppress(ConflictError):
                    self._store(task)
        locator = Locator()
        workspaces = {each.name: each.link.workspace for each in (app, *neighbours)}
        settings = {**locator.settings, **settings_for_children(workspaces)}
        return HandlerSet(
            app.name,
            self.caller.workspace.name,
            {
                name: Handler(name, task.function, task.items, task.isolate, task.takes_batch)
                for name, task in app.tasks.items()
            },
            app.hooks.child_start,
            app.hooks.around_run,
            replace(locator, settings=settings),
            starts_a_child=as_node,
            upkeep=upkeep,
        )

    def enqueue(
        self, task: str, variables: Variables | None, key: str | int | None, at: datetime | timedelta | None
    ) -> RunHandle:
        self._store(task)
        started = start_run(self.caller, task, variables, key=None if key is None else str(key), at=self._instant(at))
        return RunHandle(self, *started)

    def enqueue_many(
        self, task: str, each_variables: Iterable[Variables | None], at: datetime | timedelta | None
    ) -> list[int]:
        self._store(task)
        instant, rest = self._instant(at), iter(each_variables)
        ids: list[int] = []
        try:
            while chunk := list(islice(rest, RUNS_PER_COMMIT)):
                ids += start_runs(self.caller, task, chunk, instant)
        except BaseException as error:
            if ids:
                error.add_note(f"The first {len(ids):,} runs were enqueued, and stay so.")
            raise
        return ids

    def state_of(self, run_id: int) -> RunState:
        with self.caller.database.read() as tx:
            return RunState(find_run(tx, self.caller, run_id).state)

    def has_ended(self, run_id: int) -> bool:
        return self.state_of(run_id) not in UNFINISHED

    def details_of(self, run_id: int) -> RunDetail:
        return runs.get_run(self.caller, run_id)

    def output_of(self, run_id: int) -> str:
        return runs.get_output(self.caller, run_id).text

    def cancel(self, run_id: int) -> bool:
        with suppress(ConflictError):
            runs.cancel_run(self.caller, run_id)
            return True
        return False

    def schedule(self, task: str, rows: Iterable[Mapping[str, Any]]) -> int:
        self._store(task)
        plain = (as_in_a_file(row) if isinstance(row, Mapping) else row for row in rows)
        return keyed.save_schedules(self.caller, task, plain)

    def get_schedule(self, task: str, key: str | int) -> keyed.KeyedSchedule | None:
        self._store(task)
        return keyed.get_schedule(self.caller, task, key)

    def list_schedules(self, task: str) -> Iterator[keyed.KeyedSchedule]:
        self._store(task)
        return walk(partial(keyed.list_schedules, self.caller, task))

    def pause_schedule(self, task: str, key: str | int, paused: bool) -> None:
        self._store(task)
        keyed.set_schedule_paused(self.caller, task, key, paused)

    def unschedule(self, task: str, key: str | int) -> bool:
        self._store(task)
        return keyed.remove_schedule(self.caller, task, key)

    @property
    def _identity(self) -> AppIdentity:
        app = self._app
        return AppIdentity(
            app.name, app.is_named, None if app.is_named else app.origin.folder_of(app), app.former_names
        )

    def _workflow(self, task: str) -> Workflow:
        try:
            return Workflow.from_data(self._app.tasks[task].workflow_data(self._app.name, DECLARED_SCHEDULE))
        except InvalidInputError as error:
            raise InvalidInputError(f'task "{task}": {error}', error.field) from None

    def _sync(self) -> Callable[[], None] | None:
        """Returns what is left for the node to do later."""
        synced = sync_app(self.caller, self._identity, [self._workflow(name) for name in self._app.tasks])
        for each in synced.saved:
            if each.change != "unchanged":
                log.info("task %s %s", each.id, each.change)
        for problem in synced.problems:
            log.warning("%s", problem)
        for name in synced.spared:
            log.info("task %s is not declared here, and stays while another node has it loaded", name)
        return SparedTasks(self.caller, self._identity, synced.spared).review if synced.spared else None

    def _store(self, task: str) -> None:
        if task not in self._stored and task in self._app.tasks:
            save_task_if_new(self.caller, self._identity, self._workflow(task))
            self._stored.add(task)

    def _instant(self, at: datetime | timedelta | None) -> int | None:
        if at is None:
            return None
        now = self.caller.database.clock.now()
        if isinstance(at, timedelta):
            instant = now + millis(at.total_seconds())
        elif isinstance(at, datetime) and at.utcoffset() is not None:
            instant = to_millis(at)
        else:
            raise InvalidInputError(f"at: expected a datetime with a time zone, or a timedelta, not {at!r}", "at")
        if abs(instant - now) > millis(MAX_SECONDS):
            raise InvalidInputError(f"at: {at} is more than 100 years from now", "at")
        return instant
