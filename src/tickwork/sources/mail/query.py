"""What a mail query means. Matching happens here, on decoded text, so every server gives the same answer."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from tickwork.sources.mail.message import Mail, People

Operator: TypeAlias = Literal["from", "to", "cc", "subject", "filename", "has", "text"]

# Decoders disagree on which code point a Japanese wave dash or minus sign is.
_LOOKALIKES = str.maketrans("\u301c\u2212", "~-")
_ADDRESS_OR_DOMAIN = re.compile(r"[^\s@<>]*@[^\s@<>.]+(\.[^\s@<>.]+)+")


def fold(text: str) -> str:
    """Remove the differences of letter case, character width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_LOOKALIKES).casefold().split())


@dataclass(frozen=True, slots=True)
class Term:
    operator: Operator
    value: str


@dataclass(frozen=True, slots=True)
class Not:
    part: "Query"


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: Sequence["Query"]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: Sequence["Query"]


Query: TypeAlias = Term | Not | AllOf | AnyOf


def matches(query: Query, mail: Mail) -> bool | None:
    """None when only the headers were read, and the answer depends on the rest."""
    if isinstance(query, Term):
        return _term_matches(query, mail)
    if isinstance(query, Not):
        answer = matches(query.part, mail)
        return None if answer is None else not answer
    decisive = isinstance(query, AnyOf)
    undecided = False
    for part in query.parts:
        answer = matches(part, mail)
        if answer is decisive:
            return decisive
        undecided |= answer is None
    return None if undecided else not decisive


def required_terms(query: Query) -> list[Term]:
    """Terms that every match satisfies. A server's own search can narrow the field with them."""
    if isinstance(query, AllOf):
        return [term for part in query.parts for term in required_terms(part)]
    return [query] if isinstance(query, Term) else []


def _term_matches(term: Term, mail: Mail) -> bool | None:
    wanted = fold(term.value)
    if term.operator in mail.people:
        return _people_match(wanted, mail.people[term.operator])
    if term.operator == "subject":
        return wanted in fold(mail.subject)
    headers = [mail.subject, *(people.text for people in mail.people.values())]
    if term.operator == "text" and any(wanted in fold(header) for header in headers):
        return True
    if mail.content is None:
        return None
    if term.operator == "has":
        return any(not each.embedded for each in mail.content.attachments)
    if any(wanted in fold(each.name) for each in mail.content.attachments):
        return True
    return term.operator == "text" and wanted in fold(mail.content.body)


def _people_match(wanted: str, people: People) -> bool:
    if people.garbled or not _ADDRESS_OR_DOMAIN.fullmatch(wanted):
        return wanted in fold(people.text)
    # bob@example.com is neither jimbob@example.com nor a stranger who puts it in a display name.
    addresses = [fold(address) for address in people.addresses]
    return any(each.endswith(wanted) for each in addresses) if wanted.startswith("@") else wanted in addresses
