"""Other schedulers' files as workflows. Nothing is stored: the caller reads the result, then saves it."""

from collections.abc import Sequence

from tickwork.definitions.crontab import read_crontab
from tickwork.definitions.crontab_workflows import convert_crontab
from tickwork.definitions.reading import Problem
from tickwork.definitions.writing import to_yaml
from tickwork.model.roles import Role
from tickwork.model.values import Json, storable
from tickwork.operations.caller import Caller
from tickwork.operations.views import View


class Remark(View):
    line: int | None
    text: str


class ImportedCrontab(View):
    workflows: list[dict[str, Json]]
    yaml: str
    """The same workflows, as a file."""
    problems: list[Remark]
    """The lines that became no workflow."""
    notes: list[Remark]
    """Where a workflow will differ from its job until someone edits it."""


def import_crontab(
    caller: Caller,
    text: str,
    *,
    system: bool = False,
    labels: Sequence[str] = (),
    user: str | None = None,
    mail_to: Sequence[str] = (),
) -> ImportedCrontab:
    caller.require(Role.VIEWER)
    crontab = read_crontab(text.removeprefix("\ufeff"), system=system)
    conversion = convert_crontab(crontab, labels=labels, user=user, mail_to=mail_to)
    workflows = [workflow.to_data() for workflow in conversion.workflows]
    return ImportedCrontab(
        workflows=workflows,
        yaml=to_yaml(workflows),
        problems=list(map(_remark, conversion.problems)),
        notes=list(map(_remark, conversion.notes)),
    )


def _remark(problem: Problem) -> Remark:
    return Remark(line=problem.line, text=storable(problem.message))
