"""Arguments and options that the commands of several areas take, and the way from options to a checked model."""

from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from tickwork.cli.session import complete_workflow

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")

OnlyWorkflow = Annotated[
    str | None, typer.Argument(metavar="[ID]", help="Only this workflow's.", autocompletion=complete_workflow)
]
OnlyTrigger = Annotated[str | None, typer.Option(metavar="ID", help="Only this trigger, or this keyed schedule.")]
Limit = Annotated[int, typer.Option("-n", "--limit", min=1, help="How many to show.")]
Everything = Annotated[bool, typer.Option("--all", help="Show every one, however many.")]


def from_options(model: type[Model], **options: object) -> Model:
    """Those that are None were not given. Raises InvalidInputError."""
    from pydantic import ValidationError

    from tickwork.definitions.faults import explain

    data = {key: value for key, value in options.items() if value is not None}
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise explain(error.errors(include_url=False), data, lambda place: (model, place)) from None
