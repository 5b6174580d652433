"""What a node is to do, and the two ways in which features attach to it: watchers and services."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, NoReturn

from tickwork.engine.programs import Program
from tickwork.model.connection import Connections
from tickwork.model.errors import NotFoundError
from tickwork.model.runs import Claim, Outcome, OutputChunk
from tickwork.model.settings import Settings
from tickwork.steps.handlers import HandlerSet
from tickwork.store.positions import Fired
from tickwork.store.transaction import Transaction


class Ended(NamedTuple):
    outcome: Outcome
    """With `retry_at` set if another attempt will follow."""
    program: Program


class Watcher:
    """Told of changes inside the transaction that makes them, a batch at a time. It is on the hot path."""

    def triggers_fired(self, tx: Transaction, fired: Fired) -> None:
        pass

    def trigger_troubled(self, tx: Transaction, workflow_id: int, trigger_id: int, problem: str) -> None:
        """The trouble lasts for as long as the trigger's `problem` is set."""

    def attempts_started(self, tx: Transaction, claims: Sequence[Claim], programs: Mapping[int, Program]) -> None:
        """`programs` is by version id."""

    def output_written(self, tx: Transaction, chunks: Sequence[tuple[OutputChunk, Program]]) -> None:
        pass

    def attempts_ended(self, tx: Transaction, ended: Sequence[Ended]) -> None:
        """Their output has been written by now."""


class Service:
    """A loop beside the turns, in a thread of its own. One that raises is logged, and stepped again later."""

    def step(self) -> float:
        """Do what is due, and return the seconds to wait until the next step."""
        raise NotImplementedError

    def close(self) -> None:
        pass


class _NoConnections:
    def get(self, name: str) -> NoReturn:
        raise NotFoundError(f'there is no connection "{name}"')

    def update_extra(self, name: str, changes: Mapping[str, str]) -> None:
        self.get(name)


@dataclass(frozen=True, kw_only=True)
class NodeOptions:
    slots: int = 16
    labels: Sequence[str] = ()
    fires_schedules: bool = True
    only_run_id: int | None = None
    allow_user: bool = False
    settings: Settings = field(default_factory=Settings.model_construct)
    handler_sets: Sequence[HandlerSet] = ()
    warm: bool = False
    """Start the handlers' child processes before the first claim."""
    loop: asyncio.AbstractEventLoop | None = None
    """A host program's running loop to execute attempts on, instead of one in a thread of the node's own."""
    connections_of: Callable[[int], Connections] = lambda workspace_id: _NoConnections()
    watchers: Sequence[Watcher] = ()
    services: Sequence[Service] = ()

    def adding(
        self,
        *,
        watchers: Sequence[Watcher] = (),
        services: Sequence[Service] = (),
        handler_sets: Sequence[HandlerSet] = (),
    ) -> "NodeOptions":
        return replace(
            self,
            watchers=[*self.watchers, *watchers],
            services=[*self.services, *services],
            handler_sets=[*self.handler_sets, *handler_sets],
        )
