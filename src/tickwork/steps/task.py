"""The `task` step: a function declared with `@app.task`."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from tickwork.model.values import Json
from tickwork.steps.base import Step, StepContext
from tickwork.steps.handlers import Handlers


class TaskStep(Step):
    kind: ClassVar[str] = "task"

    task: str = Field(min_length=1)
    app: str | None = None
    handler_gives_items: bool = Field(default=False, alias="items")

    @model_validator(mode="after")
    def _has_one_list(self) -> Self:
        if self.handler_gives_items and self.for_each is not None:
            raise ValueError("give either items or for_each, not both")
        return self

    async def run(self, context: StepContext) -> Json:
        return await context.host.resource(Handlers).call(self.app, self.task, context)

    @property
    def reaches_host(self) -> bool:
        # A task is wary of its variables, but takes its items, such as paths to delete, for its own author's.
        return self.for_each is not None

    @property
    def has_items(self) -> bool:
        return self.handler_gives_items or self.for_each is not None

    async def items(self, context: StepContext) -> Json:
        if not self.handler_gives_items:
            return await super().items(context)
        return await context.host.resource(Handlers).call(self.app, self.task, context, wants_items=True)
