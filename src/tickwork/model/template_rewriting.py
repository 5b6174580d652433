"""Rewrites a tag's code, so that the engine keeps three rules everywhere.

A missing variable is an error: left alone, the engine takes one for null in a list, a map, a call and some filters.
A value becomes the same text wherever text is made: left alone, `~` and `upper` spell null as `None`.
And a number in text, such as a program's output, compares as a number: left alone, `"5" > 90` is true
and `"0" == 0` is false.
"""

import re
from dataclasses import dataclass

from tickwork.model.template_tags import STRING

_NUMBER = r"(?<!\.)\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?\w*"
_TOKEN = re.compile(rf"(?:(?:{STRING})\s*)+|{_NUMBER}|\w+|[=!<>]=|\*\*|//|\S", re.DOTALL)
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_OPERATORS = frozenset({"and", "or", "not", "in", "is", "if", "else"})
_COMPARISONS = frozenset({"<", "<=", ">", ">=", "==", "!=", "in", "not in"})
_BINDS_LOOSER_THAN_COMPARISONS = frozenset({"and", "or", "not", "if", "else", ",", ":", "="})
_CONSTANTS = frozenset({"true", "false", "none", "True", "False", "None"})
_BINDS_TIGHTER_THAN_TILDE = frozenset({"*", "/", "//", "%", "**"})
_DEFAULTS = frozenset({"default", "d"})
_TEXT_FILTERS = frozenset({"upper", "lower", "title", "capitalize", "trim", "replace", "indent", "escape", "e"})
# What comes before a statement's first expression.
_STATEMENT_HEAD = re.compile(r"\s*(?:(?:el)?if\b|for\b.*?\bin\b|(?:set|with)\b[^=|]*=)", re.DOTALL)
_AS_TEXT = "|default(_absent)|_text"


@dataclass(frozen=True, slots=True)
class _Piece:
    """A token, or a bracket with all that it holds."""

    first: str
    written: str
    strict: str
    lenient: str
    """As `strict`, but what stands directly inside the bracket may be missing."""


_END = _Piece("", "", "", "")


def rewrite(code: str, is_statement: bool) -> str:
    """`code` is valid, and is what stands between a tag's braces."""
    start = int(code[:1] in "-+")
    end = len(code) - (code[-1:] in "-+")
    if is_statement:
        if not (head := _STATEMENT_HEAD.match(code, start)):
            return code
        start = head.end()
    pieces = _pieces(_TOKEN.findall(code, start, end)[::-1], "")
    # The line breaks stay, so that an error still has its line.
    return f"{code[:start]} {_Expression(pieces).write(strict=True)} " + "\n" * code.count("\n", start) + code[end:]


def _pieces(reversed_tokens: list[str], closing: str) -> list[_Piece]:
    pieces = []
    while reversed_tokens and (token := reversed_tokens.pop()) != closing:
        if token in _CLOSING:
            inner = _pieces(reversed_tokens, _CLOSING[token])
            strict = _Expression(inner).write(strict=True)
            lenient = _Expression(inner).write(strict=False) if token == "(" else strict
            forms = (_written(inner), strict, lenient)
            pieces.append(_Piece(token, *(token + form + _CLOSING[token] for form in forms)))
        else:
            pieces.append(_Piece(token, token, token, token))
    return pieces


def _written(pieces: list[_Piece]) -> str:
    return " ".join(piece.written for piece in pieces)


class _Expression:
    """Operands with operators between them. Precedence is left to the engine."""

    def __init__(self, pieces: list[_Piece]) -> None:
        self._pieces = pieces
        self._at = 0

    def write(self, strict: bool) -> str:
        parts = [self._comparison(strict)]
        while self._peek() is not _END:
            parts += [self._take().written, self._comparison(strict)]
        return " ".join(parts)

    def _comparison(self, strict: bool) -> str:
        """Up to the next operator that binds more loosely. It may well compare nothing."""
        start = self._at
        parts = self._parts(strict)
        if _COMPARISONS.isdisjoint(parts):
            return " ".join(parts)
        self._at = start
        chain = (f', "{part}",' if part in _COMPARISONS else part for part in self._parts(strict=True))
        return f"_compare({' '.join(chain)})"

    def _parts(self, strict: bool) -> list[str]:
        parts = []
        while (piece := self._peek()) is not _END:
            if (piece.first, self._peek(1).first) == ("not", "in"):
                parts.append(_written([self._take(), self._take()]))
            elif piece.first in _BINDS_LOOSER_THAN_COMPARISONS:
                break
            elif piece.first == "is":
                parts.append(_written([self._take() for _ in range(3 if self._peek(1).first == "not" else 2)]))
            elif self._starts_operand():
                parts.append(self._operand(strict))
            else:
                parts.append(self._take().written)
        return parts

    def _starts_operand(self) -> bool:
        first = self._peek().first
        if first in _OPERATORS or self._peek(1).first == "=":
            return False
        return first in _CLOSING or first[0] in "\"'_" or first[0].isalnum()

    def _operand(self, strict: bool) -> str:
        before = self._peek(-1).first
        is_spread = before == "*" and self._peek(-2).first in ("", ",")
        text = self._value(strict)
        filtered = self._peek().first == "|"
        while self._peek().first == "|":
            text += self._filter()
        neighbours = {before, self._peek().first}
        if "~" in neighbours and not neighbours & {*_BINDS_TIGHTER_THAN_TILDE, "is"}:
            text += _AS_TEXT if filtered else "|string"
        elif "*" in neighbours and not is_spread:
            text += "|_factor"
        return text

    def _value(self, strict: bool) -> str:
        """A name or a literal, its parts and calls, and its defaults."""
        start, head = self._at, self._take()
        may_be_missing = head.first.isidentifier() and head.first not in _CONSTANTS
        rest = ""
        while (sign := self._peek().first) in (".", "[", "("):
            rest += self._take().strict + (self._take().written if sign == "." else "")
            may_be_missing = sign != "("
        allowed_for = self._is_tested() or self._at_default()
        while self._at_default():
            rest += self._take().written + self._take().written
            if self._peek().first == "(":
                rest += self._take().lenient
                may_be_missing = True
        text = (head.lenient if allowed_for or not strict else head.strict) + rest
        if not (strict and may_be_missing) or self._is_tested():
            return text
        # This is the value itself, and the engine does refuse to take a missing one for true or false.
        return f"({text} or {_written(self._pieces[start : self._at])})"

    def _filter(self) -> str:
        _, name = self._take(), self._take().written
        arguments = self._take() if self._peek().first == "(" else _END
        call = f"|{name}{arguments.lenient if name in _DEFAULTS and self._at_default() else arguments.strict}"
        if name in ("map", "sum") and arguments.written.startswith("(attribute ="):
            return f"|_each_has{arguments.written}{call}"
        if name == "format" and arguments is not _END:
            return f"|format(*_formattable{arguments.strict})"
        return _AS_TEXT + call if name in _TEXT_FILTERS else call

    def _at_default(self) -> bool:
        return self._peek().first == "|" and self._peek(1).first in _DEFAULTS

    def _is_tested(self) -> bool:
        test = self._peek(2 if self._peek(1).first == "not" else 1)
        return self._peek().first == "is" and test.first in ("defined", "undefined")

    def _peek(self, ahead: int = 0) -> _Piece:
        return self._pieces[at] if 0 <= (at := self._at + ahead) < len(self._pieces) else _END

    def _take(self) -> _Piece:
        self._at += 1
        return self._peek(-1)
