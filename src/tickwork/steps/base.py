"""What a kind of step provides, and what the worker gives it."""

import re
from collections.abc import Callable, Iterable, Mapping, Set
from typing import ClassVar, Protocol, TypeVar

from pydantic import Field, field_validator

from tickwork.model.connection import Connection, Connections
from tickwork.model.durations import Duration
from tickwork.model.settings import Settings
from tickwork.model.spec import Spec
from tickwork.model.templates import Expression, evaluate
from tickwork.model.values import Json, Variables


class Resource(Protocol):
    """Something that the steps of one worker share, such as warm children or an HTTP client."""

    async def close(self) -> None: ...


R = TypeVar("R", bound=Resource)


class Host(Protocol):
    """The worker, as its steps see it."""

    @property
    def slots(self) -> int: ...

    @property
    def allow_user(self) -> bool:
        """Whether steps may name the user to run as."""

    @property
    def settings(self) -> Settings: ...

    def resource(self, make: Callable[["Host"], R]) -> R:
        """This worker's one `make(host)`, created on first use and closed when the worker stops."""


class RunFacts(Protocol):
    """The run that a step belongs to."""

    @property
    def id(self) -> int: ...
    @property
    def key(self) -> str: ...
    @property
    def workspace(self) -> str: ...
    @property
    def workflow(self) -> str: ...
    @property
    def trigger(self) -> str | None: ...
    @property
    def attempt(self) -> int: ...
    @property
    def due_at(self) -> int:
        """Milliseconds since the epoch."""

    @property
    def timezone(self) -> str:
        """The schedule's zone, else the machine's."""

    @property
    def is_exclusive(self) -> bool:
        """Whether its processes must end with the worker's lease."""


class StepContext(Protocol):
    """One step of one attempt, or one batch of it. Use it only on the worker's event loop."""

    @property
    def host(self) -> Host: ...
    @property
    def run(self) -> RunFacts: ...
    @property
    def variables(self) -> Variables:
        """The run's variables."""

    @property
    def portion(self) -> Variables:
        """`{"item": ...}` or `{"batch": [...]}` under `for_each`, else empty."""

    @property
    def place(self) -> tuple[int, int]:
        """The numbers of the step and of the batch, which are the same on every attempt."""

    @property
    def scope(self) -> Mapping[str, Json]:
        """What templates see: the variables, the portion, `steps` and `run`."""

    @property
    def folder(self) -> str | None:
        """The folder of the workflow's file, if it came from one."""

    @property
    def trusted(self) -> bool:
        """Whether the workflow's author may reach loopback, private and link-local addresses."""

    @property
    def connections(self) -> Connections:
        """For use in a thread. What it hands out is masked in this attempt's output and results."""

    def write(self, text: str) -> None:
        """Add to the attempt's output. Never blocks; the worker masks, trims and stores it."""

    async def connection(self, name: str) -> Connection:
        """`connections.get`, off the event loop."""

    async def read_file(self, file: str) -> bytes:
        """The content of one of this run's file values."""


class Step(Spec):
    """A subclass adds a field named after its `kind`, and any others that it takes."""

    kind: ClassVar[str]

    id: str | None = None
    condition: Expression | None = Field(default=None, alias="if")
    for_each: Expression | None = None
    batch_size: int | None = Field(default=None, ge=1, le=1_000_000)
    one_by_one: bool = False
    """The step still sees `item`, and is run for each item of a batch in turn."""
    batch_timeout: Duration | None = None
    batch_concurrency: int = Field(default=1, ge=1, le=1000)

    @field_validator("id")
    @classmethod
    def _check_id(cls, text: str | None) -> str | None:
        if text is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,39}", text):
            raise ValueError(f'"{text[:60]}" must be 1-40 ASCII letters, digits, "_" and "-", starting with a letter')
        return text

    async def run(self, context: StepContext) -> Json:
        """Do the work and return the result, or raise StepError.

        A timeout or a cancel arrives as task cancellation. Everything that the step started has ended by the time
        the cancellation leaves this method.
        """
        raise NotImplementedError

    def check(self, known: Set[str]) -> None:
        """Raise ValueError if the step is wrong in a workflow whose templates can see the `known` names."""

    @property
    def has_items(self) -> bool:
        return self.for_each is not None

    async def items(self, context: StepContext) -> Json:
        """The list that the step's batches are cut from."""
        assert self.for_each is not None
        return evaluate(self.for_each, context.scope)

    @property
    def reaches_host(self) -> bool:
        """Whether the step runs code or touches files on the worker, which takes a trusted author."""
        return False

    @property
    def addresses(self) -> Iterable[str]:
        """The URLs that it is written to reach. Those of connections are not among them."""
        return ()

    @property
    def connection_names(self) -> Iterable[str]:
        return ()
