"""What starts a workflow: a schedule, an app trigger or a webhook."""

from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    TypeAdapter,
    model_serializer,
    model_validator,
)

from tickwork.definitions.faults import FaultError, keys_of
from tickwork.definitions.fields import Id, check_time
from tickwork.definitions.kinds import load_kind, no_kind
from tickwork.definitions.schedule import SCHEDULE_KINDS, Schedule
from tickwork.definitions.trigger_base import Trigger
from tickwork.model.durations import Duration, format_duration, millis, parse_duration
from tickwork.model.errors import InvalidInputError
from tickwork.model.templates import Expression
from tickwork.model.values import Json
from tickwork.schedules.dates import looks_like_date
from tickwork.schedules.zones import parse_instant
from tickwork.sources.base import Source
from tickwork.sources.registry import SOURCES
from tickwork.sources.webhook import Webhook

__all__ = ["AnyTrigger", "AppTrigger", "Schedule", "Trigger", "WebhookTrigger", "trigger_class"]


@cache
def _source_adapter(kind: str) -> TypeAdapter[dict[str, Source]]:
    model = load_kind(SOURCES, kind)
    return TypeAdapter(dict[str, model])  # type: ignore[valid-type]


def _read_source(value: Source | dict[str, Json]) -> Source:
    """From `{kind: settings}`, so that an error's place has the key that the author wrote."""
    if isinstance(value, Source):
        return value
    [kind] = value
    return _source_adapter(kind).validate_python(value)[kind]


def _dump(spec: Source | Trigger, info: SerializationInfo) -> dict[str, Any]:
    return spec.model_dump(mode=info.mode, exclude_unset=info.exclude_unset)


def _check_start(value: object) -> str:
    text = str(value).strip().lower()
    if text in ("now", "beginning"):
        return text
    if looks_like_date(text):
        return check_time(value)
    try:
        return format_duration(parse_duration(text.removesuffix("ago")))
    except InvalidInputError:
        raise ValueError(f'write now, beginning, a time or a duration ago such as 7d, not "{text[:60]}"') from None


class AppTrigger(Trigger):
    """Polls another application. In a file, `source` stands under the key of its kind."""

    id: Id
    source: Annotated[Source, PlainValidator(_read_source), PlainSerializer(_dump)]
    poll: Duration = 60.0
    max_per_poll: int = Field(default=50, ge=1, le=100_000)
    start_from: Annotated[str, BeforeValidator(_check_start)] = "now"
    filter: Expression | None = None

    @property
    def kind(self) -> str:
        return self.source.kind

    @property
    def variable_names(self) -> Iterable[str]:
        return (*self.variables, *self.source.field_names)

    @property
    def reaches_host(self) -> bool:
        return self.source.reaches_host

    @property
    def connection_names(self) -> Iterable[str]:
        return self.source.connection_names

    def since(self, now: int, zone: str) -> int | None:
        """The instant from which items are wanted, for a trigger that starts `now`. None wants all."""
        if self.start_from == "beginning":
            return None
        if self.start_from == "now":
            return now
        if looks_like_date(self.start_from):
            return parse_instant(self.start_from, zone)
        return now - millis(parse_duration(self.start_from))

    @model_validator(mode="before")
    @classmethod
    def _gather_source(cls, data: Json) -> Json:
        if not isinstance(data, dict) or isinstance(data.get("source"), Source):
            return data
        kind = next((key for key in data if key not in cls.model_fields and key in SOURCES), None)
        if kind is None or "source" in data:
            raise FaultError('a source stands under the key of its kind, as in "feed: {url: ...}"', "source")
        rest = {key: value for key, value in data.items() if key != kind}
        return {**rest, "source": {kind: {} if data[kind] is None else data[kind]}}

    @model_serializer(mode="wrap")
    def _scatter_source(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {self.kind if key == "source" else key: value for key, value in write(self).items()}


class WebhookTrigger(Trigger):
    id: Id
    webhook: Annotated[Webhook, BeforeValidator(lambda value: {} if value is None else value)]
    filter: Expression | None = None

    @property
    def kind(self) -> str:
        return "webhook"

    @property
    def connection_names(self) -> Iterable[str]:
        return self.webhook.connection_names


def trigger_class(data: Json) -> type[Trigger]:
    if not isinstance(data, dict):
        raise FaultError("a trigger starts with its kind, as in '- cron: \"0 9 * * *\"'")
    own = (*SCHEDULE_KINDS, "webhook")
    kinds = [key for key in data if key in own or key in SOURCES.built_in] or [key for key in data if key in SOURCES]
    if not kinds:
        raise no_kind("trigger", data, keys_of(Schedule) + keys_of(AppTrigger), [*own, *SOURCES])
    if len(kinds) > 1:
        message = f'a trigger has one kind, not both {kinds[0]} and {kinds[1]}; start each trigger with "-"'
        raise FaultError(message, kinds[1])
    if kinds[0] in SCHEDULE_KINDS:
        return Schedule
    return WebhookTrigger if kinds[0] == "webhook" else AppTrigger


def _read_trigger(data: Json) -> Trigger:
    return data if isinstance(data, Trigger) else trigger_class(data).model_validate(data)


AnyTrigger = Annotated[
    Trigger, PlainValidator(_read_trigger, json_schema_input_type=dict[str, Any]), PlainSerializer(_dump)
]
