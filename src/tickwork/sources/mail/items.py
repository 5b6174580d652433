"""From a mail on a server to an item: the query, the size limits and the fields."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import ClassVar

from pydantic import Field, field_validator

from tickwork.model.files import MAX_FILE_BYTES, describe_file
from tickwork.model.values import Variables, shorten, storable
from tickwork.sources.base import Item, Source
from tickwork.sources.mail.message import Mail, UnreadableMailError, read_headers, read_mail
from tickwork.sources.mail.query import Query, matches
from tickwork.sources.mail.query_syntax import parse_query

MAX_MAIL_BYTES = MAX_FILE_BYTES
MAX_PAGE_BYTES = 16 * 1024 * 1024
"""A page ends with the mail that takes it past this size."""
MAX_TEXT_CHARACTERS = 500_000
MAX_HEADER_BYTES = 64 * 1024
SAMPLE_NEWEST = 20
"""A test fetch reads this many mails before it turns to the server's search, which may lag."""
SAMPLE_DOWNLOADS = 100


class MailSource(Source):
    field_names: ClassVar[tuple[str, ...]] = (
        "id",
        "subject",
        "from",
        "to",
        "cc",
        "date",
        "body",
        "html",
        "attachments",
    )

    connection: str = Field(min_length=1, description="The connection that signs in to the mailbox.")
    query: str = Field(
        default="",
        description='Which mail starts a run, such as: from:@example.com subject:"monthly report" has:attachment. '
        "Empty for all mail.",
    )

    @field_validator("query")
    @classmethod
    def _can_be_honoured(cls, query: str) -> str:
        parse_query(query)
        return query

    @property
    def connection_names(self) -> Iterable[str]:
        return (self.connection,)


@dataclass(frozen=True, slots=True)
class Delivery:
    """What the server knows of a mail, beside its content."""

    key: str
    id: str
    arrived_at: int
    size: int


def headers_rule_out(query: Query, raw: bytes) -> bool:
    try:
        return matches(query, read_headers(raw)) is False
    except UnreadableMailError:
        return False


def mail_item(query: Query, delivery: Delivery, raw: bytes) -> Item | None:
    """None when the mail does not match. Of a mail over the size limit, `raw` need hold only the headers."""
    if max(delivery.size, len(raw)) > MAX_MAIL_BYTES:
        return problem_item(query, delivery, raw, f"it is over the size limit of {MAX_MAIL_BYTES // 1024**2} MiB")
    try:
        mail = read_mail(raw)
    except UnreadableMailError as error:
        return problem_item(query, delivery, raw, str(error))
    if not matches(query, mail):
        return None
    for header, people in mail.people.items():
        if people.garbled:
            reason = f"the {header.title()} address cannot be parsed: {people.text[:200]}"
            return problem_item(query, delivery, raw, reason)
    assert mail.content is not None
    attachments = mail.content.attachments
    described = [describe_file(storable(each.name), each.media_type, each.content) for each in attachments]
    fields = _header_fields(delivery, mail) | {
        "body": _text(mail.content.body),
        "html": _text(mail.content.html),
        "attachments": described,
    }
    files = {value["file"]: each.content for value, each in zip(described, attachments, strict=True)}
    return Item(delivery.key, fields, files)


def problem_item(query: Query, delivery: Delivery, raw: bytes, reason: str) -> Item | None:
    """The record of a mail that cannot be read, or None if its headers show that it was not wanted anyway."""
    try:
        mail = read_headers(raw[:MAX_HEADER_BYTES].partition(b"\r\n\r\n")[0])
    except UnreadableMailError:
        return Item(delivery.key, {"id": delivery.id}, problem=storable(f"mail {delivery.id} was not read: {reason}"))
    if matches(query, mail) is False:
        return None
    problem = storable(f'the mail "{mail.subject[:200]}" was not read: {reason}')
    return Item(delivery.key, _header_fields(delivery, mail), problem=problem)


def best_sample(newest_first: Iterable[Item | None]) -> Item | None:
    """The newest match that can be read, or else the newest that cannot."""
    unreadable = None
    for item in newest_first:
        if item and not item.problem:
            return item
        unreadable = unreadable or item
    return unreadable


def _header_fields(delivery: Delivery, mail: Mail) -> Variables:
    date = mail.date or datetime.fromtimestamp(delivery.arrived_at // 1000, UTC)
    people = {header: _text(each.text) for header, each in mail.people.items()}
    return {"id": delivery.id, "subject": _text(mail.subject), **people, "date": date.isoformat()}


def _text(text: str) -> str:
    return storable(shorten(text, MAX_TEXT_CHARACTERS))
