"""Forms made from the models of a definition, so that a new kind of step or source needs no page of its own.

A form is always read over the data that it was made from. A key that it does not show, and a value that was left as it
was shown, stay exactly as they were.
"""

import copy
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from pydantic import BaseModel

from tickwork.definitions.faults import field_of, place_of
from tickwork.model.values import Json
from tickwork.web import controls
from tickwork.web.controls import Control
from tickwork.web.forms import Form
from tickwork.web.language import _
from tickwork.web.vocabulary import choice_label, key_hint, key_label

_LONG_TEXTS = frozenset({"text", "body", "shell", "stdin", "workflow.description"})
# Optional, but most people want them.
_PROMINENT = frozenset(
    {
        *("workflow.id", "workflow.title", "workflow.description", "workflow.collaborators", "trigger.description"),
        *("gmail.query", "imap.query", "email.body", "json.items", "json.key", "files.pattern", "http.connection"),
    }
)


@dataclass(frozen=True, slots=True)
class Input:
    name: str
    """Its place in the definition, as errors name it: `steps[0].email.to`."""
    path: tuple[str, ...]
    """Its place in the data that the form is for."""
    control: Control
    label: str
    hint: str
    text: str
    placeholder: str = ""
    options: tuple[tuple[str, str], ...] = ()
    required: bool = False
    prominent: bool = True


@cache
def schema_of(model: type[BaseModel]) -> dict[str, Json]:
    return model.model_json_schema()


def inputs_of(
    model: type[BaseModel],
    data: dict[str, Json],
    owner: str,
    *,
    prefix: str = "",
    under: str | None = None,
    only: Collection[str] | None = None,
) -> list[Input]:
    """`owner` picks the labels, `prefix` goes before the names, and `under` is the key that the model is for."""
    root = schema_of(model)
    keys = root["properties"] if only is None else only
    schema = root | {"properties": {key: root["properties"][key] for key in keys}}
    values = (data.get(under) or {}) if under else data
    return list(_inputs(schema, root.get("$defs", {}), values, owner, prefix, (under,) if under else (), True))


def apply_form(inputs: Iterable[Input], form: Form, data: dict[str, Json]) -> dict[str, Json]:
    changed = copy.deepcopy(data)
    for each in inputs:
        # A box that is not ticked sends nothing.
        was_sent = each.name in form or each.control in ("tick", "choices")
        is_unchanged = not was_sent or controls.typed(each.control, form, each.name) == each.text
        if is_unchanged and (each.text or not each.required):
            continue
        holder = changed
        for key in each.path[:-1]:
            holder[key] = holder.get(key) or {}
            holder = holder[key]
        if is_unchanged:
            # So that the refusal is about this field, and not about what should hold it.
            holder.setdefault(each.path[-1], None)
        elif (value := controls.read(each.control, form, each.name)) is None and not each.required:
            holder.pop(each.path[-1], None)
        else:
            holder[each.path[-1]] = value
    return changed


def _inputs(
    schema: Json, known: Json, data: Json, owner: str, prefix: str, path: tuple[str, ...], required: bool
) -> Iterator[Input]:
    for key, field in schema["properties"].items():
        branches = [_resolved(each, known) for each in field.get("anyOf", field.get("oneOf", [field]))]
        branches = [each for each in branches if each.get("type") != "null"]
        value, is_required = data.get(key), required and key in schema.get("required", ())
        nested = next((each for each in branches if "properties" in each), None)
        if nested and (isinstance(value, dict) or (value is None and (len(branches) == 1 or is_required))):
            yield from _inputs(nested, known, value or {}, key, prefix, (*path, key), is_required)
        else:
            name = field_of((*place_of(prefix), *path, key))
            yield _input(name, (*path, key), owner, field, branches, value, is_required)


def _input(
    name: str, path: tuple[str, ...], owner: str, field: Json, branches: list[Json], value: Json, required: bool
) -> Input:
    key, is_set = path[-1], value not in (None, "", [], {})
    choices = [each for branch in branches for each in _choices(branch.get("items", branch))]
    control = _control(branches, bool(choices), key in _LONG_TEXTS or f"{owner}.{key}" in _LONG_TEXTS)
    if not controls.fits(control, value):
        control = "text" if isinstance(value, str) else "json"
    default = field.get("default")
    if value is None and control in ("tick", "choice", "choices"):
        value = default
    if control == "choices":
        # In the order in which a browser sends them.
        value = [each for each in choices if each in (value or ())]
    options = [(each, choice_label(each, key)) for each in choices]
    if control == "choice" and default is None:
        options.insert(0, ("", _("Default")))
    return Input(
        name=name,
        path=path,
        control=control,
        label=key_label(key, owner),
        hint=key_hint(key, owner, field.get("description", "")),
        text=controls.show(control, value),
        placeholder=_placeholder(control, default),
        options=tuple(options),
        required=required,
        prominent=required or is_set or f"{owner}.{key}" in _PROMINENT,
    )


def _control(branches: list[Json], has_choices: bool, is_long: bool) -> Control:
    types = [each.get("type") for each in branches]
    if "array" in types:
        return "choices" if has_choices else "lines"
    if has_choices:
        return "choice"
    if ["string", "number"] in types:
        return "duration"
    if "string" in types:
        return "text" if is_long else "line"
    if types == ["object"] and "properties" not in branches[0]:
        return "pairs"
    return "tick" if types == ["boolean"] else "number" if types == ["integer"] else "json"


def _choices(schema: Json) -> list[str]:
    given = [schema["const"]] if "const" in schema else schema.get("enum", [])
    return [each for each in given if isinstance(each, str)]


def _placeholder(control: Control, default: Json) -> str:
    if control == "duration":
        return (
            _("%(count)s s", count=format(default, "g")) if isinstance(default, float) else _("such as 30s, 10m or 2h")
        )
    if control == "pairs":
        return _("name: value")
    if isinstance(default, str | int) and default != "":
        return str(default)
    return _("One on each line") if control == "lines" else "JSON" if control == "json" else ""


def _resolved(schema: Json, known: Json) -> Json:
    return known[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
