"""A node for one app: in the foreground, or beside a host program's own work."""

import atexit
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, Self, TypedDict

from tickwork.model.errors import ConflictError, InvalidInputError, SetupError
from tickwork.steps.children.loading import in_child

if TYPE_CHECKING:
    import asyncio

    from tickwork.engine.node import Node
    from tickwork.tasks.app import Tickwork

MAX_SLOTS = 10_000

_refusing = ContextVar("tickwork_refusing_nodes", default=False)


@contextmanager
def refusing_nodes() -> Iterator[None]:
    token = _refusing.set(True)
    try:
        yield
    finally:
        _refusing.reset(token)


class NodeArguments(TypedDict, total=False):
    slots: int
    labels: str | Sequence[str]
    scheduler: bool
    warm: bool
    grace: float | None


class Running:
    """For `with`, for `async with`, or to `start` and `stop` from a server's hooks."""

    def __init__(
        self,
        app: "Tickwork",
        slots: int = 16,
        labels: str | Sequence[str] = (),
        scheduler: bool = True,
        warm: bool = False,
        grace: float | None = None,
    ) -> None:
        if in_child() or _refusing.get():
            raise SetupError(
                "a node cannot start inside a task or while a worker imports the tasks' module; "
                'put app.run() or app.running() under `if __name__ == "__main__":`'
            )
        if not isinstance(slots, int) or not 0 <= slots <= MAX_SLOTS:
            raise InvalidInputError(f"slots: expected a whole number from 0 to {MAX_SLOTS:,}, not {slots!r}", "slots")
        self._app = app
        self._slots = slots
        self._labels = [labels] if isinstance(labels, str) else labels
        self._scheduler = scheduler
        self._warm = warm
        self._grace = grace
        self._node: Node | None = None
        self._pid = 0

    def start(self) -> Self:
        """Save the app's tasks, and return once the node is up."""
        self._start(self._build(None))
        atexit.register(self.stop)
        return self

    def stop(self) -> None:
        """Claim no more, and return once the running attempts have ended. Past `grace` seconds they are stopped."""
        atexit.unregister(self.stop)
        node, self._node = self._node, None
        # A forked process inherits this object, but none of the node's threads.
        if node is None or self._pid != os.getpid():
            return
        node.drain()
        try:
            node.wait(self._grace)
        finally:
            node.abort()
            node.wait()

    def run_until_signal(self) -> None:
        import logging

        log = logging.getLogger("tickwork")
        if not log.hasHandlers():
            handler = logging.StreamHandler(sys.stderr)
            handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
            log.addHandler(handler)
            log.setLevel(log.level or logging.INFO)
        node = self._build(None)
        with node.stopped_by_signals() if threading.current_thread() is threading.main_thread() else nullcontext():
            self._start(node)
            node.wait()
        log.info("stopped")

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    async def __aenter__(self) -> Self:
        import asyncio

        loop = asyncio.get_running_loop()
        starting = loop.run_in_executor(None, lambda: self._start(self._build(loop)))
        try:
            await asyncio.shield(starting)
        except asyncio.CancelledError:
            # The thread cannot be cancelled, and the node that it starts must not be left behind.
            await starting
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        import asyncio

        node = self._node
        stopping = asyncio.get_running_loop().run_in_executor(None, self.stop)
        try:
            await asyncio.shield(stopping)
        except asyncio.CancelledError:
            if node is not None:
                node.abort()
            await stopping
            raise

    def _build(self, loop: "asyncio.AbstractEventLoop | None") -> "Node":
        from tickwork.assembly import build_node
        from tickwork.definitions.fields import check_label
        from tickwork.engine.options import NodeOptions
        from tickwork.tasks.failure_log import FailureLog

        if self._node is not None and self._pid == os.getpid():
            raise ConflictError("this node is running already")
        try:
            labels = [check_label(label) for label in self._labels]
        except ValueError as error:
            raise InvalidInputError(str(error), "labels") from None
        link = self._app.link
        options = NodeOptions(
            slots=self._slots,
            labels=labels,
            fires_schedules=self._scheduler,
            handler_sets=[link.load()],
            warm=self._warm,
            loop=loop,
            watchers=[FailureLog()],
        )
        return build_node(link.installation, options)

    def _start(self, node: "Node") -> None:
        import logging

        node.start()
        self._node, self._pid = node, os.getpid()
        logging.getLogger("tickwork").info(
            "app %s is up on %s, with %d slots", self._app.name, node.database.description, self._slots
        )
