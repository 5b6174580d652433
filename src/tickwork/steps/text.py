"""The `text` step: a rendered template is its result."""

from tickwork.model.templates import Template, render
from tickwork.steps.base import Step, StepContext


class TextStep(Step):
    kind = "text"

    text: Template

    async def run(self, context: StepContext) -> str:
        return render(self.text, context.scope)
