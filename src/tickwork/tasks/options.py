"""The keyword arguments of tasks and schedules: the keys of a workflow file, with Python's own types allowed too."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any, Literal, TypeAlias, TypedDict
from zoneinfo import ZoneInfo

Duration: TypeAlias = float | str | timedelta
Time: TypeAlias = date | str
Texts: TypeAlias = str | Sequence[str]


class TimingOptions(TypedDict, total=False):
    cron: str | None
    every: Duration | None
    at: Time | None
    timezone: str | ZoneInfo | None
    day_match: Literal["any", "all"]
    start: Time | None
    end: Time | None
    max_runs: int | None
    calendar: str | None
    on_holiday: Literal["skip", "previous", "next"]
    business_day: int | None
    blackout: Texts
    overlap: Literal["queue", "skip", "allow", "replace"] | None
    max_waiting: int
    catchup: Literal["latest", "all", "none"]
    spread: Duration | None


class DeclaredScheduleOptions(TimingOptions, total=False):
    boot: bool
    notify_delay: Texts


class BatchOptions(TypedDict, total=False):
    for_each: str | None
    batch_size: int | None
    batch_timeout: Duration | None
    batch_concurrency: int


class WorkflowOptions(TypedDict, total=False):
    title: str | None
    description: str | None
    enabled: bool
    timeout: Duration | None
    retries: int
    retry_delay: Duration
    priority: int
    concurrency: int | Mapping[str, Any] | None
    labels: Texts
    collaborators: Texts
    notify: Mapping[str, Any]
    expect_success_within: Duration | None
    variables: dict[str, Any] | None


class TaskOptions(WorkflowOptions, DeclaredScheduleOptions, BatchOptions, total=False):
    pass


def as_in_a_file(options: Mapping[str, Any]) -> dict[str, Any]:
    """None stands for an option that was not given."""
    return {
        name: value if type(value) in (str, dict) else _plain(name, value)
        for name, value in options.items()
        if value is not None
    }


def _plain(name: str, value: Any) -> Any:
    if name == "timezone":
        return str(value)
    if isinstance(value, timedelta) and name not in ("at", "start", "end"):
        return value.total_seconds()
    return value.isoformat() if isinstance(value, date) else value
