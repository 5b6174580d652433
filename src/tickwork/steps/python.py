"""The `python` step: a function named in a workflow file, called in a warm child."""

from typing import ClassVar

from pydantic import field_validator

from tickwork.model.values import Json
from tickwork.steps.base import Step, StepContext
from tickwork.steps.children.pool import Pool


class PythonStep(Step):
    kind: ClassVar[str] = "python"

    python: str

    @field_validator("python")
    @classmethod
    def _check_target(cls, target: str) -> str:
        module, _, name = target.partition(":")
        parts = [*module.replace("-", "_").split("."), *name.split(".")]
        if not all(part.isidentifier() for part in parts) or module.endswith(".py"):
            raise ValueError(f'"{target}" is not MODULE:FUNCTION; for sync() in jobs.py, write jobs:sync')
        return target

    async def run(self, context: StepContext) -> Json:
        pool = context.host.resource(Pool)
        return await pool.call(pool.recipe_for_folder(context.folder), self.python, context, context.scope["steps"])

    @property
    def reaches_host(self) -> bool:
        return True
