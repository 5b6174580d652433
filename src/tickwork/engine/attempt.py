"""One attempt of a run, on the worker's event loop. Whatever its steps do, it ends in exactly one outcome."""

import asyncio
import json
import logging
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from tickwork.engine.batches import run_batches
from tickwork.engine.context import Context
from tickwork.engine.masking import Masker
from tickwork.engine.output import OutputBuffer
from tickwork.engine.programs import Program
from tickwork.model.cut_results import CUT, CutStep, CutText
from tickwork.model.durations import format_duration
from tickwork.model.errors import StepError, TickworkError
from tickwork.model.runs import (
    WHOLE_STEP,
    Claim,
    Outcome,
    RunState,
    StepRecord,
    StepState,
    retry_time,
    run_key,
    run_variables,
)
from tickwork.model.templates import evaluate, render_key
from tickwork.model.values import MAX_RESULT_BYTES, Json, Variables, to_json
from tickwork.schedules.timing import Timing
from tickwork.schedules.zones import machine_zone_name
from tickwork.steps.base import Step

if TYPE_CHECKING:
    from tickwork.engine.executor import Executor

CUT_OFF = "the worker lost touch with the database, and stopped the attempt before another could run beside it"

log = logging.getLogger("tickwork")


@lru_cache(maxsize=4096)
def zone_of(timing: str | None) -> str:
    """The zone in which a run's times are told: its schedule's, else the machine's."""
    return machine_zone_name() if timing is None else Timing.from_text(timing).timezone


class Attempt:
    outcome: Outcome
    variables: Variables
    output: OutputBuffer | None = None
    _masker: Masker | None = None
    _task: "asyncio.Task[None] | None" = None
    _stopped: tuple[RunState, str] | None = None
    _began = _ended = False

    def __init__(
        self,
        executor: "Executor",
        claim: Claim,
        program: Program,
        earlier: Sequence[StepRecord],
        holds_lease: Callable[[], bool],
    ) -> None:
        self._holds_lease = holds_lease
        self.executor = executor
        self.claim = claim
        self.program = program
        self.id = claim.run_id
        self.attempt = claim.attempt
        self.due_at = claim.due_at
        self.trigger = claim.trigger
        self.workflow = program.name
        self.workspace = program.workspace
        self.steps: dict[str, Json] = {}
        self.done = {(each.step, each.batch): each for each in earlier if each.state in _DONE} if earlier else {}
        """What earlier attempts finished."""

    @property
    def key(self) -> str:
        return run_key(self.workflow, self.id, self.claim.created_at)

    @property
    def timezone(self) -> str:
        return zone_of(self.claim.timing)

    @property
    def may_be_retried(self) -> bool:
        return self.attempt <= self.program.version.retries

    @property
    def is_exclusive(self) -> bool:
        """Whether another node could repeat it, or run beside it, once this one is taken for lost."""
        return self.may_be_retried or bool(self.program.data.get("concurrency")) or self.claim.limit_gate is not None

    def stop(self, state: RunState, reason: str) -> None:
        if self._stopped is None and not self._ended:
            self._stopped = state, reason
            # A task that is cancelled before its first turn would never run, and so never report.
            if self._began and self._task is not None:
                self._task.cancel()

    def guard_lease(self) -> None:
        if self.is_exclusive and not self._holds_lease():
            self.stop(RunState.LOST, CUT_OFF)

    def start(self) -> None:
        self._task = asyncio.Task(self._run(), loop=self.executor.loop, name=self.workflow)

    async def _run(self) -> None:
        self.guard_lease()
        self._began = True
        timeout, timer = self.program.timeout, None
        if timeout is not None:
            reason = f"timed out after {format_duration(timeout)}"
            timer = self.executor.loop.call_later(timeout, self.stop, RunState.TIMED_OUT, reason)
        result = failure = None
        try:
            if self._stopped is None:
                result = await self._run_steps()
        except BaseException as error:
            # The guardian may have killed its process while the worker was frozen.
            self.guard_lease()
            failure = self.explain(error)
        if timer is not None:
            timer.cancel()
        self._end(result, failure)

    def _end(self, result: str | None, failure: str | None) -> None:
        if self._masker is not None:
            self._buffer(self._masker.flush())
        self._ended, self._task = True, None
        now = self.executor.clock.now()
        if self._stopped is None and failure is None:
            self.outcome = Outcome(self.claim, RunState.SUCCEEDED, now, result)
        else:
            state, reason = self._stopped or (RunState.FAILED, failure)
            version = self.program.version
            retry_at = None if state == RunState.CANCELLED else retry_time(self.attempt, version, now)
            self.outcome = Outcome(self.claim, state, now, None, reason, retry_at)
        self.executor.report_end(self)

    async def _run_steps(self) -> str | None:
        """Returns the result of the last step that was not skipped, as JSON."""
        claim, program = self.claim, self.program
        self.variables = run_variables(program.own_variables(), claim.variables, claim.event)
        if claim.limit_gate is None and isinstance(limit := program.data.get("concurrency"), dict):
            self._fail_for_key(limit.get("key") or "")
        steps = program.steps
        if len(steps) == 1 and steps[0].condition is None and not steps[0].has_items:
            # The run's own row says all that a record of its one step would.
            return self.encode(await steps[0].run(Context(self, {})))
        result = None
        for index, step in enumerate(steps):
            record = self.done.get((index, WHOLE_STEP)) or await self._run_step(index, step)
            if record.state == StepState.SUCCEEDED:
                result = record.result
            if step.id is not None:
                self.steps[step.id] = _as_seen(step.id, record)
            if self._stopped is not None:
                break
        return result

    def _fail_for_key(self, key: str) -> None:
        try:
            render_key(key, self.variables)
        except StepError as error:
            raise StepError(f"concurrency key: {error}") from None

    async def _run_step(self, index: int, step: Step) -> StepRecord:
        context = Context(self, {}, (index, WHOLE_STEP))
        record = self.begin(index, WHOLE_STEP)
        self.executor.report_step(record)
        try:
            if step.condition is not None and not evaluate(step.condition, context.scope):
                return await self.finish(record, StepState.SKIPPED)
            result = await run_batches(self, index, step) if step.has_items else self.encode(await step.run(context))
        except BaseException as error:
            reason = self.explain(error)
            self.fail(record, reason)
            if isinstance(error, Exception):
                named = len(self.program.steps) > 1
                raise StepError(f"step {step.id or index + 1}: {reason}" if named else reason) from None
            raise
        return await self.finish(record, StepState.SUCCEEDED, result)

    def begin(self, step: int, batch: int) -> StepRecord:
        # A worker that wakes from a freeze must not start what another node has taken over.
        self.guard_lease()
        if self._stopped is not None:
            raise asyncio.CancelledError
        return StepRecord(self.id, self.attempt, step, batch, StepState.RUNNING, self.executor.clock.now(), None)

    async def finish(self, record: StepRecord, state: StepState, result: str | None = None) -> StepRecord:
        # The reason is stored, so a retry also knows that the result was cut.
        reason = CUT if isinstance(result, CutText) else None
        record = record._replace(state=state, finished_at=self.executor.clock.now(), result=result, reason=reason)
        # Where a crash would be retried, the next piece of work waits until this one is on disk and cannot be repeated.
        if stored := self.executor.report_step(record, acknowledged=self.may_be_retried):
            await stored
        return record

    def fail(self, record: StepRecord, reason: str) -> None:
        now = self.executor.clock.now()
        self.executor.report_step(record._replace(state=StepState.FAILED, finished_at=now, reason=reason))

    def encode(self, result: Json, what: str = "the result", max_bytes: int = MAX_RESULT_BYTES) -> str | None:
        if result is None:
            return None
        text = to_json(self._masker.mask_value(result) if self._masker else result, what, max_bytes)
        return CutText(text) if isinstance(result, CutText) else text

    def explain(self, error: BaseException) -> str:
        if self._stopped is not None:
            return self._stopped[1]
        reason = str(error) if isinstance(error, TickworkError) else f"{type(error).__name__}: {error}"
        reason = self._masker.mask(reason) if self._masker else reason
        if not isinstance(error, TickworkError):
            # A traceback could show a secret, so it is left out once the attempt has seen one.
            log.error("run %d of %s: %s", self.id, self.workflow, reason, exc_info=None if self._masker else error)
        return reason

    def ensure_masker(self) -> Masker:
        if self._masker is None:
            self._masker = Masker()
        return self._masker

    def write(self, text: str) -> None:
        self._buffer(self._masker.feed(text) if self._masker else text)

    def _buffer(self, text: str) -> None:
        if not text or self._ended:
            return
        if self.output is None:
            self.output = OutputBuffer(self.id, self.attempt)
        if self.output.write(text):
            self.executor.report_output(self)


def _as_seen(step_id: str, record: StepRecord) -> Json:
    if record.reason == CUT:
        return CutStep(state=record.state.value, cut=step_id)
    return {"state": record.state.value, "result": json.loads(record.result or "null")}


_DONE = (StepState.SUCCEEDED, StepState.SKIPPED)
