"""Other schedulers' files, as workflows."""

from typing import Self

from pydantic import Field, model_validator

from tickwork.api.bodies import RequestBody
from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.definitions.fields import Address, Label
from tickwork.operations import imports

router = new_router("imports")


class CrontabRequest(RequestBody):
    text: str
    system: bool = False
    """Lines have a user column, as in /etc/crontab."""
    labels: list[Label] = Field(default=[], max_length=100)
    user: str | None = None
    """Whose crontab it is."""
    mail_to: list[Address] = Field(default=[], max_length=100)
    """Who gets the mail that cron left in a local mailbox: with MAILTO=root, or no MAILTO."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.system and self.user:
            raise ValueError("in a system crontab, each line names its own user")
        return self


@router.post("/imports/crontab")
def import_crontab(caller: CurrentCaller, body: CrontabRequest) -> imports.ImportedCrontab:
    """A crontab's jobs as workflows, with the lines that could not be read. Stores nothing."""
    return imports.import_crontab(
        caller, body.text, system=body.system, labels=body.labels, user=body.user, mail_to=body.mail_to
    )
