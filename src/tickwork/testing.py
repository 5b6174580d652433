"""Testing tasks with no server: the real engine on a temporary SQLite file, under a clock that stands still."""

import asyncio
import json
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from tickwork.engine.node import Node
from tickwork.engine.options import Ended, NodeOptions, Watcher
from tickwork.model.clock import ManualClock
from tickwork.model.durations import MAX_SECONDS, millis, parse_duration
from tickwork.model.errors import InvalidInputError
from tickwork.model.runs import FAILURES, RunState
from tickwork.model.settings import Settings
from tickwork.model.values import Variables
from tickwork.operations.installation import Installation
from tickwork.operations.paging import walk
from tickwork.operations.run_views import RunView, view_runs
from tickwork.operations.runs import list_runs
from tickwork.operations.starting import encode_variables
from tickwork.schedules.zones import from_millis, to_millis
from tickwork.steps.handlers import HandlerSet
from tickwork.steps.run import Run
from tickwork.store.claims import read_agenda
from tickwork.store.database import Database
from tickwork.store.history import runs_by_id
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import DEFAULT_WORKSPACE
from tickwork.tasks.app import Task, Tickwork
from tickwork.tasks.handle import RunFailedError
from tickwork.tasks.link import Link
from tickwork.tasks.options import Duration

__all__ = ["RecordedRun", "Sandbox", "make_run"]


class RecordedRun(Run):
    __slots__ = ("logs",)

    logs: list[str]

    def log(self, *parts: object) -> None:
        self.logs.append(" ".join(map(str, parts)))


def make_run(
    variables: Variables | None = None, *, due_at: datetime | None = None, attempt: int = 1, key: str = "test-1"
) -> RecordedRun:
    """A run to call a task's function with. Its variables have been through JSON, as a real run's have."""
    passed = json.loads(encode_variables(variables) or "{}")
    run = RecordedRun(1, key, "test", attempt=attempt, due_at=due_at, variables=passed)
    run.logs = []
    return run


class Sandbox:
    """Inside `with`, the apps work on a database of their own, and their tasks run in this process when told to."""

    def __init__(self, app: Tickwork, *more_apps: Tickwork, now: datetime | None = None, slots: int = 1) -> None:
        self._apps = (app, *more_apps)
        self._slots = slots
        self._clock = ManualClock(to_millis(now or datetime.now(UTC).replace(microsecond=0)))
        self._endings = _Endings()
        self._stepping = threading.Lock()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            file = Path(stack.enter_context(TemporaryDirectory(prefix="tickwork-")), "tickwork.db")
            file.write_bytes(_empty_database())
            # The engine takes a silence longer than its lease for downtime, and this clock moves in leaps.
            installation = Installation(Settings(db=f"sqlite:///{file}", lease=MAX_SECONDS), self._clock)
            self._database = installation.database
            stack.callback(self._database.close)
            for app in self._apps:
                stack.callback(_restore_link, app, vars(app).get("link"))
                app.link = _SandboxLink(self, app, installation)
            self._link = self._apps[0].link
            handler_sets = [_in_this_process(app.link.load()) for app in self._apps]
            options = NodeOptions(slots=0, settings=installation.settings)
            self._scheduler = self._open(options)
            stack.callback(lambda: _close(self._scheduler))
            options = replace(options, slots=self._slots, fires_schedules=False, watchers=[self._endings])
            self._worker = self._open(replace(options, handler_sets=handler_sets, labels=self._labels))
            stack.callback(_close, self._worker)
            self._closing = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    @property
    def now(self) -> datetime:
        return from_millis(self._clock.now(), "UTC")

    def runs(self, task: Task | None = None, state: str | None = None) -> list[RunView]:
        """Oldest first, with the records of what was skipped or missed."""
        name = None if task is None else self._app_of(task).name_of(task)
        page = partial(list_runs, self._link.caller, workflow=name, state=None if state is None else RunState(state))
        return list(walk(page))[::-1]

    def enqueued(self, task: Task | None = None) -> list[RunView]:
        """The runs that wait, oldest first."""
        return self.runs(task, RunState.WAITING)

    def drain(self, *, check: bool = True) -> list[RunView]:
        """Execute all that is due, and all that this enqueues. Returns the runs that ended, in that order.

        With `check`, raises RunFailedError if one of them failed with no retry left.
        """
        return self.advance_to(self.now, check=check)

    def advance(self, duration: Duration, *, drain: bool = True, check: bool = True) -> list[RunView]:
        """Let time pass as on a live node: each due time on the way fires then, and with `drain` is executed then."""
        return self.advance_to(self._after(duration), drain=drain, check=check)

    def advance_to(self, moment: datetime, *, drain: bool = True, check: bool = True) -> list[RunView]:
        end = to_millis(moment)
        if end < self._clock.now():
            raise InvalidInputError(f"the clock is at {self.now}, and cannot go back to {moment}")
        with self._stepping:
            self._settle(drain)
            while (now := self._clock.now()) < end:
                self._clock.advance((min(end, self._next_time(now, end)) - now) / 1000)
                self._settle(drain)
        return self._take_endings(check)

    def downtime(self, duration: Duration) -> None:
        """Let time pass with no scheduler alive, and then have one come back: `catchup` decides what is enqueued."""
        seconds = (self._after(duration) - self.now).total_seconds()
        with self._stepping:
            _close(self._scheduler)
            self._clock.advance(seconds)
            self._scheduler = self._open(self._scheduler.options)
            self._settle(drain=False)

    def _finish(self, run_id: int) -> None:
        """For a handle that waits. One that does so inside a task leaves the stepping to the drain around it."""
        if not self._stepping.locked():
            self.drain(check=False)
            if (run := self._link.details_of(run_id)).state == RunState.WAITING:
                raise TimeoutError(f"run {run_id} is waiting ({run.reason}), and only advance() moves the clock")

    @property
    def _labels(self) -> list[str]:
        labels = [task.options.get("labels", ()) for app in self._apps for task in app.tasks.values()]
        return [label.strip() for each in labels for label in ([each] if isinstance(each, str) else each)]

    def _app_of(self, task: Task) -> Tickwork:
        declaring = (app for app in self._apps if any(each.function == task for each in app.tasks.values()))
        return next(declaring, self._apps[0])

    def _after(self, duration: Duration) -> datetime:
        seconds = parse_duration(duration.total_seconds() if isinstance(duration, timedelta) else duration)
        return from_millis(self._clock.now() + millis(seconds), "UTC")

    def _open(self, options: NodeOptions) -> Node:
        node = Node(self._database, options)
        node.open()
        return node

    def _settle(self, drain: bool) -> None:
        self._scheduler.settle()
        if drain:
            self._worker.settle()

    def _next_time(self, now: int, otherwise: int) -> int:
        with self._database.read() as tx:
            agenda = read_agenda(tx, self._scheduler.id)
        times = [time for time in (agenda.next_wake_at, agenda.next_ready_at) if time is not None]
        return max(min(times, default=otherwise), now + 1)

    def _take_endings(self, check: bool) -> list[RunView]:
        ids, self._endings.run_ids = self._endings.run_ids, []
        with self._database.read() as tx:
            stored = runs_by_id(tx, ids)
            ended = view_runs(tx, [stored[run_id] for run_id in ids])
        for run in ended:
            if check and run.state in FAILURES:
                error = RunFailedError(self._link.details_of(run.id))
                error.add_note(self._link.output_of(run.id))
                raise error
        return ended


class _SandboxLink(Link):
    def __init__(self, sandbox: Sandbox, app: Tickwork, installation: Installation) -> None:
        super().__init__(app, installation, DEFAULT_WORKSPACE)
        self._sandbox = sandbox

    def has_ended(self, run_id: int) -> bool:
        if not super().has_ended(run_id):
            self._sandbox._finish(run_id)
        return super().has_ended(run_id)


class _Endings(Watcher):
    def __init__(self) -> None:
        self.run_ids: list[int] = []

    def attempts_ended(self, tx: Transaction, ended: Sequence[Ended]) -> None:
        ids = [each.outcome.claim.run_id for each in ended if each.outcome.retry_at is None]
        tx.after_commit(lambda: self.run_ids.extend(ids))


def _in_this_process(handler_set: HandlerSet) -> HandlerSet:
    """So that mocks reach the tasks. The process stands in for a child, and is prepared like one."""
    for hook in handler_set.child_start:
        if asyncio.iscoroutine(outcome := hook()):
            # In a thread, since the test may be inside an event loop of its own.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, outcome).result()
    handlers = {name: replace(handler, isolate=False) for name, handler in handler_set.handlers.items()}
    return replace(handler_set, handlers=handlers)


def _close(node: Node) -> None:
    node.abort()
    node.settle()
    node.close()


def _restore_link(app: Tickwork, link: Link | None) -> None:
    del app.link
    if link is not None:
        app.link = link


@cache
def _empty_database() -> bytes:
    """Migrating takes longer than most tests do."""
    with TemporaryDirectory(prefix="tickwork-") as folder:
        file = Path(folder, "tickwork.db")
        database = Database(f"sqlite:///{file}")
        with database.read():
            pass
        database.close()
        return file.read_bytes()
