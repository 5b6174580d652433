"""Runs: their states, and the records that pass between the engine and the store."""

import json
from enum import IntEnum, StrEnum
from typing import NamedTuple, Protocol

from tickwork.model.values import Variables

MAX_REASON_CHARACTERS = 2000
MAX_RETRY_DELAY_MS = 3_600_000
# The rank of a backfilled run, and what marks it as one: behind any priority that a workflow can have.
BACKFILL_RANK = 2_000_000_000
# Templates have these already, so no variable or item's field may take them.
RESERVED_NAMES = frozenset({"steps", "run"})


class RunState(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    LOST = "lost"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"
    MISSED = "missed"


UNFINISHED = frozenset({RunState.WAITING, RunState.RUNNING})
FAILURES = frozenset({RunState.FAILED, RunState.TIMED_OUT, RunState.LOST})
NEVER_WORK = frozenset({RunState.SKIPPED, RunState.MISSED})


class Stage(IntEnum):
    """How far an unfinished run has come. A run holds every gate that it has passed."""

    BEHIND_OVERLAP = 1
    DELAYED = 2
    BEHIND_LIMIT = 3
    READY = 4
    RUNNING = 5


class Cause(StrEnum):
    """Why a due time or an item never became work."""

    OVERLAP = "overlap"
    PAUSE = "pause"
    HOLIDAY = "holiday"
    BLACKOUT = "blackout"
    DOWNTIME = "downtime"
    EDIT = "edit"
    FILTER = "filter"
    UNREADABLE = "unreadable"


class Route(NamedTuple):
    """What a new run takes over from its workflow."""

    workspace_id: int
    workflow_id: int
    version_id: int
    lane: str
    priority: int
    concurrency: str | None
    """A `Limit` as text."""


class NewRun(NamedTuple):
    route: Route
    due_at: int
    trigger_id: int | None = None
    variables: str | None = None
    """JSON: what a person, a program or the trigger passed."""
    event: str | None = None
    """JSON: the item that started the run."""
    overlap_gate: int | None = None
    behind_overlap: bool = False
    """The caller holds the gate lock, and saw an unfinished run in the overlap gate."""
    started_by: str | None = None


class Gap(NamedTuple):
    """A stretch of due times, or an item, that never became work."""

    state: RunState
    cause: Cause
    reason: str
    first_due_at: int
    last_due_at: int
    size: int = 1
    event: str | None = None


class Claim(NamedTuple):
    """One attempt, handed to a worker. The node and the attempt's number are its claim token."""

    rank: int
    due_at: int
    run_id: int
    attempt: int
    workspace_id: int
    workflow_id: int
    version_id: int
    trigger: str | None
    timing: str | None
    variables: str | None
    event: str | None
    created_at: int
    overlap_gate: int | None
    limit_gate: str | None


class Outcome(NamedTuple):
    claim: Claim
    state: RunState
    finished_at: int
    result: str | None = None
    reason: str | None = None
    retry_at: int | None = None


class StepState(StrEnum):
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    SKIPPED = "skipped"


WHOLE_STEP = -1
ITEM_LIST = -2


class StepRecord(NamedTuple):
    """A step's or a batch's progress, kept so that a retry resumes after it."""

    run_id: int
    attempt: int
    step: int
    batch: int
    """The batch's number, WHOLE_STEP, or ITEM_LIST, whose result is the items."""
    state: StepState
    started_at: int
    finished_at: int | None
    result: str | None = None
    reason: str | None = None
    batches: int | None = None


OUTPUT_HEAD_CHARACTERS = 512 * 1024
OUTPUT_TAIL_CHARACTERS = 512 * 1024


class OutputChunk(NamedTuple):
    run_id: int
    attempt: int
    position: int
    """Characters written before this chunk. A hole between two chunks is output that was trimmed."""
    text: str


class RetryPolicy(Protocol):
    @property
    def retries(self) -> int: ...
    @property
    def retry_delay(self) -> int: ...


def retry_time(attempt: int, policy: RetryPolicy, now: int) -> int | None:
    """When a failed attempt is followed by another, if it is."""
    if attempt > policy.retries:
        return None
    doubled = policy.retry_delay << min(attempt - 1, 32)
    return now + min(doubled, max(MAX_RETRY_DELAY_MS, policy.retry_delay))


def run_key(workflow: str, run_id: int, created_at: int) -> str:
    """The time is in it so that another installation, or a database made anew, never gives the same key."""
    return f"{workflow}-{run_id}-{created_at:x}"


def run_variables(own: Variables, passed: str | None, event: str | None) -> Variables:
    """From the workflow's own and a run's stored JSON. An item's fields never replace the own ones; passed ones do."""
    if event is None:
        return {**own, **json.loads(passed)} if passed else dict(own)
    item = json.loads(event)
    fields = {name: value for name, value in item.items() if name not in RESERVED_NAMES}
    return {**fields, "event": item, **run_variables(own, passed, None)}
