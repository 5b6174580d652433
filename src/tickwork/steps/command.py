"""The `command` step: a program and its arguments, with no shell between."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from tickwork.model.template_tags import OPENING
from tickwork.steps.processes.code_positions import DATA, program_running_data
from tickwork.steps.processes.inputs import Given, Input, Inputs, is_data
from tickwork.steps.processes.step import ProcessStep


class CommandStep(ProcessStep):
    kind: ClassVar[str] = "command"

    command: list[Input] = Field(min_length=1)

    @field_validator("command", mode="before", json_schema_input_type=list[Input])
    @classmethod
    def _refuse_text(cls, command: Any) -> Any:
        if isinstance(command, str):
            raise ValueError("write a list, such as [ls, -l], or use shell: for a command line")
        return command

    @field_validator("command")
    @classmethod
    def _check_arguments(cls, command: list[str | Given]) -> list[str | Given]:
        if is_data(command[0]) or not _outline(command[0]):
            raise ValueError("the first item names the program, and cannot be empty or a template")
        if any(isinstance(each, Given) and each.connection is not None for each in command):
            raise ValueError("every user of the machine can read a program's arguments; pass a connection by env")
        if program := program_running_data([_outline(each) for each in command], stdin_is_data=False):
            raise ValueError(
                f"{program} could run a template in this place as code. Keep the code fixed, and pass the value by "
                'env: {NAME: "{{ name }}"}, by stdin, or as an argument after the code and "--"'
            )
        return command

    @model_validator(mode="after")
    def _check_stdin_is_not_code(self) -> Self:
        if self.stdin is not None and is_data(self.stdin):
            program = program_running_data([_outline(each) for each in self.command], stdin_is_data=True)
            if program:
                raise ValueError(
                    f"{program} would run the template in stdin as code. Keep the code fixed, and pass the value by "
                    'env: {NAME: "{{ name }}"}'
                )
        return self

    async def arguments(self, inputs: Inputs) -> Sequence[str]:
        return [await inputs.text(each) for each in self.command]


def _outline(argument: str | Given) -> str:
    """The fixed start of an argument, then DATA if more follows."""
    if isinstance(argument, str):
        return argument[: opening.start()] + DATA if (opening := OPENING.search(argument)) else argument
    return f"/{DATA}" if argument.file is not None else argument.literal or ""
