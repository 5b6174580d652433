"""What a source provides: from its settings and a cursor, new items and the next cursor."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import ClassVar

from tickwork.model.connection import Connections
from tickwork.model.errors import TickworkError
from tickwork.model.spec import Spec
from tickwork.model.values import Json, Variables
from tickwork.network.errors import NetworkError


@dataclass(frozen=True, slots=True)
class Item:
    key: str
    """The same for the same item on every poll. The poller runs a key at most once."""
    fields: Variables = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The content of each file value in `fields`, by its `file`."""
    problem: str | None = None
    """Why the item could not be read. It is recorded with this reason, and starts nothing."""


@dataclass(frozen=True, slots=True)
class Page:
    items: Sequence[Item]
    """Oldest first. The poller commits all of them together with the cursor."""
    cursor: Json
    backlog: int = 0
    """About how many more items wait. Above zero, the next poll follows straight away."""
    passed: Sequence[str] = ()
    """Keys to remember without a run or a record: items from before the trigger's start."""
    doubtful: Sequence[Item] = ()
    """Items that are taken for old without proof, oldest first. Those with the same `problem` make one record."""


UNDATED = "the first poll found this already there, and nothing shows that it came after the trigger's start"


def is_in_doubt(time: float | None, since: int) -> bool:
    """Whether an item that is not dated after `since` may have come after it. Many sources give whole seconds."""
    return time is None or (time % 1000 == 0 and time < since < time + 1000)


class SourceError(TickworkError):
    """A poll failed, and the cursor stays where it was."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


@contextmanager
def failing_the_poll() -> Iterator[None]:
    try:
        yield
    except NetworkError as error:
        raise SourceError(str(error), error.retry_after) from None


@dataclass(frozen=True, slots=True)
class PollContext:
    connections: Connections
    now: int
    """Milliseconds since the epoch."""
    since: int | None
    """Items from before this time are not wanted. None wants everything that the source still holds."""
    limit: int
    """How many items to take at a time, where taking one costs a request or a download."""
    unseen: Callable[[Iterable[str]], set[str]]
    """Which of these keys the trigger has not met. Asking also keeps the met ones from being forgotten."""
    trusted: bool
    """Whether the workflow's author may reach loopback, private and link-local addresses."""
    folder: str | None = None
    """The folder of the workflow's file, if it came from one."""


class Source(Spec):
    """The settings under a trigger's `kind` key. Every method blocks, with timeouts, in a thread of the poller."""

    kind: ClassVar[str]
    field_names: ClassVar[tuple[str, ...]] = ()
    """The fields that every item has, where they are known beforehand."""
    may_lack_times: ClassVar[bool] = False
    """Whether only an earlier poll can show that an item is new. The first is then made as the trigger is saved."""

    def poll(self, cursor: Json, context: PollContext) -> Page:
        """Fetch what is new. The cursor is None on the first poll."""
        raise NotImplementedError

    def sample(self, context: PollContext) -> Item | None:
        """The newest item that matches, old or not, with the fields that a poll would give."""
        raise NotImplementedError

    @property
    def origin(self) -> Json:
        """The settings that say where items come from. When they change, the trigger starts again from now.

        Filters are not among them, so editing one keeps the position.
        """
        raise NotImplementedError

    def watch(self, context: PollContext, changed: Callable[[], None], stopped: Callable[[], bool]) -> None:
        """Call `changed` whenever the other side announces news, until `stopped()`. Returns at once if it cannot."""

    @property
    def reaches_host(self) -> bool:
        """Whether the source reads this machine's files, which takes a trusted author."""
        return False

    @property
    def addresses(self) -> Iterable[str]:
        """The URLs that it is written to reach. Those of connections are not among them."""
        return ()

    @property
    def connection_names(self) -> Iterable[str]:
        return ()
