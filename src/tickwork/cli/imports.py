"""`tickwork import`: other schedulers' files, printed as workflows."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from tickwork.cli.imports_celery import celery_beat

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
    from tickwork.definitions.writing import to_yaml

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
        # As bytes, because a workflow file is UTF-8 whatever the locale.
        typer.echo(to_yaml(workflow.to_data() for workflow in conversion.workflows).encode(), nl=False)
    if not table.jobs and not problems:
        notes = [Problem(path, None, "there are no jobs in it")]
    for note in notes:
        typer.echo(f"note: {note}", err=True)
    for problem in problems:
        typer.echo(str(problem), err=True)
    if problems:
        raise typer.Exit(2)


def _checked(values: list[str] | None, check: Callable[[str], str], option: str) -> list[str]:
    try:
        return [check(each) for each in values or ()]
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=option) from None


commands.command("celery-beat")(celery_beat)
