"""The faults of a step or a trigger whose kind is missing, misspelt or cannot be loaded."""

from collections.abc import Collection, Iterable
from typing import TypeVar

from tickwork.definitions.faults import FaultError
from tickwork.model.errors import SetupError
from tickwork.model.kinds import Kinds
from tickwork.model.spelling import suggestion

T = TypeVar("T")


def load_kind(kinds: Kinds[T], kind: str) -> type[T]:
    """A kind that cannot be loaded is a fault of the workflows that use it, and stops no others."""
    try:
        return kinds[kind]
    except SetupError as error:
        raise FaultError(str(error)) from None


def no_kind(what: str, keys: Iterable[str], shared: Collection[str], kinds: list[str]) -> FaultError:
    for key in keys:
        if key not in shared and (hint := suggestion(str(key), kinds)):
            return FaultError(f'unknown key "{key}"{hint}', key)
    return FaultError(f"a {what} needs one of these keys: {', '.join(kinds)}")
