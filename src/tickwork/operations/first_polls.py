"""Saving a trigger ends with its first poll, so that whatever comes after the save is new."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tickwork.engine.options import NodeOptions
from tickwork.engine.polling.first_polls import FirstPolls
from tickwork.model.errors import StoreUnavailableError
from tickwork.operations.caller import Caller

log = logging.getLogger("tickwork")


@contextmanager
def first_polls(caller: Caller, warn: Callable[[str], object] = log.warning) -> Iterator[None]:
    """Around a save, outside its transaction. The save stands whatever becomes of the polls."""
    began = caller.database.clock.now()
    yield
    options = NodeOptions(connections_of=caller.installation.vault.connections_of)
    with suppress(StoreUnavailableError):
        for name, reason in FirstPolls(caller.database, options, caller.workspace.id, began).make().items():
            warn(f"{name} has had no first poll ({reason}). Items without a time count as new only after it.")
