"""A raw mail, decoded into the text and files that queries and workflows see."""

import mimetypes
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from tickwork.model.errors import TickworkError
from tickwork.sources.mail.html_text import html_to_text

if TYPE_CHECKING:
    from fast_mail_parser import PyAddress, PyAttachment, PyLazyMimePart, PyMail, PyMailMetadata

_ADDRESS = re.compile(r'[^\s<>@,;"()]+@[^\s<>@,;"()]+')
_WELL_FORMED = re.compile(rf'"[^"]*"|<[^<>]*>|{_ADDRESS.pattern}')
_LONGEST_ADDRESS = 320


class UnreadableMailError(TickworkError):
    """One mail cannot be decoded. It is recorded, and the others go on."""


@dataclass(frozen=True, slots=True)
class People:
    """The content of a From, To or Cc header."""

    text: str
    addresses: Sequence[str] = ()
    garbled: bool = False


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    media_type: str
    content: bytes
    embedded: bool
    """A picture that the HTML shows, such as the logo in a signature."""


@dataclass(frozen=True, slots=True)
class Content:
    body: str
    html: str
    attachments: Sequence[Attachment]


@dataclass(frozen=True, slots=True)
class Mail:
    subject: str
    people: dict[str, People]
    """By header: `from`, `to` and `cc`."""
    date: datetime | None
    content: Content | None
    """None when only the headers were read."""


class _TextFile(NamedTuple):
    filename: str
    mimetype: str
    content: bytes
    content_id: str | None
    disposition: str | None


def read_headers(raw: bytes) -> Mail:
    from fast_mail_parser import ParseError, parse_email

    try:
        return _mail(parse_email(raw, mode="metadata"), None)
    except ParseError as error:
        raise UnreadableMailError(str(error)) from None


def read_mail(raw: bytes) -> Mail:
    from fast_mail_parser import ParseError, parse_email, parse_email_tree

    try:
        parsed = parse_email(raw)
        files: list[PyAttachment | _TextFile] = [*parsed.attachments]
        files += _inline_text_files(parse_email_tree(raw, mode="lazy"))
    except ParseError as error:
        raise UnreadableMailError(str(error)) from None
    html = "\n".join(parsed.text_html).replace("\r\n", "\n")
    body = "\n".join(parsed.text_plain).replace("\r\n", "\n").rstrip() or html_to_text(html)
    attachments = [_attachment(part, number, html) for number, part in enumerate(files, 1)]
    return _mail(parsed, Content(body, html, attachments))


def _inline_text_files(part: "PyLazyMimePart") -> Iterator[_TextFile]:
    """Apple Mail attaches files inline, and the parser takes those of text for the body alone."""
    if part.content_type in ("text/plain", "text/html") and part.filename and part.disposition != "attachment":
        yield _TextFile(part.filename, part.content_type, part.content or b"", part.content_id, part.disposition)
    elif not part.is_message:
        for child in part.children:
            yield from _inline_text_files(child)


def _mail(parsed: "PyMail | PyMailMetadata", content: Content | None) -> Mail:
    written = {name.lower(): values for name, values in parsed.headers.items()}
    mailboxes = {"from": [parsed.from_] if parsed.from_ else [], "to": parsed.to, "cc": parsed.cc}
    people = {header: _people(found, ", ".join(written.get(header, ()))) for header, found in mailboxes.items()}
    try:
        date = parsed.date_parsed
    except (ValueError, OverflowError):
        date = None
    return Mail(parsed.subject, people, date, content)


def _people(mailboxes: Sequence["PyAddress"], written: str) -> People:
    if mailboxes:
        return People(", ".join(map(_mailbox_text, mailboxes)), [each.address for each in mailboxes])
    # `root (Cron Daemon)` and `MAILER-DAEMON <>` break the grammar, yet real servers send them every day.
    if any(len(word) > _LONGEST_ADDRESS for word in written.split()):
        return People(written, garbled=True)
    leftover = _WELL_FORMED.sub("", written)
    return People(written, _ADDRESS.findall(written), garbled=any(mark in leftover for mark in "<>@"))


def _mailbox_text(mailbox: "PyAddress") -> str:
    # email.utils.formataddr would encode a Japanese name again.
    name = mailbox.display_name
    if not name:
        return mailbox.address
    if re.search(r'[,;:<>@()\[\]"\\]', name):
        name = '"{}"'.format(re.sub(r'(["\\])', r"\\\1", name))
    return f"{name} <{mailbox.address}>"


def _attachment(part: "PyAttachment | _TextFile", number: int, html: str) -> Attachment:
    name = part.filename or f"attachment-{number}{mimetypes.guess_extension(part.mimetype) or ''}"
    embedded = bool(part.content_id) and part.disposition != "attachment" and f"cid:{part.content_id}" in html
    # Many mailers label every file application/octet-stream, or with a type of their own invention.
    is_vague = part.mimetype == "application/octet-stream" or not mimetypes.guess_extension(part.mimetype)
    by_name = mimetypes.guess_type(f"/{name}")[0] if is_vague else None
    return Attachment(name, by_name or part.mimetype, part.content, embedded)
