"""`tickwork why`."""

from typing import Annotated

import typer

from tickwork.cli.options import OnlyTrigger
from tickwork.cli.printing import one_line, print_view, say
from tickwork.cli.session import AsJson, WorkflowId, caller_of

commands = typer.Typer()


@commands.command()
def why(
    context: typer.Context,
    workflow: WorkflowId,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="A date, a time today, or both.")] = None,
    trigger: OnlyTrigger = None,
    tz: Annotated[str | None, typer.Option("--tz", help="Time zone. Default: the schedule's.")] = None,
    lang: Annotated[str | None, typer.Option(help="en, ja or zh. Default: TICKWORK_LANGUAGE.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say why a workflow did or did not start at a time, or what it waits for now."""
    from tickwork.operations.why import why

    caller = caller_of(context)
    answer = why(caller, workflow, at, trigger=trigger, lang=lang or caller.installation.settings.language, timezone=tz)
    if as_json:
        print_view(answer)
        return
    say(f"{answer.workflow} ({answer.timezone})")
    several = len({finding.trigger for finding in answer.findings} - {None}) > 1
    for finding in answer.findings:
        print(one_line(f"{finding.trigger}: {finding.text}" if several and finding.trigger else finding.text))
