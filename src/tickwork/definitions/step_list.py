"""A workflow's steps: each read by the class that its kind names, and checked against the steps before it."""

from functools import cache
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, SerializationInfo, TypeAdapter, ValidationInfo

from tickwork.definitions.faults import FaultError, keys_of
from tickwork.definitions.kinds import load_kind, no_kind
from tickwork.model.spelling import suggestion
from tickwork.model.templates import References
from tickwork.model.values import Json
from tickwork.steps.base import Step
from tickwork.steps.registry import STEPS

MAX_STEPS = 500

_BATCH_OPTIONS = ("batch_size", "one_by_one", "batch_timeout", "batch_concurrency")


def step_class(data: Json) -> type[Step]:
    if not isinstance(data, dict):
        raise FaultError('a step starts with its kind, as in "- shell: make backup"')
    kinds = [key for key in data if key in STEPS.built_in]
    # One kind's name may be another's option, as `text` could be in a mail step.
    candidates = _owners(kinds, data) or _owners([key for key in data if key in STEPS], data)
    if candidates:
        return candidates[0]
    if len(kinds) > 1:
        raise FaultError(f'a step has one kind, not both {kinds[0]} and {kinds[1]}; start each step with "-"', kinds[1])
    raise no_kind("step", data, keys_of(Step), list(STEPS))


def _owners(kinds: list[str], data: dict[str, Json]) -> list[type[Step]]:
    classes = [load_kind(STEPS, kind) for kind in kinds]
    return [each for each in classes if len(kinds) == 1 or set(kinds) <= set(keys_of(each))]


def _read_step(data: Json, info: ValidationInfo) -> Step:
    assert isinstance(info.context, list)
    earlier: list[object] = info.context
    references = References()
    try:
        step = data if isinstance(data, Step) else step_class(data).model_validate(data, context=references)
        _check(step, references, earlier)
    finally:
        # A step that is wrong still has its id, or every step that reads it would be reported too.
        earlier.append(data.get("id") if isinstance(data, dict) else getattr(data, "id", None))
    return step


def _check(step: Step, references: References, earlier: list[object]) -> None:
    if step.id is not None and step.id in earlier:
        raise FaultError(f'two steps have the id "{step.id}"', "id")
    for option in _BATCH_OPTIONS:
        if not step.has_items and getattr(step, option) != Step.model_fields[option].default:
            raise FaultError(f"{option} needs items to make batches of; add for_each", option)
    ids = [each for each in earlier if isinstance(each, str)]
    for name in sorted(references.steps.difference(ids)):
        hyphenated = next((each for each in ids if each.startswith(f"{name}-")), None)
        hint = f'; an id with "-" is written steps["{hyphenated}"]' if hyphenated else suggestion(name, ids)
        raise FaultError(f'steps.{name}: no earlier step has the id "{name}"{hint}')


@cache
def _adapter() -> TypeAdapter[list[Step]]:
    return TypeAdapter(list[Annotated[Any, PlainValidator(_read_step)]])


def _read_steps(data: Json) -> list[Step]:
    if not isinstance(data, list | tuple) or not data:
        raise FaultError('steps: write a list of one or more steps, each starting with "-"')
    if len(data) > MAX_STEPS:
        raise FaultError(f"steps: {len(data):,} is over the limit of {MAX_STEPS}")
    return _adapter().validate_python(data, context=[])


def _write_steps(steps: list[Step], info: SerializationInfo) -> list[dict[str, Any]]:
    written = []
    for step in steps:
        data = step.model_dump(mode=info.mode, exclude_unset=info.exclude_unset)
        written.append({key: data[key] for key in ("id", step.kind) if key in data} | data)
    return written


StepList = Annotated[
    list[Step], PlainValidator(_read_steps, json_schema_input_type=list[dict[str, Any]]), PlainSerializer(_write_steps)
]
