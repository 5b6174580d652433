"""The `celery` step: one task for an existing Celery fleet.

A note beside the task's result says that it was sent. So a retry takes over a task that an earlier attempt left
queued, running or done, and sends it again only after it has failed or been revoked.
"""

import asyncio
import uuid
from collections.abc import Iterable
from contextlib import suppress
from typing import ClassVar

from pydantic import Field

from tickwork.model.durations import Duration
from tickwork.model.errors import StepError
from tickwork.model.spec import Spec
from tickwork.model.templates import TemplateTree, render_value
from tickwork.model.values import Json
from tickwork.steps.base import Step, StepContext
from tickwork.steps.celery_fleet import Fleet, FleetError, Fleets, Note, Report, Results

_ID_SPACE = uuid.UUID("6f1c1b0e-5f0a-4d53-9a55-7469636b776b")
FIRST_LOOK_SECONDS = 0.01
MAX_LOOK_SECONDS = 1.0
MAX_OUTAGE_SECONDS = 60.0


class CeleryTask(Spec):
    connection: str = Field(min_length=1, description="The connection whose url is the broker.")
    task: str = Field(min_length=1, description="The name under which the workers know the task.")
    args: TemplateTree = Field(default_factory=list, description="A list.")
    kwargs: TemplateTree = Field(default_factory=dict, description="Names with values.")
    wait: bool = Field(default=False, description="Wait for the task, and take its result or its failure.")
    queue: str = Field(default="celery", min_length=1)
    exchange: str | None = Field(default=None, min_length=1)
    routing_key: str | None = Field(default=None, min_length=1)
    priority: int | None = Field(default=None, ge=0, le=255)
    countdown: Duration | None = None
    expires: Duration | None = None
    time_limit: Duration | None = None
    soft_time_limit: Duration | None = None
    headers: dict[str, Json] | None = None
    shadow: str | None = None
    ignore_result: bool | None = None


OPTIONS = tuple(
    name for name in CeleryTask.model_fields if name not in ("connection", "task", "args", "kwargs", "wait")
)
"""Those that Celery takes under the same names."""


class CeleryStep(Step):
    kind: ClassVar[str] = "celery"

    celery: CeleryTask

    def check(self, known: Iterable[str]) -> None:
        task = self.celery
        _check_arguments(*(kind() if _is_expression(value) else value for kind, value in _arguments(task)))
        if task.wait and task.ignore_result:
            raise ValueError("a task whose result is ignored cannot be waited for")
        if (task.exchange is None) != (task.routing_key is None):
            raise ValueError("exchange and routing_key go together; to name a queue, give queue alone")

    async def run(self, context: StepContext) -> Json:
        task = self.celery
        args, kwargs = (render_value(value, context.scope) for _, value in _arguments(task))
        try:
            _check_arguments(args, kwargs)
        except ValueError as error:
            raise StepError(str(error)) from None
        fleet = await context.host.resource(Fleets).open(await context.connection(task.connection))
        if task.wait and fleet.results is None:
            raise StepError(
                "wait needs the fleet's result backend: "
                f"tickwork connection add {task.connection} --field backend=redis://HOST:6379/0"
            )
        return await _Handover(task, args, kwargs, fleet, context).run()

    @property
    def reaches_host(self) -> bool:
        return True

    @property
    def connection_names(self) -> Iterable[str]:
        return [self.celery.connection]


def _arguments(task: CeleryTask) -> tuple[tuple[type, Json], ...]:
    return (list, task.args), (dict, task.kwargs)


def _is_expression(value: Json) -> bool:
    return isinstance(value, str) and value.startswith("{{")


def _check_arguments(args: Json, kwargs: Json) -> None:
    if not isinstance(args, list | tuple):
        raise ValueError("args must be a list, such as [7, east]")
    if not isinstance(kwargs, dict):
        raise ValueError("kwargs must be names with values, such as {region: east}")


class _Handover:
    def __init__(self, task: CeleryTask, args: Json, kwargs: Json, fleet: Fleet, context: StepContext) -> None:
        self._task = task
        self._arguments = args, kwargs
        self._fleet = fleet
        self._context = context
        self._first_id = uuid.uuid5(_ID_SPACE, "{}/{}/{}".format(context.run.key, *context.place))
        self._note = Note(str(self._first_id))

    async def run(self) -> Json:
        results = self._fleet.results
        if results is None:
            await self._send()
        elif not await self._take_over(results):
            await self._start_anew(results)
            await self._send()
        if results is None or not self._task.wait:
            return {"task_id": self._note.task_id}
        report = await self._follow(results)
        if report.succeeded:
            return report.result
        self._context.write(report.traceback)
        raise StepError(f"the Celery task {self._task.task} {report.failure}")

    async def _take_over(self, results: Results) -> bool:
        """Whether an earlier attempt has sent a task that serves for this one."""
        earlier = await results.read_note(str(self._first_id))
        self._note = earlier or self._note
        report = await results.read(self._note.task_id)
        if report is None and (earlier is None or earlier.ended):
            return False
        if report is not None and report.failure:
            await self._keep_failure(report)
            return False
        # Workers that heard of a revoke discard the task when they reach it. If none did, it still runs.
        if self._note.revoked and not (await self._follow(results)).succeeded:
            return False
        self._context.write(f"task {self._note.task_id} was sent by an earlier attempt, and is not sent again\n")
        return True

    async def _start_anew(self, results: Results) -> None:
        if self._note.revoked:
            # Workers remember a revoked id for hours, and would discard the new task too.
            self._note = Note(str(uuid.uuid5(self._first_id, str(self._context.run.attempt))))
        elif self._note.ended:
            await results.forget(self._note.task_id)
            self._note = Note(self._note.task_id)

    async def _send(self) -> None:
        sending = asyncio.ensure_future(self._publish())
        try:
            await asyncio.shield(sending)
        except asyncio.CancelledError:
            # A thread cannot be stopped, so the task may yet be sent.
            with suppress(FleetError):
                await sending
                if self._task.wait:
                    await self._revoke()
            raise

    async def _publish(self) -> None:
        task = self._task
        options = {name: value for name in OPTIONS if (value := getattr(task, name)) is not None}
        if task.wait:
            options["ignore_result"] = False
        await self._fleet.send(task.task, self._note.task_id, *self._arguments, options)
        self._context.write(f"sent {task.task} as task {self._note.task_id}\n")
        await self._keep(self._note)

    async def _follow(self, results: Results) -> Report:
        try:
            report = await _await_end(results, self._note.task_id)
        except asyncio.CancelledError:
            await self._revoke()
            raise
        if not report.succeeded:
            await self._keep_failure(report)
        return report

    async def _keep_failure(self, report: Report) -> None:
        """The result may have expired, or been cleared for the next try, by the time a retry looks for it."""
        await self._keep(self._note._replace(ended=True, revoked=self._note.revoked or report.revoked))

    async def _revoke(self) -> None:
        await self._keep(self._note._replace(revoked=True))
        try:
            await self._fleet.revoke(self._note.task_id)
            self._context.write(f"revoked task {self._note.task_id}\n")
        except FleetError as error:
            self._context.write(f"task {self._note.task_id} could not be revoked: {error}\n")

    async def _keep(self, note: Note) -> None:
        self._note = note
        try:
            if self._fleet.results is not None:
                await self._fleet.results.write_note(str(self._first_id), note)
        except FleetError as error:
            # Failing now would have a retry send a task that is on its way.
            self._context.write(f"a retry will not know what became of this task: {error}\n")


async def _await_end(results: Results, task_id: str) -> Report:
    clock = asyncio.get_running_loop().time
    pause, heard_at = FIRST_LOOK_SECONDS, clock()
    while True:
        try:
            report = await results.read(task_id)
            if report is not None and (report.succeeded or report.failure):
                return report
            heard_at = clock()
        except FleetError:
            if clock() - heard_at > MAX_OUTAGE_SECONDS:
                raise
        await asyncio.sleep(pause)
        pause = min(pause * 1.3, MAX_LOOK_SECONDS)
