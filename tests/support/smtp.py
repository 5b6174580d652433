"""A real SMTP server on loopback.

with SmtpServer() as server:
    ... TICKWORK_SMTP_URL=server.url ... server.mails[0].subject
"""

import email
import email.policy
import ssl
from typing import NamedTuple

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.waiting import free_port


class Received(NamedTuple):
    recipients: list[str]
    message: email.message.EmailMessage
    encrypted: bool
    login: tuple[str, str] | None

    @property
    def subject(self):
        return str(self.message["Subject"])

    @property
    def body(self):
        return self.message.get_body().get_content().replace("\r\n", "\n")


class SmtpServer:
    def __init__(self, certificate=None, implicit_tls=False, password=None):
        """With a trustme `certificate` it offers STARTTLS, or speaks TLS from the start."""
        self.mails = []
        self.refusals = {}
        """The reply to give for an address, in place of taking it."""
        self.port = free_port()
        self.url = f"{'smtps' if implicit_tls else 'smtp'}://127.0.0.1:{self.port}"
        self._password = password
        self._options = {"authenticator": self._authenticate, "auth_require_tls": False}
        if certificate is not None:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            certificate.configure_cert(context)
            self._options["ssl_context" if implicit_tls else "tls_context"] = context

    def start(self):
        self._controller = Controller(
            self, "127.0.0.1", self.port, ready_timeout=45, server_hostname="localhost", **self._options
        )
        self._controller.start()

    def stop(self):
        self._controller.stop()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def to(self, address):
        return [mail for mail in self.mails if address in mail.recipients]

    def _authenticate(self, server, session, envelope, mechanism, given):
        login = given.login.decode(), given.password.decode()
        return AuthResult(success=login[1] == self._password, handled=False, auth_data=login)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        encrypted = server.transport.get_extra_info("ssl_object") is not None
        self.mails.append(Received(envelope.rcpt_tos, message, encrypted, session.auth_data))
        return "250 OK"
