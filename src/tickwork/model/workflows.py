"""Workflows and triggers as the store takes and gives them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from tickwork.model.runs import Route

# The task that every workspace has.
VIDEO_PROJECT = "video-project"


class OwnerKind(StrEnum):
    FILE = "file"
    APP = "app"
    API = "api"
    BUILT_IN = "built-in"


class Owner(NamedTuple):
    kind: OwnerKind
    name: str = ""
    """The file's absolute path, or the app's name."""

    def __str__(self) -> str:
        if self.kind in (OwnerKind.FILE, OwnerKind.APP):
            return f"the {self.kind} {self.name}"
        return "the API" if self.kind == OwnerKind.API else "Tickwork itself"


class TriggerDraft(NamedTuple):
    name: str
    kind: str
    variables: str | None = None
    timing: str | None = None
    default_zone: str | None = None
    calendar: str | None = None
    overlap: str | None = None
    catchup: str | None = None
    max_waiting: int | None = None
    max_runs: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkflowDraft:
    name: str
    title: str | None
    owner: Owner
    definition: str
    """JSON, as its owner wrote it. Everything below follows from it with the overrides applied."""
    overrides: str | None
    folder: str | None
    trusted: bool
    trust_is_lent: bool = False
    enabled: bool
    lane: str
    priority: int
    concurrency: str | None
    expect_success_within: int | None
    retries: int
    retry_delay: int
    tasks: frozenset[str]
    triggers: tuple[TriggerDraft, ...]


class StoredVersion(NamedTuple):
    id: int
    workflow_id: int
    number: int
    definition: str
    overrides: str | None
    folder: str | None
    trusted: bool
    trust_is_lent: bool
    """Its author was no administrator, so `trusted` follows the workspace's host access."""
    retries: int
    retry_delay: int
    author: str
    created_at: int


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredWorkflow:
    id: int
    name: str
    title: str | None
    owner: Owner
    route: Route
    version: StoredVersion
    enabled: bool
    paused_by: str | None
    paused_at: int | None
    dormant: bool
    retired_at: int | None
    created_at: int
    updated_at: int

    @property
    def readonly(self) -> bool:
        return self.owner.kind != OwnerKind.API

    @property
    def active(self) -> bool:
        """Whether its triggers have due times. Those of a paused workflow do: they are skipped."""
        return self.enabled and not self.dormant and self.retired_at is None


class StoredTrigger(NamedTuple):
    id: int
    workflow_id: int
    name: str
    kind: str
    variables: str | None
    timing: str | None
    default_zone: str | None
    calendar: str | None
    overlap: str | None
    catchup: str | None
    max_waiting: int | None
    max_runs: int | None
    declared: bool
    runs_left: int | None
    next_due_at: int | None
    paused_by: str | None
    problem: str | None
    retired_at: int | None
    timed_at: int
    created_at: int

    @property
    def draft(self) -> TriggerDraft:
        return TriggerDraft._make(self[2:12])
