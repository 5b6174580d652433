"""Finds the code in a template, before the engine sees it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# The engine recurses once for each link of `a + b + c ...`, and a long enough chain would end the process.
MAX_TOKENS = 1000
# Likewise for a chain of `elif`, or of `set` that nests a value ever deeper.
MAX_STATEMENT_TOKENS = 2000

OPENING = re.compile(r"\{[{%#]")
STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""

_TOKEN = re.compile(rf"{STRING}|\w+|[^\s,]", re.DOTALL)
_RAW = re.compile(r"\{%[-+]?\s*raw\s*[-+]?%\}")
_END_RAW = re.compile(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_RECURSION = re.compile(r"^[-+]?\s*(macro|call|block|extends|include|import|from)\b|(recursive)\s*+[-+]?$")
_END_COMMENT = re.compile(r"#\}")


class Tag(NamedTuple):
    code: str
    end: int
    is_statement: bool


def find_tags(template: str) -> Iterator[Tag]:
    """Each `{{ }}` and `{% %}`, outside comments and raw blocks. Raises ValueError for what is unsafe to run."""
    position = statement_tokens = 0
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
            yield Tag(template[opening.end() : end], position, opening[0] == "{%")


def _refuse_recursion(statement: str) -> None:
    if found := _RECURSION.search(statement):
        raise ValueError(f'"{found[1] or found[2]}" is not available in templates')


def _code_end(template: str, start: int, closing: str) -> int:
    depth = 0
    for count, token in enumerate(_TOKEN.finditer(template, start)):
        if depth == 0 and template.startswith(closing, token.start()):
            return token.start()
        if count >= MAX_TOKENS:
            raise ValueError(f"a tag is not closed within {MAX_TOKENS:,} words and signs")
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return len(template)
