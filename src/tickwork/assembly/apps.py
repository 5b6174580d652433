"""The upkeep that Python apps ask of the node that has loaded them."""

from collections.abc import Callable

from tickwork.engine.options import NodeOptions, Service
from tickwork.operations.installation import Installation

UPKEEP_SECONDS = 60.0


class Upkeep(Service):
    def __init__(self, chore: Callable[[], None]) -> None:
        self._chore = chore

    def step(self) -> float:
        self._chore()
        return UPKEEP_SECONDS


def attach(installation: Installation, options: NodeOptions) -> NodeOptions:
    return options.adding(services=[Upkeep(each.upkeep) for each in options.handler_sets if each.upkeep])
