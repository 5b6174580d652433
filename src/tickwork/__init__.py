"""Tickwork: a durable scheduler and trigger service."""

from typing import TYPE_CHECKING

from tickwork.model.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    SetupError,
    StepError,
    StoreUnavailableError,
    TickworkError,
)
from tickwork.schedules.cron import Cron
from tickwork.schedules.errors import ScheduleError
from tickwork.steps.run import Run
from tickwork.tasks.handle import RunFailedError, RunHandle

if TYPE_CHECKING:
    from tickwork.tasks.app import Tickwork
else:
    # Every command imports this package, and few of them need an app.
    def __getattr__(name):
        if name != "Tickwork":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from tickwork.tasks.app import Tickwork

        return Tickwork


__all__ = [
    "ConflictError",
    "Cron",
    "ForbiddenError",
    "InvalidInputError",
    "NotFoundError",
    "Run",
    "RunFailedError",
    "RunHandle",
    "ScheduleError",
    "SetupError",
    "StepError",
    "StoreUnavailableError",
    "Tickwork",
    "TickworkError",
]
