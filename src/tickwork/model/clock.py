"""Clocks. Every loop takes one, so that tests can step time instead of sleeping."""

import time
from collections.abc import Iterator
from typing import Protocol

_FIRST_PAUSE_SECONDS = 0.002
_LONGEST_PAUSE_SECONDS = 0.2


class Clock(Protocol):
    def now(self) -> int:
        """Milliseconds since the epoch, rounded down so that nothing starts early."""

    def monotonic(self) -> float:
        """Seconds that only pass: a changed date does not move them."""


class SystemClock:
    def now(self) -> int:
        return time.time_ns() // 1_000_000

    def monotonic(self) -> float:
        return time.monotonic()


class ManualClock:
    """Stands still until it is told to move."""

    def __init__(self, now: int) -> None:
        self._now = now
        self._elapsed = 0.0

    def now(self) -> int:
        return self._now

    def monotonic(self) -> float:
        return self._elapsed

    def advance(self, seconds: float) -> None:
        self._elapsed += seconds
        self.jump(seconds)

    def jump(self, seconds: float) -> None:
        """Move the date alone, as a suspend or a corrected system clock does."""
        self._now += round(seconds * 1000)


def growing_pauses(timeout: float | None = None) -> Iterator[float]:
    """Between looks at a run: short while it may be a quick one."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    pause = _FIRST_PAUSE_SECONDS
    while (left := deadline - time.monotonic()) > 0:
        yield min(pause, left)
        pause = min(pause * 1.5, _LONGEST_PAUSE_SECONDS)
