"""`tickwork import`: other schedulers' files, printed as workflows."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tickwork.cli.printing import say

if TYPE_CHECKING:
    from tickwork.definitions.workflow import Workflow

commands = typer.Typer(help="Print another scheduler's jobs as workflows.", no_args_is_help=True)


@commands.command()
def crontab(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="The crontab, or - for standard input.")],
    system: Annotated[bool, typer.Option("--system", help="Lines have a user column, as in /etc/crontab.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the jobs as they were read, in JSON.")] = False,
    label: Annotated[list[str] | None, typer.Option(help="Run the jobs only on workers with this label.")] = None,
    user: Annotated[str | None, typer.Option(help="Run the jobs as this user, whose crontab it is.")] = None,
    mail_to: Annotated[
        list[str] | None, typer.Option(metavar="ADDRESS", help="Who gets the mail for MAILTO=root, or no MAILTO.")
    ] = None,
) -> None:
    """Print a crontab's jobs as workflow YAML. Exits with 2 if a line could not be read."""
    import json

    from tickwork.definitions.crontab import Crontab, read_crontab
    from tickwork.definitions.crontab_workflows import convert_crontab
    from tickwork.definitions.fields import check_address, check_label
    from tickwork.definitions.reading import MAX_FILE_BYTES, Problem, decode

    labels, addresses = _checked(label, check_label, "--label"), _checked(mail_to, check_address, "--mail-to")
    if system and user:
        raise typer.BadParameter("with --system, each line names its own user", param_hint="--user")

    path = Path(getattr(file, "name", "<stdin>"))
    text = decode(file.read(MAX_FILE_BYTES + 1), path)
    table = Crontab(path, problems=[text]) if isinstance(text, Problem) else read_crontab(text, path, system=system)
    if as_json:
        problems, notes = table.problems, []
        typer.echo(json.dumps([job.to_data() for job in table.jobs], ensure_ascii=False, indent=2).encode())
    else:
        conversion = convert_crontab(table, labels=labels, user=user, mail_to=addresses)
        problems, notes = conversion.problems, conversion.notes
        _print_workflows(conversion.workflows)
    if not table.jobs and not problems:
        notes = [Problem(path, None, "there are no jobs in it")]
    for note in notes:
        say(f"note: {note}")
    for problem in problems:
        say(str(problem))
    if problems:
        raise typer.Exit(2)


@commands.command("celery-beat")
def celery_beat(
    app: Annotated[str, typer.Argument(metavar="MODULE:APP", help="The Celery app, as `celery -A` takes it.")],
    connection: Annotated[str, typer.Option(metavar="NAME", help="The connection that names the broker.")] = "celery",
) -> None:
    """Print a Celery app's beat schedule as workflow YAML. Exits with 2 if an entry could not be converted."""
    from tickwork.definitions.celery_beat import convert_beat, load_celery_app

    conversion = convert_beat(load_celery_app(app), connection)
    _print_workflows(conversion.workflows)
    if conversion.workflows:
        say(f"note: name the broker with `tickwork connection add {connection} --url redis://HOST:6379/0`")
    elif not conversion.problems:
        say("note: the app's beat_schedule has no entries")
    for line in [*(f"note: {note}" for note in conversion.notes), *conversion.problems]:
        say(line)
    if conversion.problems:
        raise typer.Exit(2)


def _print_workflows(workflows: Iterable["Workflow"]) -> None:
    from tickwork.definitions.writing import to_yaml

    # As bytes, because a workflow file is UTF-8 whatever the locale.
    typer.echo(to_yaml(workflow.to_data() for workflow in workflows).encode(), nl=False)


def _checked(values: list[str] | None, check: Callable[[str], str], option: str) -> list[str]:
    try:
        return [check(each) for each in values or ()]
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=option) from None
