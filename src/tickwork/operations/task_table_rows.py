"""The rows of the task table: what a client may send, and how a workflow reads as one."""

import json
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema
from pydantic.alias_generators import to_camel

from tickwork.definitions.fields import Id
from tickwork.definitions.overrides import batched_steps, tune_work
from tickwork.model.durations import MAX_SECONDS, MIN_SECONDS, parse_duration
from tickwork.model.values import storable
from tickwork.model.workflows import StoredWorkflow
from tickwork.operations.tuning import MAX_BATCH_SIZE
from tickwork.operations.views import MAX_PAGE_SIZE, View
from tickwork.schedules.timing import Timing
from tickwork.store.task_table import logs_of, notes_of
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import declared_triggers

MAX_ROWS_AT_ONCE = 1000
MAX_LINES_AT_ONCE = 10_000

UniqueId = Annotated[Id, WithJsonSchema({"type": "string", "pattern": "^[A-Za-z0-9_.-]{1,40}$"})]
Title = Annotated[str, Field(max_length=100), AfterValidator(storable)]
Seconds = Annotated[float, Field(ge=MIN_SECONDS, le=MAX_SECONDS, allow_inf_nan=False)]
Flag = Annotated[int, Field(ge=0, le=1)]
Counter = Annotated[int, Field(ge=1, le=MAX_BATCH_SIZE)]
Lines = Annotated[list[Annotated[str, AfterValidator(storable)]], Field(max_length=MAX_LINES_AT_ONCE)]
Names = Annotated[list[Annotated[str, AfterValidator(storable)]], Field(max_length=MAX_ROWS_AT_ONCE)]


class _Input(BaseModel):
    """Fields go by their JSON names alone, and no type stands in for another."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", strict=True, frozen=True)


class NewRow(_Input):
    unique_id: UniqueId
    title: Title = ""
    interval: Seconds = 1
    status: Flag = 1
    timeout: Seconds = 10
    counter: Counter = 1
    block_status: Flag = 1
    logs: Lines = []


class RowChange(NewRow):
    """Only the fields that are given change. `logs` are appended."""

    unique_id: UniqueId = ""
    timeout: Seconds | None = None  # type: ignore[assignment]
    """Null only for a row that shows it, so that a client can send back what it has read."""

    def gives(self, field: str) -> bool:
        return field in self.model_fields_set


class KeyedRowChange(RowChange):
    unique_id: UniqueId


class RowIds(_Input):
    unique_ids: Annotated[Names, Field(min_length=1)]


class RowQuery(_Input):
    page: int = Field(default=1, ge=1, le=1_000_000_000)
    limit: int = Field(default=20, ge=1, le=MAX_PAGE_SIZE)
    keyword: Annotated[str, Field(max_length=200), AfterValidator(storable)] = ""
    unique_ids: Names = []
    all: bool | Flag = False


class TaskRow(View):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)

    unique_id: str
    title: str
    interval: int | float
    status: int
    readonly: int
    timeout: int | float | None
    """Null for a declared task that has no timeout."""
    counter: int
    block_status: int
    logs: list[str]
    created_at: int
    updated_at: int


class TaskRows(View):
    list: Sequence[TaskRow]
    count: int
    """Of all the rows that match, on every page."""


class Batching(NamedTuple):
    timeout: float | None
    counter: int | None


def batching_of(workflow: StoredWorkflow) -> Batching:
    """What is enforced: the settings of the first step with items, else of the workflow as a single batch."""
    overrides = json.loads(workflow.version.overrides or "{}")
    definition = tune_work(json.loads(workflow.version.definition), overrides)
    if steps := batched_steps(definition):
        timeout = steps[0].get("batch_timeout") or definition.get("timeout")
        counter = next((step["batch_size"] for step in steps if step.get("batch_size")), 1)
    else:
        timeout, counter = definition.get("timeout"), overrides.get("batch_size")
    return Batching(parse_duration(timeout) if timeout else None, counter)


def view_rows(tx: Transaction, workflows: Sequence[StoredWorkflow]) -> list[TaskRow]:
    ids = [workflow.id for workflow in workflows]
    schedules = {each.workflow_id: each for each in declared_triggers(tx, ids) if each.kind == "every"}
    all_notes, logs = notes_of(tx, ids), logs_of(tx, ids)
    rows = []
    for workflow in workflows:
        if (schedule := schedules.get(workflow.id)) is None:
            continue  # It was redefined a moment ago.
        notes, batching = all_notes[workflow.id], batching_of(workflow)
        row = TaskRow(
            unique_id=workflow.name,
            title=workflow.title or workflow.name,
            interval=_plain((Timing.from_text(str(schedule.timing)).every or 0) / 1000),
            status=int(workflow.enabled and workflow.paused_by is None),
            readonly=int(workflow.readonly),
            timeout=batching.timeout and _plain(batching.timeout),
            counter=batching.counter or notes.first_counter or 1,
            block_status=int(schedule.overlap != "allow"),
            logs=logs[workflow.id],
            created_at=notes.created_at or workflow.created_at,
            updated_at=max(notes.updated_at or 0, workflow.updated_at),
        )
        rows.append(row)
    return rows


def _plain(seconds: float) -> int | float:
    return int(seconds) if seconds.is_integer() else seconds
