"""What a step sees of its attempt."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tickwork.engine.masking import MaskedConnections
from tickwork.model.connection import Connection, Connections
from tickwork.model.errors import StepError
from tickwork.model.runs import WHOLE_STEP
from tickwork.model.values import Json, Variables
from tickwork.schedules.zones import from_millis
from tickwork.steps.base import Host
from tickwork.store.files import read_file

if TYPE_CHECKING:
    from tickwork.engine.attempt import Attempt


class Context:
    """A StepContext."""

    __slots__ = ("place", "portion", "run")

    def __init__(self, attempt: "Attempt", portion: Variables, place: tuple[int, int] = (0, WHOLE_STEP)) -> None:
        self.run = attempt
        self.portion = portion
        self.place = place

    @property
    def host(self) -> Host:
        return self.run.executor

    @property
    def variables(self) -> Variables:
        return self.run.variables

    @property
    def scope(self) -> Mapping[str, Json]:
        run = self.run
        facts = {
            "id": run.id,
            "key": run.key,
            "workflow": run.workflow,
            "trigger": run.trigger,
            "attempt": run.attempt,
            "due_at": from_millis(run.due_at, run.timezone).isoformat(),
            "timezone": run.timezone,
        }
        return {**run.variables, **self.portion, "steps": run.steps, "run": facts}

    @property
    def folder(self) -> str | None:
        return self.run.program.version.folder

    @property
    def trusted(self) -> bool:
        return bool(self.run.program.version.trusted)

    @property
    def connections(self) -> Connections:
        run = self.run
        return MaskedConnections(run.executor.connections_of(run.claim.workspace_id), run.ensure_masker())

    def write(self, text: str) -> None:
        self.run.write(text)

    async def connection(self, name: str) -> Connection:
        return await asyncio.to_thread(self.connections.get, name)

    async def read_file(self, file: str) -> bytes:
        def read() -> bytes | None:
            with self.run.executor.database.read() as tx:
                return read_file(tx, self.run.claim.workspace_id, file)

        if (content := await asyncio.to_thread(read)) is None:
            raise StepError("the file is not stored here; it may have been pruned with the run that brought it")
        return content
