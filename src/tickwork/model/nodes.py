"""Nodes: the processes that fire schedules and execute runs."""

from enum import StrEnum
from typing import NamedTuple

from tickwork.model.lanes import labels_of, tags_of


class NodeState(StrEnum):
    UP = "up"
    DRAINING = "draining"
    STOPPED = "stopped"
    LOST = "lost"


class StoredNode(NamedTuple):
    id: int
    host: str
    pid: int
    process_space: str | None
    slots: int
    tags: str
    only_run_id: int | None
    state: str
    beat: int
    lease: int
    seen_at: int
    awake_since: int | None
    started_at: int
    ended_at: int | None

    @property
    def name(self) -> str:
        return f"{self.host}:{self.pid}"

    @property
    def labels(self) -> list[str]:
        return labels_of(self.tags)

    @property
    def fires_schedules(self) -> bool:
        return self.awake_since is not None

    def serves(self, lane: str) -> bool:
        """Whether this is a worker that takes new runs of that lane."""
        working = self.slots > 0 and self.state == NodeState.UP and self.only_run_id is None
        return working and tags_of(lane) <= tags_of(self.tags)
