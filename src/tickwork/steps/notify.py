"""The `notify` step: one chat message, through a connection whose secret is an Apprise URL."""

from collections.abc import Iterable
from functools import partial
from typing import ClassVar

from pydantic import Field

from tickwork.model.errors import SetupError, StepError
from tickwork.model.spec import Spec
from tickwork.model.templates import Template, render
from tickwork.network.chat import send_chat, without_mentions
from tickwork.network.errors import NetworkError
from tickwork.steps.base import Step, StepContext


class ChatMessage(Spec):
    connection: str = Field(min_length=1, description="The connection whose secret is the Apprise URL.")
    title: Template = Field(default="", description="A heading, where the service has them.")
    body: Template = Field(min_length=1, description="Plain text.")


class NotifyStep(Step):
    kind: ClassVar[str] = "notify"

    notify: ChatMessage

    async def run(self, context: StepContext) -> None:
        from tickwork.network.transport import in_thread

        message = self.notify
        title, body = (render(text, context.scope, escape=without_mentions) for text in (message.title, message.body))
        if not body.strip():
            raise StepError("the message's body is empty")
        connection = await context.connection(message.connection)
        try:
            await in_thread("chat", partial(send_chat, connection, title, body, trusted=context.trusted))
        except (NetworkError, SetupError) as error:
            raise StepError(str(error)) from None
        context.write(f"message sent through {message.connection}\n")

    @property
    def connection_names(self) -> Iterable[str]:
        return [self.notify.connection]
