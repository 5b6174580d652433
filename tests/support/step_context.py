"""A worker and an attempt as a step sees them, held in memory, for testing steps without an engine.

run_step(ShellStep(shell="echo hi"), PlainContext(variables={"a": 1}))    # on a fresh loop

async with PlainHost() as host:                                           # several steps on one worker
    await step.run(PlainContext(host=host))
"""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from tickwork.model.errors import NotFoundError, StepError
from tickwork.model.files import describe_file
from tickwork.model.settings import Settings


class PlainHost:
    def __init__(self, slots=4, allow_user=False, settings=None):
        self.slots = slots
        self.settings = settings or Settings()
        self.allow_user = allow_user
        self._resources = {}

    def resource(self, make):
        if make not in self._resources:
            self._resources[make] = make(self)
        return self._resources[make]

    async def close(self):
        while self._resources:
            await self._resources.popitem()[1].close()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.close()


@dataclass(frozen=True)
class PlainRun:
    id: int = 1
    key: str = "run-1"
    workflow: str = "example"
    trigger: str | None = None
    attempt: int = 1
    due_at: int = 1_800_000_000_000
    timezone: str = "UTC"
    workspace: str = "default"
    is_exclusive: bool = False


class PlainConnections:
    def __init__(self, *connections):
        self.by_name = {connection.name: connection for connection in connections}

    def get(self, name):
        if name not in self.by_name:
            raise NotFoundError(f'there is no connection "{name}"')
        return self.by_name[name]

    def update_extra(self, name, changes):
        connection = self.get(name)
        self.by_name[name] = replace(connection, extra={**connection.extra, **changes})


@dataclass
class PlainContext:
    host: PlainHost = field(default_factory=PlainHost)
    run: PlainRun = field(default_factory=PlainRun)
    variables: dict = field(default_factory=dict)
    portion: dict = field(default_factory=dict)
    place: tuple = (0, -1)
    steps: dict = field(default_factory=dict)
    folder: str | None = None
    trusted: bool = True
    connections: PlainConnections = field(default_factory=PlainConnections)
    files: dict = field(default_factory=dict)
    written: list = field(default_factory=list)

    @property
    def scope(self):
        due_at = datetime.fromtimestamp(self.run.due_at / 1000, ZoneInfo(self.run.timezone))
        run = {**vars(self.run), "due_at": due_at.isoformat()}
        return {**self.variables, **self.portion, "steps": self.steps, "run": run}

    @property
    def output(self):
        return "".join(self.written)

    def write(self, text):
        self.written.append(text)

    async def connection(self, name):
        return self.connections.get(name)

    async def read_file(self, file):
        if file not in self.files:
            raise StepError(f"this run has no file {file}")
        return self.files[file]

    def add_file(self, name, content, media_type="application/octet-stream"):
        """Store a file and return its value."""
        value = describe_file(name, media_type, content)
        self.files[value["file"]] = content
        return value


def run_step(step, context=None):
    """Run one step on a fresh event loop, then close what it made the host open."""
    context = context or PlainContext()

    async def run():
        async with context.host:
            return await step.run(context)

    return asyncio.run(run())


async def eventually(condition, seconds=30):
    """Wait until `condition()` is true, and return it."""
    async with asyncio.timeout(seconds):
        while not (value := condition()):
            await asyncio.sleep(0.005)
    return value
