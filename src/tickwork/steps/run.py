"""What a Python task or step is told about its run. Every child imports this, so it stays light."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from tickwork.model.cut_results import CutStep


class Run:
    """The first argument of a task. A test may build one: `Run(variables={"user": 7})`."""

    __slots__ = ("_due_at", "_write", "attempt", "id", "key", "steps", "timezone", "trigger", "variables", "workflow")

    def __init__(
        self,
        id: int = 0,
        key: str = "",
        workflow: str = "",
        trigger: str | None = None,
        attempt: int = 1,
        due_at: datetime | int | None = None,
        timezone: str = "UTC",
        variables: dict[str, Any] | None = None,
        steps: dict[str, Any] | None = None,
        write: Callable[[str], object] | None = None,
    ) -> None:
        """`due_at` is an aware datetime, or milliseconds since the epoch; by default, now."""
        self.id = id
        self.key = key
        """The same on every attempt, for idempotent calls."""
        self.workflow = workflow
        self.trigger = trigger
        self.attempt = attempt
        self.timezone = timezone
        self.variables = {} if variables is None else variables
        self.steps = {name: _as_seen(step) for name, step in steps.items()} if steps else {}
        """The earlier steps of a workflow: `run.steps["greet"]["result"]`."""
        self._due_at = int(datetime.now(UTC).timestamp() * 1000) if due_at is None else due_at
        self._write = write

    @property
    def due_at(self) -> datetime:
        """When the run was due, in its schedule's zone."""
        if not isinstance(self._due_at, datetime):
            from zoneinfo import ZoneInfo

            self._due_at = datetime.fromtimestamp(self._due_at / 1000, ZoneInfo(self.timezone))
        return self._due_at

    def log(self, *parts: object) -> None:
        """Add a line to the run's output, as `print` would write it."""
        line = " ".join(map(str, parts)) + "\n"
        if self._write is None:
            print(line, end="")
        else:
            self._write(line)

    def __repr__(self) -> str:
        return f"Run(id={self.id}, workflow={self.workflow!r}, attempt={self.attempt})"


def _as_seen(step: Any) -> Any:
    """It has come to the child as plain JSON."""
    return CutStep(step) if isinstance(step, dict) and "cut" in step else step
