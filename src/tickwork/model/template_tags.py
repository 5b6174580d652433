"""Finds the code in a template, before the engine sees it."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

# The engine recurses once for each link of `a + b + c ...`, and a long enough chain would end the process.
MAX_TOKENS = 1000
# Likewise for a chain of `elif`, or of `set` that nests a value ever deeper.
MAX_STATEMENT_TOKENS = 2000
# Each `set a = [a, a]` doubles a value for no fuel, and the engine cannot be stopped while it compares or prints one.
MAX_COPIES = 1000

OPENING = re.compile(r"\{[{%#]")
STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""

_TOKEN = re.compile(rf"{STRING}|\w+|[^\s,]", re.DOTALL)
_RAW = re.compile(r"\{%[-+]?\s*raw\s*[-+]?%\}")
_END_RAW = re.compile(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_RECURSION = re.compile(r"^[-+]?\s*(macro|call|block|extends|include|import|from)\b|(recursive)\s*+[-+]?$")
_BINDING = re.compile(r"[-+]?\s*(?:for\b(.*?)\bin\b|(?:set|with)\b([^=|]*)=)", re.DOTALL)
_END_COMMENT = re.compile(r"#\}")


class Tag(NamedTuple):
    code: str
    end: int
    is_statement: bool


def find_tags(template: str) -> Iterator[Tag]:
    """Each `{{ }}` and `{% %}`, outside comments and raw blocks. Raises ValueError for what is unsafe to run."""
    position = statement_tokens = 0
    copies: dict[str, int] = {}
    while opening := OPENING.search(template, position):
        if opening[0] == "{#" or _RAW.match(template, opening.start()):
            closing = (_END_COMMENT if opening[0] == "{#" else _END_RAW).search(template, opening.end())
            position = closing.end() if closing else len(template)
        else:
            end = _code_end(template, opening.end(), "}}" if opening[0] == "{{" else "%}")
            position = end + 2
            if opening[0] == "{%":
                _refuse_recursion(template[opening.end() : end])
                statement_tokens += len(_TOKEN.findall(template, opening.end(), end))
                if statement_tokens > MAX_STATEMENT_TOKENS:
                    raise ValueError(f"its {{% %}} tags hold more than {MAX_STATEMENT_TOKENS:,} words and signs")
                _count_copies(template[opening.end() : end], copies)
            yield Tag(template[opening.end() : end], position, opening[0] == "{%")


def _refuse_recursion(statement: str) -> None:
    if found := _RECURSION.search(statement):
        raise ValueError(f'"{found[1] or found[2]}" is not available in templates')


def _count_copies(statement: str, copies: dict[str, int]) -> None:
    """Note for each name that is given a value how many times over it may hold an earlier one."""
    if not (binding := _BINDING.match(statement)):
        return
    names, count = re.findall(r"\w+", binding[1] or binding[2] or ""), 0
    tokens = _TOKEN.findall(statement, binding.end())
    for token, following in pairwise([*tokens, ""]):
        # The next name of a `with`, or else a keyword argument.
        if following == "=" and "with" in binding[0]:
            copies.update({name: max(copies.get(name, 1), count) for name in names})
            names.append(token)
        count += copies.get(token, 0)
    if count > MAX_COPIES:
        raise ValueError(f"its variables are built from each other more than {MAX_COPIES:,} times over")
    copies.update({name: max(copies.get(name, 1), count) for name in names})


def _code_end(template: str, start: int, closing: str) -> int:
    depth = 0
    for count, token in enumerate(_TOKEN.finditer(template, start)):
        if depth == 0 and template.startswith(closing, token.start()):
            return token.start()
        if count >= MAX_TOKENS:
            raise ValueError(f"a tag is not closed within {MAX_TOKENS:,} words and signs")
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return len(template)
