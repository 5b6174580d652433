"""What the `shell` and `command` steps share."""

import json
import os
from collections.abc import Iterable, Sequence
from typing import Literal, NoReturn

from pydantic import Field, field_validator

from tickwork.model.cut_results import CutText
from tickwork.model.errors import StepError
from tickwork.model.templates import Template, is_template
from tickwork.model.values import MAX_RESULT_BYTES, Json
from tickwork.steps.base import Step, StepContext
from tickwork.steps.processes import environment
from tickwork.steps.processes.capture import Capture
from tickwork.steps.processes.code_positions import is_code_variable
from tickwork.steps.processes.environment import Account
from tickwork.steps.processes.guardian import Guardian, LeaseGuardian
from tickwork.steps.processes.inputs import Given, Input, Inputs, is_data
from tickwork.steps.processes.runner import Launch, run_process
from tickwork.steps.processes.signals import describe_exit

MAX_RESULT_CHARACTERS = 500_000
"""Within MAX_RESULT_BYTES even if JSON needs six bytes for each."""
_REASON_CHARACTERS = 1000


class WorkerEnv:
    """A host resource, since decoding `os.environ` afresh is a good part of the cost of a short run."""

    def __init__(self, host: object) -> None:
        self.variables = environment.inherited_env()

    async def close(self) -> None:
        pass


class ProcessStep(Step):
    env: dict[str, Input] = Field(default_factory=dict)
    stdin: Input | None = None
    cwd: Template | None = Field(default=None, min_length=1)
    user: str | None = Field(default=None, pattern=r"^[^\s\x00:{}]+$")
    environment: Literal["worker", "cron"] = "worker"
    parse: Literal["json"] | None = None

    @field_validator("env")
    @classmethod
    def _check_env(cls, env: dict[str, str | Given]) -> dict[str, str | Given]:
        for name, value in env.items():
            if not name or "=" in name or "\0" in name or is_template(name):
                raise ValueError(f'"{name}" cannot be the name of an environment variable')
            if is_code_variable(name) and is_data(value):
                raise ValueError(f"{name} decides what code runs, so it cannot be a template or a file")
        return env

    @field_validator("stdin")
    @classmethod
    def _check_stdin(cls, stdin: str | Given | None) -> str | Given | None:
        if isinstance(stdin, Given) and stdin.file is not None:
            raise ValueError('to read a file, pass its path: env: {FILE: {file: ...}}, then < "$FILE"')
        return stdin

    @property
    def reaches_host(self) -> bool:
        return True

    @property
    def connection_names(self) -> Iterable[str]:
        values = [*self.env.values(), self.stdin]
        return [value.connection for value in values if isinstance(value, Given) and value.connection is not None]

    async def arguments(self, inputs: Inputs) -> Sequence[str]:
        raise NotImplementedError

    async def run(self, context: StepContext) -> Json:
        half = (MAX_RESULT_BYTES if self.parse else MAX_RESULT_CHARACTERS) // 2
        stdout, stderr = Capture(half, half), Capture(0, _REASON_CHARACTERS)

        def on_stdout(text: str) -> None:
            stdout.add(text)
            context.write(text)

        def on_stderr(text: str) -> None:
            stderr.add(text)
            context.write(text)

        account = environment.other_account(self.user, context.host.allow_user) if self.user else None
        inputs = Inputs(context, account)
        try:
            launch = await self._launch(context, inputs, account)
            guardian = context.host.resource(LeaseGuardian if context.run.is_exclusive else Guardian)
            status = await run_process(guardian, launch, on_stdout, on_stderr)
        finally:
            inputs.remove_files()
        if status != 0:
            raise StepError(": ".join(filter(None, [describe_exit(status), stderr.last_line])))
        if self.parse:
            return _parse_json(stdout)
        text = stdout.text.removesuffix("\n")
        return text if stdout.is_whole else CutText(text)

    async def _launch(self, context: StepContext, inputs: Inputs, account: Account | None) -> Launch:
        if self.environment == "cron":
            env = environment.cron_env(account or environment.worker_account())
        else:
            env = context.host.resource(WorkerEnv).variables | (account.env if account else {})
        for name, value in self.env.items():
            env[name] = await inputs.text(value)
        cwd = context.folder
        if self.cwd is not None:
            home = env.get("HOME") or environment.worker_account().home
            cwd = environment.working_folder(self.cwd, context.folder, home, context.scope)
        elif self.environment == "cron":
            cwd = env["HOME"]
        if cwd is not None and "PWD" in env:
            env["PWD"] = os.path.abspath(cwd)  # noqa: PTH100 (links stay as they are written, as after `cd`)
        stdin = None if self.stdin is None else await inputs.text(self.stdin)
        return Launch(await self.arguments(inputs), env, cwd, stdin, account)


def _parse_json(stdout: Capture) -> Json:
    if not stdout.is_whole:
        raise StepError(f"parse: json: the output is over the limit of {MAX_RESULT_BYTES:,} bytes")
    try:
        return json.loads(stdout.text.removeprefix("\ufeff"), parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise StepError(f"parse: json: the output is not JSON ({error})") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")
