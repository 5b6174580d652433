"""A workflow as its author wrote it. One that exists has passed every check that needs no database."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    SerializerFunctionWrapHandler,
    Tag,
    ValidationError,
    field_serializer,
    field_validator,
    model_validator,
)

from tickwork.definitions.faults import FaultError, Place, explain, find_place
from tickwork.definitions.fields import (
    Address,
    Id,
    Label,
    Many,
    OwnVariables,
    check_storable,
    with_text,
)
from tickwork.definitions.step_list import StepList, step_class
from tickwork.definitions.triggers import AnyTrigger, AppTrigger, Schedule, Trigger, trigger_class
from tickwork.model.durations import Duration
from tickwork.model.runs import RESERVED_NAMES
from tickwork.model.spec import Spec
from tickwork.model.templates import Template, variables_used
from tickwork.model.values import Json
from tickwork.sources.registry import SOURCES

MAX_TRIGGERS = 10_000

NotifyEvent = Literal["failure", "recovery", "output", "success", "blocked"]
_DEFAULT_EVENTS: tuple[NotifyEvent, ...] = ("failure", "recovery")
_GIVEN_NAMES = RESERVED_NAMES | {"event", "item", "batch"}


class Concurrency(Spec):
    limit: int = Field(ge=1, le=1_000_000)
    key: Template | None = Field(default=None, min_length=1, max_length=1000)
    """Runs whose keys render alike share the limit, whatever their workflow."""

    @field_validator("key")
    @classmethod
    def _check_key(cls, key: str | None) -> str | None:
        for name in sorted(RESERVED_NAMES & variables_used(key or "")):
            raise ValueError(f'it is worked out before a run starts, so it sees variables and event, but not "{name}"')
        return key


class Chat(Spec):
    """A recipient that is not a mail address."""

    connection: str = Field(min_length=1)


Recipient = Annotated[
    Annotated[Address, Tag("<address>")] | Annotated[Chat, Tag("<chat>")],
    Discriminator(lambda value: "<chat>" if isinstance(value, dict | Chat) else "<address>"),
]


class Notify(Spec):
    on: Many[NotifyEvent] = Field(default_factory=lambda: list(_DEFAULT_EVENTS))
    to: Many[Recipient] | None = None
    """None stands for the collaborators: see `Workflow.recipients`."""


def _as_concurrency(value: Json) -> Json:
    return {"limit": value} if isinstance(value, int | float | str) else value


class Workflow(Spec):
    id: Id
    title: str | None = Field(default=None, max_length=100)
    description: str | None = Field(default=None, max_length=10_000)
    enabled: bool = True
    timeout: Duration | None = None
    retries: int = Field(default=0, ge=0, le=1000)
    retry_delay: Duration = 10.0
    priority: int = Field(default=0, ge=-1_000_000, le=1_000_000)
    concurrency: Annotated[
        Concurrency | None, BeforeValidator(_as_concurrency, json_schema_input_type=int | Concurrency | None)
    ] = None
    labels: Many[Label] = Field(default_factory=list)
    collaborators: Many[Address] = Field(default_factory=list)
    notify: Notify = Field(default_factory=Notify)
    expect_success_within: Duration | None = None
    variables: OwnVariables = Field(default_factory=dict)
    triggers: Many[AnyTrigger] = Field(default_factory=list, max_length=MAX_TRIGGERS)
    steps: StepList

    @classmethod
    def from_data(cls, data: Json, as_typed: Callable[[Place], str | None] = lambda place: None) -> Self:
        """Raises InvalidInputError, with a `field` such as `steps[0].shell`.

        A number or a truth value is taken as text where text is wanted. `as_typed` knows how the author spelt it.
        """
        if not isinstance(data, dict):
            raise FaultError('a workflow is keys with values, such as "id: backup"; separate several with "---"')
        check_storable(data)
        while True:
            try:
                return cls.model_validate(data)
            except ValidationError as failure:
                errors = failure.errors(include_url=False)
            wrong = [error for error in errors if error["type"] == "string_type" or error["input"] is None]
            retyped = with_text(data, {find_place(error, data) for error in wrong}, as_typed)
            if retyped == data:
                raise explain(errors, data, lambda place: _model_at(data, place))  # noqa: B023
            data = retyped

    def to_data(self) -> dict[str, Json]:
        """JSON that holds only what was set, and that `from_data` reads back."""
        return self.model_dump(mode="json", exclude_unset=True)

    @property
    def named_triggers(self) -> dict[str, Trigger]:
        return {trigger.name: trigger for trigger in self.triggers}

    @property
    def trigger_names(self) -> list[str]:
        return [trigger.name for trigger in self.triggers]

    @property
    def recipients(self) -> list[str | Chat]:
        """Who is told of the events in `notify.on`."""
        return list(dict.fromkeys(self.collaborators if self.notify.to is None else self.notify.to))

    @property
    def reaches_host(self) -> bool:
        """Whether it runs code or touches files on a worker, which takes a trusted author."""
        return any(step.reaches_host for step in self.steps) or any(each.reaches_host for each in self.triggers)

    @property
    def connection_names(self) -> set[str]:
        return {
            *(name for step in self.steps for name in step.connection_names),
            *(name for trigger in self.triggers for name in trigger.connection_names),
            *(each.connection for each in self.notify.to or () if isinstance(each, Chat)),
        }

    @field_serializer("concurrency", mode="wrap")
    def _write_concurrency(self, value: Concurrency | None, write: SerializerFunctionWrapHandler) -> Any:
        return value.limit if value is not None and value.key is None else write(value)

    @model_validator(mode="after")
    def _check_triggers(self) -> Self:
        names: set[str] = set()
        collaborators = {address.casefold() for address in self.collaborators}
        for index, trigger in enumerate(self.triggers):
            if (name := trigger.name) in names:
                if trigger.id is None:
                    raise FaultError("an earlier trigger has the same timing; give each an id", "triggers", index)
                raise FaultError(f'two triggers have the id "{name}"', "triggers", index, "id")
            names.add(name)
            for address in trigger.notify_delay if isinstance(trigger, Schedule) else ():
                if address.casefold() not in collaborators:
                    message = f"notify_delay: {address} is not among the collaborators"
                    raise FaultError(message, "triggers", index, "notify_delay")
        return self

    @model_validator(mode="after")
    def _check_steps(self) -> Self:
        known = _GIVEN_NAMES.union(self.variables, *(trigger.variable_names for trigger in self.triggers))
        for index, step in enumerate(self.steps):
            try:
                step.check(known)
            except ValueError as error:
                raise FaultError(str(error), "steps", index, step.kind) from None
        return self


def _model_at(data: Json, place: Place) -> tuple[Any, Place]:
    if place[:1] == ("steps",):
        return step_class(data["steps"][place[1]]), place[2:]
    if place[:1] != ("triggers",):
        return Workflow, place
    alone = not isinstance(data["triggers"], list)
    model = trigger_class(data["triggers"] if alone else data["triggers"][place[1]])
    rest = place[1 if alone else 2 :]
    if model is AppTrigger and rest:
        return SOURCES[str(rest[0])], rest[1:]
    return model, rest
