import asyncio
import threading
from typing import TYPE_CHECKING

from tickwork.engine.options import NodeOptions
from tickwork.model.values import Json
from tickwork.model.workflows import VIDEO_PROJECT
from tickwork.operations.installation import Installation
from tickwork.operations.task_table_built_in import BUILT_IN_APP
from tickwork.steps.handlers import Handler, HandlerSet
from tickwork.steps.run import Run

if TYPE_CHECKING:
    from tickwork.recording.cycle import Cycles


def attach(installation: Installation, options: NodeOptions) -> NodeOptions:
    task = _VideoProject(installation, options)
    handler = Handler(VIDEO_PROJECT, task.switch, task.due, isolate=False)
    return options.adding(handler_sets=[HandlerSet(BUILT_IN_APP, None, {VIDEO_PROJECT: handler})])


class _VideoProject:
    """Loads the recording code with its first cycle, off the event loop, so that a node without plans never does."""

    _cycles: "Cycles | None" = None

    def __init__(self, installation: Installation, options: NodeOptions) -> None:
        self._database = installation.database
        self._connections_of = options.connections_of
        self._loading = threading.Lock()

    async def due(self, run: Run) -> list[int]:
        return await (self._cycles or await asyncio.to_thread(self._load)).due(run.id)

    async def switch(self, run: Run, batch: list[int]) -> Json:
        return await (self._cycles or await asyncio.to_thread(self._load)).switch(run.id, batch)

    def _load(self) -> "Cycles":
        from tickwork.recording.cycle import Cycles

        with self._loading:
            self._cycles = self._cycles or Cycles(self._database, self._connections_of)
            return self._cycles
