"""One `@app.task`, and the checks on it that need no heavy package. The rest are made when it is first saved."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tickwork.model.errors import InvalidInputError
from tickwork.model.spelling import suggestion
from tickwork.schedules.cron import Cron
from tickwork.schedules.zones import zone
from tickwork.tasks.options import BatchOptions, DeclaredScheduleOptions, TaskOptions, WorkflowOptions

_SCHEDULE_KINDS = ("cron", "every", "at", "boot")


class Declaration(NamedTuple):
    name: str
    function: Callable[..., Any]
    items: Callable[..., Any] | None
    isolate: bool
    options: Mapping[str, Any]

    def workflow_data(self, app: str, trigger_id: str) -> dict[str, Any]:
        """The workflow of one step that the task stands for."""
        step = {"task": self.name, "app": app, **self._among(BatchOptions)} | ({"items": True} if self.items else {})
        if self.takes_batch:
            step.setdefault("batch_size", 1)
        data = {"id": self.name, **self._among(WorkflowOptions), "steps": [step]}
        if self._kinds:
            data["triggers"] = [{"id": trigger_id, **self._among(DeclaredScheduleOptions)}]
        return data

    def check(self) -> None:
        try:
            self._check_options()
            self._check_schedule()
            self._check_functions()
        except ValueError as error:
            raise InvalidInputError(f'task "{self.name}": {error}', getattr(error, "field", None)) from None

    @property
    def takes_batch(self) -> bool:
        """A function whose parameter is called `batch` expects a list, whatever size the code gives."""
        import inspect

        asks_for_one = self._has_list and [*inspect.signature(self.function).parameters][1:2] == ["batch"]
        return asks_for_one or "batch_size" in self.options

    @property
    def _kinds(self) -> list[str]:
        return [kind for kind in _SCHEDULE_KINDS if self.options.get(kind, False) is not False]

    @property
    def _has_list(self) -> bool:
        return self.items is not None or "for_each" in self.options

    def _among(self, group: type) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if name in group.__annotations__}

    def _check_options(self) -> None:
        if not isinstance(self.name, str) or not re.fullmatch(r"[A-Za-z0-9_.-]{1,40}", self.name):
            raise ValueError('a name is 1-40 ASCII letters, digits, "-", "_" and "."; give one: @app.task("name")')
        known = [*TaskOptions.__annotations__, "items", "isolate"]
        for name in self.options:
            if name not in known:
                raise ValueError(f'unknown option "{name}"{suggestion(name, known)}')
        if not self._has_list and (unused := self._among(BatchOptions)):
            raise ValueError(f"{next(iter(unused))} needs a list to work on: items= or for_each=")

    def _check_schedule(self) -> None:
        options, kinds = self.options, self._kinds
        if len(kinds) > 1:
            raise ValueError(f"a schedule has one of cron, every, at and boot, not both {kinds[0]} and {kinds[1]}")
        if "timezone" in options:
            zone(options["timezone"])
        # A zone may stand alone, for `cron=None` under a setting that switches the schedule off.
        if not kinds and (unused := self._among(DeclaredScheduleOptions).keys() - {"timezone", "boot"}):
            raise ValueError(f"{min(unused)} needs a schedule: cron=, every= or at=")
        if "cron" in options:
            Cron(str(options["cron"]), "UTC", options.get("day_match", "any"))

    def _check_functions(self) -> None:
        import inspect

        from tickwork.steps.children.locator import check_importable

        if self.items is not None and not callable(self.items):
            raise ValueError("items is a function that returns the list; for a list among the variables, use for_each=")
        try:
            inspect.signature(self.function).bind(*range(1 + self._has_list))
        except TypeError:
            portion = ", batch" if self.takes_batch else ", item" if self._has_list else ""
            raise ValueError(f"the function must take (run{portion}); what is passed is in run.variables") from None
        if self.isolate:
            for function in filter(None, (self.function, self.items)):
                check_importable(function)
        elif not inspect.iscoroutinefunction(self.function):
            for name in sorted(self.options.keys() & {"timeout", "batch_timeout"}):
                raise ValueError(
                    f"{name} cannot stop a plain def with isolate=False, since a thread cannot be ended; "
                    "make it an async def, or drop isolate=False"
                )
