"""The `shell` step: a script, which is never a template."""

import re
import shlex
import shutil
from collections.abc import Sequence, Set
from functools import cache
from typing import ClassVar

from pydantic import Field, field_validator

from tickwork.model.errors import StepError
from tickwork.steps.processes.inputs import Inputs, Text
from tickwork.steps.processes.step import ProcessStep

_PLACEHOLDER = re.compile(r"\{\{[-+]?\s*(?P<expression>(?P<name>[^\W\d]\w*)[^{}]*?)[-+]?\}\}")


class ShellStep(ProcessStep):
    kind: ClassVar[str] = "shell"

    shell: Text = Field(min_length=1)
    interpreter: str | None = None
    literal: bool = False
    """Braces in the script are meant for the programs that it calls."""

    @field_validator("shell")
    @classmethod
    def _check_script(cls, script: str) -> str:
        if "\0" in script:
            raise ValueError("a script cannot hold a NUL character")
        return script

    @field_validator("interpreter")
    @classmethod
    def _check_interpreter(cls, interpreter: str | None) -> str | None:
        if interpreter is not None and ("{{" in interpreter or not shlex.split(interpreter)):
            raise ValueError("name a program, such as /bin/sh; it cannot be a template")
        return interpreter

    def check(self, known: Set[str]) -> None:
        if self.literal:
            return
        for placeholder in _PLACEHOLDER.finditer(self.shell):
            if placeholder["name"] in known:
                name = placeholder["name"].upper()
                name = f"{name}_VALUE" if name in ("PATH", "HOME", "USER", "SHELL") else name
                name = name if name.isascii() else "VALUE"
                template = "{{ " + placeholder["expression"].strip() + " }}"
                quote = "'" if '"' in template else '"'
                raise ValueError(
                    f"shell is never a template, because {template} could then run as code. "
                    f'Add env: {{{name}: {quote}{template}{quote}}} and write "${name}" in the script. '
                    "If the braces are meant for another program, add literal: true"
                )

    async def arguments(self, inputs: Inputs) -> Sequence[str]:
        if self.interpreter is not None:
            return [*shlex.split(self.interpreter), "-c", self.shell]
        # Without --norc, bash reads ~/.bashrc when the worker was started over ssh.
        return [_bash(), "--norc", "-o", "errexit", "-o", "pipefail", "-c", self.shell]


@cache
def _bash() -> str:
    """Found on the worker's PATH, so that a step may set any PATH of its own."""
    if path := shutil.which("bash"):
        return path
    raise StepError("bash is not installed on this worker; install it, or add interpreter: /bin/sh to the step")
