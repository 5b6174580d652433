"""A file of variables: one mapping, in JSON or YAML."""

import json
from pathlib import Path

from tickwork.definitions.reading import Problem, file_text
from tickwork.definitions.yaml_documents import YamlError, check_variables, read_documents
from tickwork.model.errors import InvalidInputError
from tickwork.model.json_objects import without_repeats
from tickwork.model.values import Json, Variables


def read_variables(path: Path) -> Variables:
    text = file_text(path)
    if isinstance(text, Problem):
        raise InvalidInputError(str(text))
    values = _parse(text, path)
    if len(values) != 1 or not isinstance(values[0], dict):
        raise InvalidInputError(f'{path}: expected one set of names with values, such as "region: east"')
    return values[0]


def _parse(text: str, path: Path) -> list[Json]:
    try:
        # YAML is nearly a superset of JSON, but refuses the surrogate pairs in which JSON writers escape emoji.
        if path.suffix.lower() == ".json":
            return [json.loads(text, object_pairs_hook=without_repeats)]
        nodes = read_documents(text)
        for node in nodes:
            check_variables(node)
        return [node.value for node in nodes]
    except json.JSONDecodeError as error:
        raise InvalidInputError(f"{path}:{error.lineno}: this is not JSON: {error.msg}") from None
    except YamlError as error:
        raise InvalidInputError(f"{path}:{error.line}: {error}") from None
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from None
    except (RecursionError, ValueError):
        raise InvalidInputError(f"{path}: a value is nested too deeply, or a number is too long") from None
