"""Reads a Gmail-style query as people type it, and refuses whatever would be silently misread."""

import re
from typing import cast

from tickwork.model.errors import InvalidInputError
from tickwork.sources.mail.query import AllOf, AnyOf, Not, Operator, Query, Term, fold

MAX_QUERY_LENGTH = 2000
MAX_QUERY_DEPTH = 20

_OPERATORS = ("from", "to", "cc", "subject", "filename", "has")
_CLOSING_QUOTES = {**dict.fromkeys('"＂“”', '"＂“”'), "「": "」", "『": "』"}

_MINUS = re.compile(r"[-－−](?=\S)")
_OR = re.compile(r"(?:or|ｏｒ|\|)(?=[\s(]|$)", re.IGNORECASE)
_AND = re.compile(r"(?:and|ａｎｄ)(?=[\s(]|$)", re.IGNORECASE)
_OPERATOR = re.compile(r"([^\W\d]\w*)\s*[:：](?!//)")
_WORD = re.compile(r'[^\s()"＂“”]+')
_GROUP_END = re.compile(r"\)|\Z")


def parse_query(text: str) -> Query:
    """An empty query matches every mail."""
    if len(text) > MAX_QUERY_LENGTH:
        raise InvalidInputError(f"the query is longer than {MAX_QUERY_LENGTH:,} characters")
    return _Parser(text).whole()


class _Parser:
    """As in Gmail, OR binds more tightly than the space between terms."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._depth = 0

    def whole(self) -> Query:
        query = self._all_of("text")
        if self._next_character():
            raise InvalidInputError('")" has no "(" before it')
        return query

    def _all_of(self, operator: Operator) -> AllOf:
        parts: list[Query] = []
        while not self._sees(_GROUP_END):
            if parts:
                self._take(_AND)
            parts.append(self._any_of(operator))
        return AllOf(parts)

    def _any_of(self, operator: Operator) -> Query:
        parts = [self._signed(operator)]
        while self._take(_OR):
            parts.append(self._signed(operator))
        return parts[0] if len(parts) == 1 else AnyOf(parts)

    def _signed(self, operator: Operator) -> Query:
        if self._sees(_OR) or self._sees(_AND) or self._sees(_GROUP_END):
            raise InvalidInputError("OR and AND need a term on each side; to search for the word, put it in quotes")
        return Not(self._term(operator)) if self._take(_MINUS) else self._term(operator)

    def _term(self, operator: Operator) -> Query:
        if not (written := self._take(_OPERATOR)):
            return self._value(operator)
        name = fold(written[1])
        if name not in _OPERATORS:
            raise InvalidInputError(
                f'"{written[1]}:" is not supported. Use from:, to:, cc:, subject:, filename: or has:attachment; '
                "to search for text with a colon, put it in quotes"
            )
        following = self._sees(_OPERATOR)
        if self._sees(_GROUP_END) or self._sees(_OR) or (following and fold(following[1]) in _OPERATORS):
            raise InvalidInputError(f'"{name}:" needs a value')
        if self._sees(_MINUS):
            raise InvalidInputError(f'to leave mail out, put "-" before "{name}:"; to search for a "-", use quotes')
        return self._value(cast(Operator, name))

    def _value(self, operator: Operator) -> Query:
        first = self._next_character()
        if first == "(":
            return self._group(operator)
        value = self._quoted() if first in _CLOSING_QUOTES else self._word(operator)
        if operator == "has" and fold(value) not in ("attachment", "attachments"):
            raise InvalidInputError(f'"has:{value}" is not supported, only has:attachment')
        return Term(operator, value)

    def _group(self, operator: Operator) -> Query:
        self._position += 1
        self._depth += 1
        if self._depth > MAX_QUERY_DEPTH:
            raise InvalidInputError(f"brackets are nested more than {MAX_QUERY_DEPTH} deep")
        group = self._all_of(operator)
        if not self._next_character():
            raise InvalidInputError('"(" is not closed')
        if not group.parts:
            raise InvalidInputError("the brackets are empty")
        self._position += 1
        self._depth -= 1
        return group

    def _quoted(self) -> str:
        closing = _CLOSING_QUOTES[self._next_character()]
        quoted = self._take(re.compile(f".([^{closing}]*)[{closing}]"))
        if not quoted:
            raise InvalidInputError("a quote is not closed")
        if not quoted[1].strip():
            raise InvalidInputError("the quotes are empty")
        return " ".join(quoted[1].split())

    def _word(self, operator: Operator) -> str:
        written = self._take(_WORD)
        if not written or written[0] in "-－−":
            raise InvalidInputError('"-" must stand directly before a term')
        word = written[0]
        if word in ("NOT", "AROUND") or re.search(r"[*{}]|^\+\D", word):
            raise InvalidInputError(f'"{word}" is not supported. Terms match any part of the text; "-" leaves mail out')
        if operator in ("from", "to", "cc") and fold(word) == "me":
            raise InvalidInputError(f'"{operator}:me" is not supported; write the address')
        return word

    def _next_character(self) -> str:
        """Move past any space, and look at what follows."""
        while self._text[self._position : self._position + 1].isspace():
            self._position += 1
        return self._text[self._position : self._position + 1]

    def _sees(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self._next_character()
        return pattern.match(self._text, self._position)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := self._sees(pattern):
            self._position = found.end()
        return found
