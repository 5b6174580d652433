"""The `email` step: one plain-text mail through the installation's SMTP server."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from tickwork.model.errors import InvalidInputError, SetupError, StepError
from tickwork.model.spec import Spec
from tickwork.model.templates import Expression, Template, is_template, render, render_value
from tickwork.model.values import Json
from tickwork.network.errors import NetworkError
from tickwork.network.mail import MAIL_IS_OFF, Attachment, Mail, mail_server, parse_mailboxes, send_mail
from tickwork.steps.base import Step, StepContext
from tickwork.steps.file_values import files_named

MAX_RECIPIENTS = 100
MAX_ATTACHED_BYTES = 25 * 1024 * 1024

_OneOrMany = BeforeValidator(
    lambda value: [value] if isinstance(value, str) else value, json_schema_input_type=str | list[str]
)


class Email(Spec):
    to: Annotated[list[Template], _OneOrMany] = Field(min_length=1, description="The recipients' addresses.")
    cc: Annotated[list[Template], _OneOrMany] = Field(default=[], description="Addresses that get a copy.")
    subject: Template = Field(description="One line.")
    body: Template = Field(default="", description="Plain text.")
    attachments: Annotated[list[Expression], _OneOrMany] = Field(default=[], description="Files, or lists of them.")

    @model_validator(mode="after")
    def _check_written_addresses(self) -> Self:
        for text in (*self.to, *self.cc):
            if not is_template(text):
                parse_mailboxes(text)
        return self


class EmailStep(Step):
    kind: ClassVar[str] = "email"

    email: Email

    async def run(self, context: StepContext) -> Json:
        try:
            if (server := mail_server(context.host.settings)) is None:
                raise StepError(MAIL_IS_OFF)
            mail = await self._render(context)
            await send_mail(server, mail)
        except (InvalidInputError, NetworkError, SetupError) as error:
            raise StepError(str(error)) from None
        sent = list(dict.fromkeys([*mail.to, *mail.cc]))
        context.write(f"mail sent to {', '.join(sent)}\n")
        return {"sent": sent}

    async def _render(self, context: StepContext) -> Mail:
        email, scope = self.email, context.scope
        to, cc = _addresses(email.to, scope), _addresses(email.cc, scope)
        if not to:
            raise StepError('"to" gives no address')
        if len(to) + len(cc) > MAX_RECIPIENTS:
            raise StepError(f"a mail has at most {MAX_RECIPIENTS} recipients, not {len(to) + len(cc):,}")
        attachments, size = [], 0
        for file in (file for expression in email.attachments for file in files_named(expression, scope)):
            content = await context.read_file(file["file"])
            if (size := size + len(content)) > MAX_ATTACHED_BYTES:
                raise StepError(f"the attachments are over the limit of {MAX_ATTACHED_BYTES >> 20} MiB")
            attachments.append(Attachment(file["name"], file["type"], content))
        return Mail(to, render(email.subject, scope), render(email.body, scope), cc, attachments)


def _addresses(templates: list[str], scope: Mapping[str, Json]) -> list[str]:
    values = render_value(templates, scope)
    texts = [each for value in values for each in (value if isinstance(value, list) else [value]) if each is not None]
    return list(dict.fromkeys(mailbox.address for text in texts for mailbox in parse_mailboxes(str(text))))
