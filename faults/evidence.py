"""What the checker is given: the jobs' ledger, Tickwork's history, and the harness's own records."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple


def millis(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


class Entry(NamedTuple):
    """A line of the ledger. Its time is the machine's true one, in seconds."""

    event: str
    workflow: str
    trigger: str
    run: int
    attempt: int
    due: int
    part: int
    pid: int
    worker: int
    at: float

    @classmethod
    def parse(cls, line):
        event, workflow, trigger, run, attempt, due, part, pid, worker, at = line.split("|")
        numbers = (int(run), int(attempt), millis(due), int(part), int(pid), int(worker), float(at))
        return cls(event, workflow, trigger, *numbers)


class Silence(NamedTuple):
    worker: int
    start: float
    end: float


class Message(NamedTuple):
    """An item that the source listed, or a delivery that was sent to the webhook."""

    text: str
    is_owed: bool
    """It was listed or acknowledged, so it has to be in the history."""
    is_readable: bool = True


@dataclass
class Evidence:
    workflows: list
    lease: float
    history: list[dict] = field(default_factory=list)
    ledger: list[Entry] = field(default_factory=list)
    enabling: tuple[float, float] = (0, 0)
    """The schedules began between these two times,"""
    disabling: tuple[float, float] = (0, 0)
    """and ended between these."""
    clock_steps: list[tuple[float, float]] = field(default_factory=lambda: [(0, 0)])
    """From when the database's clock was ahead of the true one by how much."""
    messages: dict[str, dict[str, Message]] = field(default_factory=lambda: {"polled": {}, "hooked": {}})
    received: dict[int, str] = field(default_factory=dict)
    """The text that reached each run's job."""
    started: list[int] = field(default_factory=list)
    cancelled: dict[int, int] = field(default_factory=dict)
    """Runs whose cancel was acknowledged, and the attempt that each had reached."""
    killed_workers: dict[int, float] = field(default_factory=dict)
    killed_jobs: set[int] = field(default_factory=set)
    silences: list[Silence] = field(default_factory=list)
    crashes: list[str] = field(default_factory=list)
    """Nodes that exited, or logged a traceback, by themselves."""
    strays: list[int] = field(default_factory=list)
    """Processes of jobs that were alive after their nodes had stopped."""
    canary_exists: bool = False
