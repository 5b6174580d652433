"""Saving a trigger ends with its first poll, so that whatever comes after the save is new."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from tickwork.engine.options import NodeOptions
from tickwork.engine.polling.first_polls import FirstPolls
from tickwork.model.errors import StoreUnavailableError
from tickwork.operations.caller import Caller
from tickwork.store.transaction import Transaction

T = TypeVar("T")

log = logging.getLogger("tickwork")


def save_and_poll(caller: Caller, save: Callable[[Transaction], T], warn: Callable[[str], object] | None = None) -> T:
    """`transact` for work that saves workflows. The save stands whatever becomes of the polls."""
    began = caller.database.clock.now()
    saved = caller.database.transact(save)
    options = NodeOptions(connections_of=caller.installation.vault.connections_of)
    with suppress(StoreUnavailableError):
        for name, reason in FirstPolls(caller.database, options, caller.workspace.id, began).make().items():
            message = f"{name} has had no first poll ({reason}). Items without a time count as new only after it."
            (warn or log.warning)(message)
    return saved
