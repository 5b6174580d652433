"""Workflows as YAML that is pleasant to read and edit, and that reads back the same."""

import re
from collections.abc import Iterable

import yaml

from tickwork.definitions.yaml_documents import NUMBER
from tickwork.model.values import Json

# YAML 1.1 takes these for line breaks, so only an escape keeps them.
_ODD_BREAK = re.compile("[\x85\u2028\u2029]")
_SHORT_LIST = 80


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Json) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    style = None
    if _ODD_BREAK.search(text) or NUMBER.fullmatch(text) or text[:1] in ("\u3000", "\xa0"):
        style = '"'
    elif "\n" in text:
        style = "|"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _list(dumper: _Dumper, values: list[Json]) -> yaml.Node:
    fits = not any(isinstance(each, dict | list) for each in values) and len(str(values)) <= _SHORT_LIST
    return dumper.represent_sequence("tag:yaml.org,2002:seq", values, flow_style=fits)


def _mapping(dumper: _Dumper, values: dict[str, Json]) -> yaml.Node:
    node = dumper.represent_dict(values)
    for key, _ in node.value:
        if key.value == "on":
            # PyYAML would quote `notify.on`, taking it for a truth value.
            key.tag = "tag:yaml.org,2002:bool"
    return node


_Dumper.add_representer(str, _text)
_Dumper.add_representer(list, _list)
_Dumper.add_representer(dict, _mapping)


def to_yaml(workflows: Iterable[dict[str, Json]]) -> str:
    """One document for each `Workflow.to_data()`."""
    return yaml.dump_all(workflows, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=1_000_000)
