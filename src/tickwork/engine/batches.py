"""A step over a list of items. Every batch gets its turn, and a retry runs only those that did not finish."""

import asyncio
import json
from typing import TYPE_CHECKING

from tickwork.engine.context import Context
from tickwork.model.cut_results import CUT, CutText
from tickwork.model.durations import format_duration
from tickwork.model.errors import StepError
from tickwork.model.runs import ITEM_LIST, StepState
from tickwork.model.values import MAX_ITEMS_BYTES, MAX_RESULT_BYTES, Json, Variables
from tickwork.steps.base import Step

if TYPE_CHECKING:
    from tickwork.engine.attempt import Attempt

MAX_BATCHES = 100_000


async def run_batches(attempt: "Attempt", index: int, step: Step) -> str:
    """Returns the list of the batches' results, as JSON."""
    portions = _cut(await _items(attempt, index, step), step.batch_size)
    done = [attempt.done.get((index, number)) for number in range(len(portions))]
    results = _Results(len(portions), spliced=_goes_one_by_one(step))
    for number, record in enumerate(done):
        if record is not None:
            results.keep(number, CutText(record.result) if record.reason == CUT else record.result)
    waiting = iter([number for number, record in enumerate(done) if record is None])
    failures: dict[int, str] = {}

    async def take_turns() -> None:
        for number in waiting:
            try:
                results.keep(number, await _run_batch(attempt, index, number, step, portions[number]))
            except StepError as error:
                failures[number] = str(error)
            # A step that never waits would otherwise keep timeouts, and every other run, from their turn.
            await asyncio.sleep(0)

    async with asyncio.TaskGroup() as group:
        for _ in range(min(step.batch_concurrency, len(portions))):
            group.create_task(take_turns())
    if failures:
        first = min(failures)
        raise StepError(f"{len(failures)} of {len(portions)} batches failed; batch {first + 1}: {failures[first]}")
    return results.to_json()


async def _items(attempt: "Attempt", index: int, step: Step) -> list[Json]:
    """The list is stored before its first batch starts, so a retry works on the same one."""
    record = attempt.done.get((index, ITEM_LIST))
    if record is None:
        record = attempt.begin(index, ITEM_LIST)
        try:
            async with asyncio.timeout(step.batch_timeout):
                items = await step.items(Context(attempt, {}))
        except TimeoutError:
            raise StepError(f"listing the items timed out after {format_duration(step.batch_timeout or 0)}") from None
        if not isinstance(items, list):
            raise StepError(f"the items must be a list, not {json.dumps(items, ensure_ascii=False)[:80]}")
        batches = -(-len(items) // (step.batch_size or 1))
        if batches > MAX_BATCHES:
            raise StepError(f"{batches:,} batches are over the limit of {MAX_BATCHES:,}; raise batch_size")
        text = attempt.encode(items, "the items", MAX_ITEMS_BYTES)
        record = await attempt.finish(record._replace(batches=batches), StepState.SUCCEEDED, text)
    stored: list[Json] = json.loads(record.result or "[]")
    return stored


def _cut(items: list[Json], size: int | None) -> list[Variables]:
    if size is None:
        return [{"item": item} for item in items]
    return [{"batch": items[start : start + size]} for start in range(0, len(items), size)]


async def _run_batch(attempt: "Attempt", index: int, number: int, step: Step, portion: Variables) -> str | None:
    record = attempt.begin(index, number)
    limit = asyncio.timeout(step.batch_timeout)
    try:
        async with limit:
            result = await _run_step(attempt, index, number, step, portion)
        if limit.expired():
            # The step swallowed its cancellation.
            raise TimeoutError
    except asyncio.CancelledError as error:
        attempt.fail(record, attempt.explain(error))
        raise
    except Exception as error:
        timed_out = step.batch_timeout is not None and limit.expired()
        reason = f"timed out after {format_duration(step.batch_timeout or 0)}" if timed_out else attempt.explain(error)
        attempt.fail(record, reason)
        attempt.write(f"batch {number + 1} failed: {reason}\n")
        raise StepError(reason) from None
    await attempt.finish(record, StepState.SUCCEEDED, result)
    return result


def _goes_one_by_one(step: Step) -> bool:
    return step.one_by_one and step.batch_size is not None


async def _run_step(attempt: "Attempt", index: int, number: int, step: Step, portion: Variables) -> str | None:
    if not _goes_one_by_one(step):
        return attempt.encode(await step.run(Context(attempt, portion, (index, number))))
    results, failures = [], []
    # Each item has the place that it would have as a batch of its own.
    for position, item in enumerate(portion["batch"], number * (step.batch_size or 1)):
        try:
            results.append(await step.run(Context(attempt, {"item": item}, (index, position))))
        except StepError as error:
            failures.append(error)
        # Where the batch's timeout reaches a step that never waits.
        await asyncio.sleep(0)
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError
    if failures:
        raise failures[0]
    text = attempt.encode(results)
    return CutText(text) if any(isinstance(each, CutText) for each in results) else text


class _Results:
    """Each batch's result is stored by itself, so past the limit the step's own only says where they are."""

    def __init__(self, batches: int, spliced: bool) -> None:
        """With `spliced`, each result is a list, and the whole has one entry an item whatever the batch size."""
        self._spliced = spliced
        self._texts = ["null"] * batches
        self._bytes = 0
        self._is_cut = False

    def keep(self, number: int, result: str | None) -> None:
        self._bytes += len((result or "null").encode()) + 1
        self._is_cut |= isinstance(result, CutText)
        if result is not None and self._bytes < MAX_RESULT_BYTES:
            self._texts[number] = result[1:-1] if self._spliced else result

    def to_json(self) -> str:
        if self._bytes < MAX_RESULT_BYTES:
            text = f"[{','.join(self._texts)}]"
            return CutText(text) if self._is_cut else text
        note = f"[the results of {len(self._texts):,} batches are too large together; each batch has its own]"
        return CutText(json.dumps(note))
