"""What `enqueue` returns: the way to follow one run."""

import time
from typing import TYPE_CHECKING, Any

from tickwork.model.clock import growing_pauses
from tickwork.model.errors import SetupError, TickworkError

if TYPE_CHECKING:
    from tickwork.model.runs import RunState
    from tickwork.operations.run_views import RunDetail
    from tickwork.tasks.link import Link


class RunFailedError(TickworkError):
    """A run ended in another state than `succeeded`."""

    def __init__(self, run: "RunDetail") -> None:
        super().__init__(run)
        self.run = run

    def __str__(self) -> str:
        run = self.run
        return f'run {run.id} of "{run.workflow}" ended as {run.state}: {run.reason}'


class RunHandle:
    __slots__ = ("_link", "created", "id")

    def __init__(self, link: "Link | None", run_id: int, created: bool = False) -> None:
        """Without a link, it stands for an enqueue that a child passed over while importing."""
        self._link = link
        self.id = run_id
        self.created = created
        """False when the key had already made this run."""

    @property
    def state(self) -> "RunState":
        return self._linked.state_of(self.id)

    def details(self) -> "RunDetail":
        """The run as it stands: state, reason, times, attempts, batches and result."""
        return self._linked.details_of(self.id)

    def output(self) -> str:
        """What the run has printed and logged so far."""
        return self._linked.output_of(self.id)

    def wait(self, timeout: float | None = None) -> "RunDetail":
        """Wait until the run has ended, in whatever state and after any retries. Raises TimeoutError."""
        pauses = growing_pauses(timeout)
        while not self._linked.has_ended(self.id):
            if (pause := next(pauses, None)) is None:
                raise _still_going(self.details())
            time.sleep(pause)
        return self.details()

    def result(self, timeout: float | None = None) -> Any:
        """Wait, and give what the task returned. Raises RunFailedError or TimeoutError."""
        return _result_of(self.wait(timeout))

    def cancel(self) -> bool:
        """False if the run had already ended. One that is running ends once its processes have."""
        return self._linked.cancel(self.id)

    async def await_end(self, timeout: float | None = None) -> "RunDetail":
        """`wait`, for asyncio. It holds no thread while it waits."""
        import asyncio

        pauses = growing_pauses(timeout)
        while not await asyncio.to_thread(self._linked.has_ended, self.id):
            if (pause := next(pauses, None)) is None:
                raise _still_going(await self.adetails())
            await asyncio.sleep(pause)
        return await self.adetails()

    async def aresult(self, timeout: float | None = None) -> Any:
        return _result_of(await self.await_end(timeout))

    async def adetails(self) -> "RunDetail":
        import asyncio

        return await asyncio.to_thread(self.details)

    async def acancel(self) -> bool:
        import asyncio

        return await asyncio.to_thread(self.cancel)

    def __repr__(self) -> str:
        return f"RunHandle(id={self.id})"

    @property
    def _linked(self) -> "Link":
        if self._link is None:
            raise SetupError(
                "a run is followed while its module is imported, which every child process repeats; "
                'put that under `if __name__ == "__main__":`'
            )
        return self._link


def _still_going(run: "RunDetail") -> TimeoutError:
    reason = f": {run.reason}" if run.reason else ""
    return TimeoutError(f'run {run.id} of "{run.workflow}" is still {run.state}{reason}')


def _result_of(run: "RunDetail") -> Any:
    if run.state != "succeeded":
        raise RunFailedError(run)
    return run.result
