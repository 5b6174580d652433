"""The files that an expression in a step names."""

from collections.abc import Mapping

from tickwork.model.errors import StepError
from tickwork.model.files import FileValue
from tickwork.model.templates import evaluate
from tickwork.model.values import Json


def files_named(expression: str, scope: Mapping[str, Json]) -> list[FileValue]:
    return as_files(evaluate(expression, scope), expression)


def as_files(value: Json, expression: str) -> list[FileValue]:
    """One file value or a list of them, as a list."""
    files = value if isinstance(value, list) else [value]
    for file in files:
        if not isinstance(file, dict) or not all(isinstance(file.get(key), str) for key in ("name", "type", "file")):
            raise StepError(f"{expression} is not a file or a list of files, such as a mail's attachments")
    return files
