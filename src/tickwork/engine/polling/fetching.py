"""What surrounds every call to a source: its connections, and errors that are fit to store and show."""

from collections.abc import Iterator
from contextlib import contextmanager

from tickwork.definitions.triggers import AppTrigger
from tickwork.engine.masking import MaskedConnections, Masker
from tickwork.engine.programs import Program
from tickwork.model.connection import Connections
from tickwork.model.errors import StoreUnavailableError, TickworkError
from tickwork.sources.base import PollContext, Source, SourceError


class Fetching:
    def __init__(self, connections: Connections) -> None:
        self.masker = Masker()
        self.connections = MaskedConnections(connections, self.masker)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Whatever the block raises comes out as a SourceError without secrets, unless our own database is down."""
        try:
            yield
        except StoreUnavailableError:
            raise
        except (Exception, SystemExit) as error:
            message = str(error) if isinstance(error, TickworkError) else f"{type(error).__name__}: {error}"
            retry_after = error.retry_after if isinstance(error, SourceError) else None
            raise SourceError(self.masker.mask(message), retry_after) from None

    def look(self, now: int, trusted: bool, folder: str | None) -> PollContext:
        """For a test fetch or a watch, which know nothing of the trigger's position."""
        return PollContext(self.connections, now, None, 1, set, trusted, folder)


def app_trigger_of(program: Program, name: str) -> AppTrigger:
    trigger = program.workflow.named_triggers[name]
    assert isinstance(trigger, AppTrigger)
    return trigger


def is_watchable(source: Source) -> bool:
    return type(source).watch is not Source.watch
