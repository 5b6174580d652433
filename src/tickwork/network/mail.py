"""Mail out through the installation's SMTP server. TLS is verified, and a password never crosses a network in clear."""

import asyncio
import re
import socket
import ssl
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import formataddr, formatdate, getaddresses, make_msgid
from ipaddress import ip_address
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote, urlsplit

from tickwork.model.errors import InvalidInputError, SetupError
from tickwork.model.settings import Settings
from tickwork.model.values import storable
from tickwork.network.errors import NetworkError
from tickwork.network.guard import cause_of

if TYPE_CHECKING:
    from aiosmtplib import SMTP

MAIL_IS_OFF = "mail is off: set TICKWORK_SMTP_URL, such as smtps://user:password@mail.example.com"
TIMEOUT_SECONDS = 30.0
MAX_SUBJECT_CHARACTERS = 250

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_MAILBOX = re.compile(r"(?!.*=\?)[\w!#$%&'*+/=?^`{|}~.-]{1,64}@[\w.-]{1,253}")
_STARTTLS = {"": None, "starttls=always": True, "starttls=never": False}
_SIGN_IN_REQUIRED = 530
_CLOSING = 421


class MailRefusedError(NetworkError):
    """The server works, but does not take this mail. After any other NetworkError it would take none."""

    def __init__(self, message: str, *, for_good: bool) -> None:
        super().__init__(message)
        self.for_good = for_good


class Mailbox(NamedTuple):
    name: str
    address: str


class Attachment(NamedTuple):
    name: str
    media_type: str
    content: bytes


class Mail(NamedTuple):
    to: Sequence[str]
    subject: str
    body: str
    cc: Sequence[str] = ()
    attachments: Sequence[Attachment] = ()
    key: str | None = None
    """Makes the Message-ID, so that a mailbox can drop a mail that a crash made us send twice."""


@dataclass(frozen=True, slots=True)
class MailServer:
    host: str
    port: int
    tls: bool
    starttls: bool | None
    """None: when the server offers it, as one on a public address must."""
    username: str
    password: str = field(repr=False)
    sender: Mailbox


def mail_server(settings: Settings) -> MailServer | None:
    """None when mail is off."""
    if settings.smtp_url is None:
        return None
    try:
        url = urlsplit(settings.smtp_url.get_secret_value().strip())
        valid = url.scheme in ("smtp", "smtps") and url.port != 0 and url.path in ("", "/") and not url.fragment
        valid = valid and url.query in _STARTTLS and bool((url.hostname or "").encode("idna"))
    except ValueError:
        valid = False
    if not valid:
        raise SetupError(
            "TICKWORK_SMTP_URL: write smtp://host:port or smtps://user:password@host, optionally with "
            '?starttls=always or ?starttls=never; in a password, write "/" as %2F, "?" as %3F and "#" as %23'
        )
    tls, username = url.scheme == "smtps", unquote(url.username or "")
    own_address = username if _MAILBOX.fullmatch(username) else f"tickwork@{socket.gethostname()}"
    try:
        (sender,) = parse_mailboxes(settings.mail_from or own_address)
    except ValueError:
        raise SetupError("TICKWORK_MAIL_FROM: write one address, such as Tickwork <tickwork@example.com>") from None
    return MailServer(
        host=str(url.hostname),
        port=url.port or (465 if tls else 587 if username else 25),
        tls=tls,
        starttls=False if tls else _STARTTLS[url.query],
        username=username,
        password=unquote(url.password or ""),
        sender=sender._replace(name=sender.name or "Tickwork"),
    )


def parse_mailboxes(text: str) -> list[Mailbox]:
    """From `ana@example.com, Bo <bo@example.com>`."""
    if not (text := text.strip().strip(",")):
        return []
    found = [] if _CONTROL.search(text) or len(text) > 10_000 else getaddresses([text])
    with suppress(UnicodeError):
        if found and all(_MAILBOX.fullmatch(address) for _, address in found):
            return [Mailbox(name, _with_ascii_domain(address)) for name, address in found]
    raise InvalidInputError(f"{text[:80]!r} is not a mail address, such as ana@example.com")


def _with_ascii_domain(address: str) -> str:
    local, _, domain = address.rpartition("@")
    return f"{local}@{domain.encode('idna').decode()}"


async def send_mail(server: MailServer, mail: Mail, timeout: float = TIMEOUT_SECONDS) -> None:
    """To all of its recipients or to none, so that a failure can be retried without mailing anyone twice."""
    import aiosmtplib

    recipients = list(dict.fromkeys([*mail.to, *mail.cc]))
    international = not "".join([server.sender.address, *recipients]).isascii()
    content = await asyncio.to_thread(_compose, server.sender, mail)
    async with _signed_in(server, timeout) as (client, where):
        if international and not client.supports_extension("smtputf8"):
            raise MailRefusedError(f"{where} takes only ASCII addresses", for_good=True)
        options, encoding = (["SMTPUTF8"], "utf-8") if international else ([], "ascii")
        try:
            await client.mail(server.sender.address, options=options, encoding=encoding)
            for recipient in recipients:
                await client.rcpt(recipient, encoding=encoding)
            await client.data(content)
        except aiosmtplib.SMTPRecipientRefused as error:
            others = ", so nobody was mailed" if len(recipients) > 1 else ""
            raise _refusal(f"{where} refused {error.recipient}{others}", error.code, error.message) from None
        except aiosmtplib.SMTPDataError as error:
            raise _refusal(f"{where} refused the mail", error.code, error.message) from None
        # The mail has been taken, whatever becomes of the goodbye.
        with suppress(aiosmtplib.SMTPException, OSError):
            await client.quit(timeout=1)


async def probe_mail_server(server: MailServer, timeout: float) -> None:
    """Connect and sign in, and send nothing."""
    async with _signed_in(server, timeout):
        pass


@asynccontextmanager
async def _signed_in(server: MailServer, timeout: float) -> AsyncIterator[tuple["SMTP", str]]:
    """A client, and the server's name for messages. A failure here or in the block becomes a NetworkError."""
    from aiosmtplib import SMTP, SMTPException

    client = SMTP(
        hostname=server.host, port=server.port, use_tls=server.tls, start_tls=server.starttls, timeout=timeout
    )
    where = f"the mail server {server.host}:{server.port}"
    try:
        await client.connect()
        await _sign_in(client, server, where)
        yield client, where
    except (SMTPException, OSError, ValueError) as error:
        raise NetworkError(f"{where} {_explain(error)}") from None
    finally:
        client.close()


async def _sign_in(client: "SMTP", server: MailServer, where: str) -> None:
    peer, encrypted = client.get_transport_info("peername")[0], client.get_transport_info("sslcontext") is not None
    if server.starttls is None and not may_send_mail(peer, encrypted=encrypted):
        raise NetworkError(f"{where} is on a public address and offers no TLS; try smtps://, or add ?starttls=never")
    if server.username:
        if not may_send_password(peer, encrypted=encrypted):
            raise NetworkError(f"{where} is not using TLS, so the password was not sent; try smtps://")
        await client.login(server.username, server.password)
    elif client.is_ehlo_or_helo_needed:
        await client.ehlo()


def may_send_mail(peer: str, *, encrypted: bool) -> bool:
    """Anyone on the way can strip the offer of STARTTLS, and alerts hold runs' output."""
    return encrypted or not ip_address(peer).is_global


def may_send_password(peer: str, *, encrypted: bool) -> bool:
    return encrypted or ip_address(peer).is_loopback


def _refusal(what: str, code: int, words: str) -> NetworkError:
    message = f"{what}: {_reply(code, words)}"
    if code in (_SIGN_IN_REQUIRED, _CLOSING):
        return NetworkError(message)
    return MailRefusedError(message, for_good=code >= 500)


def _explain(error: Exception) -> str:
    from aiosmtplib import SMTPResponseException

    if isinstance(error, SMTPResponseException):
        return f"answered {_reply(error.code, error.message)}"
    if isinstance(error, TimeoutError):
        return "did not answer in time"
    cause = error.__cause__ or error
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"has a certificate that cannot be trusted: {cause.verify_message}"
    return f"cannot be used: {_one_line(cause_of(cause))}"


def _reply(code: int, words: str) -> str:
    return f"{code} {_one_line(words)[:300]}"


def _one_line(text: str) -> str:
    return _CONTROL.sub(" ", storable(text)).strip()


def _compose(sender: Mailbox, mail: Mail) -> bytes:
    # Headers are set raw: the email package would decode a "=?...?=" in users' text, line breaks and all.
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit", refold_source="none"))
    subject, domain = _one_line(mail.subject)[:MAX_SUBJECT_CHARACTERS], sender.address.rpartition("@")[2]
    charset = "us-ascii" if subject.isascii() and "=?" not in subject else "utf-8"
    headers = {
        "From": formataddr(sender) if sender.address.isascii() else sender.address,
        "To": ",\n ".join(mail.to),
        "Cc": ",\n ".join(mail.cc),
        "Subject": Header(subject, charset, header_name="Subject").encode(),
        "Date": formatdate(localtime=True),
        "Message-ID": f"<{mail.key}@{domain}>" if mail.key else make_msgid(domain=domain),
        # Keeps out-of-office replies from coming back, and from starting a mail trigger.
        "Auto-Submitted": "auto-generated",
    }
    message.set_content(storable(mail.body))
    for name, media_type, content in mail.attachments:
        kind = re.match(r"(?!multipart/|message/)([\w.+-]+)/([\w.+-]+)", media_type.lower(), re.ASCII)
        main, sub = kind.groups() if kind else ("application", "octet-stream")
        message.add_attachment(content, maintype=main, subtype=sub, filename=_one_line(name).replace("=?", "=_"))
    for name, value in headers.items():
        if value:
            message.set_raw(name, value.encode().decode("ascii", "surrogateescape"))
    return message.as_bytes(policy=message.policy.clone(cte_type="8bit"))
