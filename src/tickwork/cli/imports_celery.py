"""`tickwork import celery-beat`."""

from typing import Annotated

import typer

from tickwork.cli.printing import say


def celery_beat(
    app: Annotated[str, typer.Argument(metavar="MODULE:APP", help="The Celery app, as `celery -A` takes it.")],
    connection: Annotated[str, typer.Option(metavar="NAME", help="The connection that names the broker.")] = "celery",
) -> None:
    """Print a Celery app's beat schedule as workflow YAML. Exits with 2 if an entry could not be converted."""
    from tickwork.definitions.celery_beat import convert_beat, load_celery_app
    from tickwork.definitions.writing import to_yaml

    conversion = convert_beat(load_celery_app(app), connection)
    typer.echo(to_yaml(workflow.to_data() for workflow in conversion.workflows).encode(), nl=False)
    if conversion.workflows:
        say(f"note: name the broker with `tickwork connection add {connection} --url redis://HOST:6379/0`")
    elif not conversion.problems:
        say("note: the app's beat_schedule has no entries")
    for line in [*(f"note: {note}" for note in conversion.notes), *conversion.problems]:
        say(line)
    if conversion.problems:
        raise typer.Exit(2)
