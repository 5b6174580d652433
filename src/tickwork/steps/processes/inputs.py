"""The values that a workflow hands to a program: as arguments, in `env` and on `stdin`."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ValidationInfo, WrapValidator, model_validator

from tickwork.model.errors import NotFoundError, SetupError, StepError
from tickwork.model.spec import Spec
from tickwork.model.templates import Expression, check_template, evaluate, is_template, render
from tickwork.model.values import storable
from tickwork.steps.base import StepContext
from tickwork.steps.processes.environment import Account
from tickwork.steps.processes.threads import outlast

_MAX_NAME_BYTES = 200


def scalar_as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(scalar_as_text)]


class Given(Spec):
    """A value that is not a template."""

    literal: Text | None = None
    file: Expression | None = None
    connection: str | None = None
    field: str | None = None

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if [self.literal, self.file, self.connection].count(None) != 2:
            raise ValueError("give exactly one of literal, file and connection")
        if self.field is not None and self.connection is None:
            raise ValueError("field goes with connection")
        return self


def _read_input(value: Any, _: object, info: ValidationInfo) -> str | Given:
    """By hand, since a union would report a mistake once for each of its forms."""
    value = scalar_as_text(value)
    if isinstance(value, str):
        return check_template(value, info.context)
    if isinstance(value, Mapping | Given):
        return Given.model_validate(value, context=info.context)
    raise ValueError('expected text ("" for none), {literal: ...}, {file: ...} or {connection: ...}')


Input = Annotated[str | Given, WrapValidator(_read_input)]


def is_data(value: str | Given) -> bool:
    """Whether someone other than the workflow's author may decide what it holds."""
    return is_template(value) if isinstance(value, str) else value.file is not None


class Inputs:
    """Works out the inputs of one step. `remove_files()` deletes the temporary copies."""

    def __init__(self, context: StepContext, account: Account | None) -> None:
        self._context = context
        self._account = account
        self._folders: list[str] = []

    async def text(self, value: str | Given) -> str:
        if isinstance(value, str):
            return render(value, self._context.scope) if is_template(value) else value
        if value.file is not None:
            return await self._copy_file(value.file)
        if value.connection is not None:
            return await self._connection_field(value.connection, value.field or "secret")
        assert value.literal is not None
        return value.literal

    def remove_files(self) -> None:
        for folder in self._folders:
            shutil.rmtree(folder, ignore_errors=True)

    async def _connection_field(self, name: str, field: str) -> str:
        try:
            connection = await self._context.connection(name)
        except (NotFoundError, SetupError) as error:
            raise StepError(str(error)) from None
        own = {"secret": connection.secret, "username": connection.username, "url": connection.url}
        fields = {**connection.extra, **{key: text for key, text in own.items() if text is not None}}
        if field not in fields:
            raise StepError(f'connection "{name}" has no {field}; it has {", ".join(sorted(fields))}')
        return fields[field]

    async def _copy_file(self, expression: str) -> str:
        value = evaluate(expression, self._context.scope)
        if not isinstance(value, Mapping) or not isinstance(value.get("file"), str):
            raise StepError(f'file: "{expression}" is not a file')
        content = await self._context.read_file(value["file"])
        name = _plain_name(str(value.get("name") or ""))
        try:
            return await outlast(asyncio.get_running_loop().run_in_executor(None, self._write_file, name, content))
        except OSError as error:
            raise StepError(f'cannot make a temporary copy of "{name}": {error.strerror}') from None

    def _write_file(self, name: str, content: bytes) -> str:
        self._folders.append(folder := tempfile.mkdtemp(prefix="tickwork-"))
        path = Path(folder, name)
        path.write_bytes(content)
        if self._account:
            for each in (path, folder):
                os.chown(each, self._account.uid, self._account.gid)
        return str(path)


def _plain_name(name: str) -> str:
    """The sender chose the name. Its end is kept, because programs go by the extension."""
    name = PurePosixPath(storable(name).replace("\\", "/")).name
    name = "".join(character if character.isprintable() else "_" for character in name)
    return name.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore").lstrip(".") or "file"
