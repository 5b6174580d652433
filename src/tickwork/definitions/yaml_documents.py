"""YAML 1.2 text as JSON values that remember their lines.

libyaml cuts the text into events. Their meaning is given here, because PyYAML's own is that of YAML 1.1, where `on`
is true and `12:30` is 750, and because limits must hold before an alias is expanded.
"""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import cast

import yaml

from tickwork.definitions.faults import Place
from tickwork.model.errors import InvalidInputError
from tickwork.model.values import MAX_VALUE_DEPTH, Json

MAX_VALUES = 500_000
MAX_CHARACTERS = 16 * 1024 * 1024

_WORDS: dict[str, Json] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# With a leading zero or a plus sign, digits are a code or a phone number, and stay text.
NUMBER = re.compile(
    r"-?(?:(?P<whole>0|[1-9][0-9]{0,99})|(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
)
_TEXT_TAG = "tag:yaml.org,2002:str"
_QUOTE_TEMPLATE = 'a value that starts with "{{" needs quotes around it: "{{ name }}"'
_PLAIN_SPACES = "indent with plain spaces, not full-width or no-break ones"
_TOO_DEEP = f"nested more than {MAX_VALUE_DEPTH} levels deep"
_HINTS = (
    (r"^ *\t", "indent with spaces, not tabs"),
    (r"^\s*[\u3000\xa0]", _PLAIN_SPACES),
    (r"(?:^\s*-|:)\s+[*@]", 'a value that starts with "*" or "@" needs quotes around it: cron: "*/5 * * * *"'),
    (r"(?:^\s*-|[:\[,])\s*\{[{%]", _QUOTE_TEMPLATE),
    (r"[:-][\u3000\xa0]", 'put a plain space after ":" and "-", not a full-width or no-break one'),
    (r"^```", "remove the ``` lines around the workflow"),
    (r"^[\s-]*\w+：", 'write ": " after a key, not the full-width "："'),
    (r"^[\s-]*\w+:[^\s/]", 'put a space after the ":" of a key'),
    (r""":\s+".*\\[^"\\nt]""", "in double quotes a backslash starts an escape; use single quotes"),
    (r"""^[\s-]*\w+:\s+[^\s"'{\[].*:(?:\s|$)""", 'a value that holds ": " needs quotes around it'),
)


class YamlError(InvalidInputError):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


@dataclass(slots=True)
class Node:
    value: Json
    line: int
    """Where the value's key is, if it has one."""
    typed: str | None = None
    """A scalar as it was spelt."""
    children: dict[str | int, "Node"] | None = None

    def nearest(self, place: Place) -> "Node":
        """The node at `place`, or the last one on the way there."""
        node = self
        for part in place:
            if node.children is None or part not in node.children:
                break
            node = node.children[part]
        return node

    def respelt(self, place: Place = ()) -> Iterator[Place]:
        """Where a number or a truth value is not spelt as JSON would spell it, like `1.10` and `True`."""
        if isinstance(self.value, float | bool) and self.typed != json.dumps(self.value):
            yield place
        for key, child in (self.children or {}).items():
            yield from child.respelt((*place, key))


def check_variables(node: Node) -> None:
    """Nothing says whether a variable's `1.10` is a version or a price, and either guess gives a wrong result."""
    for place in node.respelt():
        found = node.nearest(place)
        if re.fullmatch(r"[0-9]+\.[0-9]+0", typed := str(found.typed)):
            advice = f'write "{typed}" in quotes for text, or {found.value} for the number'
            raise YamlError(f"{typed} would lose its last zero: {advice}", found.line)


def read_documents(text: str) -> list[Node]:
    """Every document that is not empty. Raises YamlError."""
    try:
        return [node for node in _Builder(text).documents() if node.value is not None]
    except yaml.MarkedYAMLError as error:
        marks = [mark.line + 1 for mark in (error.problem_mark, error.context_mark) if mark is not None]
        raise _explain(text, " ".join(filter(None, (error.problem, error.context))), marks) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise YamlError(f"not valid YAML: {error.reason}", line) from None


def _explain(text: str, problem: str, line_numbers: list[int]) -> YamlError:
    lines = text.split("\n")
    if "nesting depth" in problem:
        return YamlError(_TOO_DEEP, line_numbers[0])
    if "quoted scalar" in problem and "escape" not in problem:
        return YamlError("a quote that opens here is never closed", line_numbers[-1])
    # A key with a wrong colon or space reads as text, and the parser stumbles only on the next line.
    before = [max(line_numbers[0] - 1, 1)] if "mapping values are not allowed" in problem else []
    for number in line_numbers + before:
        line = lines[min(number, len(lines)) - 1][:1000]
        for pattern, hint in _HINTS:
            if re.search(pattern, line):
                return YamlError(hint, number)
    return YamlError(f"not valid YAML: {problem}", min(line_numbers[0], text.rstrip().count("\n") + 1))


def _plain_value(text: str) -> Json:
    if text in _WORDS:
        return _WORDS[text]
    if number := NUMBER.fullmatch(text):
        if number["whole"]:
            return int(text)
        if not text.lstrip("-").isdigit() and math.isfinite(value := float(text)):
            return value
    return text


class _Builder:
    def __init__(self, text: str) -> None:
        self._text = text
        self._next = cast(Callable[[], yaml.Event], yaml.CBaseLoader(text).get_event)
        self._anchors: dict[str, tuple[Node, int, int]] = {}
        self._values = 0
        self._characters = 0

    def documents(self) -> Iterator[Node]:
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                yield self._node(self._next(), 0)

    def _node(self, event: yaml.Event, depth: int) -> Node:
        assert isinstance(event, yaml.NodeEvent) and event.start_mark is not None
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), line)
        values, characters = self._values, self._characters
        tag = getattr(event, "tag", None)
        if tag not in (None, _TEXT_TAG):
            raise YamlError('tags are not supported; a value that starts with "!" needs quotes around it', line)
        if isinstance(event, yaml.ScalarEvent):
            self._count(1, len(event.value), line)
            node = Node(event.value if event.style or tag else _plain_value(event.value), line, event.value)
        elif depth >= MAX_VALUE_DEPTH:
            raise YamlError(_TOO_DEEP, line)
        else:
            self._count(1, 0, line)
            node = (self._mapping if isinstance(event, yaml.MappingStartEvent) else self._list)(line, depth + 1)
        if event.anchor is not None:
            self._anchors[event.anchor] = (node, self._values - values, self._characters - characters)
        return node

    def _alias(self, name: str, line: int) -> Node:
        if name not in self._anchors:
            raise YamlError(f'no anchor "&{name}" comes before this; a value that starts with "*" needs quotes', line)
        node, values, characters = self._anchors[name]
        self._count(values, characters, line)
        return Node(node.value, line, node.typed, node.children)

    def _count(self, values: int, characters: int, line: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            limits = f"{MAX_VALUES:,} values and {MAX_CHARACTERS:,} characters"
            raise YamlError(f"with its aliases expanded, the file is over the limit of {limits}", line)

    def _list(self, line: int, depth: int) -> Node:
        nodes = []
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            nodes.append(self._node(event, depth))
        return Node([node.value for node in nodes], line, children=dict(enumerate(nodes)))

    def _mapping(self, line: int, depth: int) -> Node:
        children: dict[str | int, Node] = {}
        merged: dict[str | int, Node] = {}
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            key = self._node(event, depth)
            if key.typed is None:
                raise YamlError(_QUOTE_TEMPLATE if isinstance(key.value, dict) else "a key must be text", key.line)
            is_plain = not getattr(event, "style", None)
            if is_plain and key.typed.startswith(("\u3000", "\xa0")):
                raise YamlError(_PLAIN_SPACES, key.line)
            if key.typed in children:
                raise YamlError(f'the key "{key.typed}" is already on line {children[key.typed].line}', key.line)
            node = self._node(self._next(), depth)
            if key.typed == "<<" and is_plain:
                merged = _merged(node) | merged
            else:
                # As a folder, ~ can only mean the home folder.
                value = "~" if (key.typed, node.typed) == ("cwd", "~") else node.value
                children[key.typed] = Node(value, key.line, node.typed, node.children)
        children = merged | children
        return Node({key: node.value for key, node in children.items()}, line, children=children)


def _merged(node: Node) -> dict[str | int, Node]:
    children: dict[str | int, Node] = {}
    for each in (node.children or {}).values() if isinstance(node.value, list) else [node]:
        if not isinstance(each.value, dict):
            raise YamlError('"<<" merges keys with values, or a list of such', node.line)
        children = (each.children or {}) | children
    return children
