"""Writes the references that come from the code: `python -m scripts.write_references`."""

from collections.abc import Iterator
from pathlib import Path

import typer.main

from tickwork.cli.help import LAST_SECTION, SECTIONS
from tickwork.cli.main import app
from tickwork.definitions.schema import schema_text

DOCS = Path(__file__).parents[1] / "docs"

OPENING = """\
<!-- Written by `python -m scripts.write_references`. To change it, edit the help texts in src/tickwork/cli. -->

# Commands

Commands work on the database, with or without a running server. Results go to standard output, and `--json` gives the
same facts to programs. Messages go to standard error. The exit status is 0 on success, 1 when a run that was waited for
or a check did not succeed, and 2 on bad input.

`--db` and `--workspace` may stand before or after any command, and every command has `--help`. An option that is shown
with `...` may be repeated. The environment variables are under [settings](running.md#settings).
`tickwork --install-completion` makes the shell complete commands and workflow ids.
"""


def commands_page() -> str:
    root = typer.main.get_command(app)
    placed = {name for names in SECTIONS.values() for name in names}
    sections = {**SECTIONS, LAST_SECTION: [name for name in root.commands if name not in placed]}
    contents = [(f"[{title}](#{_anchor(title)})", ", ".join(map(_code, names))) for title, names in sections.items()]
    parts = [OPENING.strip(), _parameters(root.params), _table(("Section", "Commands"), contents)]
    for title, names in sections.items():
        parts.append(f"## {title}")
        for name in names:
            parts += _describe(name, root.commands[name])
    return "\n\n".join(filter(None, parts)) + "\n"


def _describe(name: str, command) -> Iterator[str]:
    if command.hidden:
        return
    if hasattr(command, "commands"):
        for inner_name, inner in command.commands.items():
            yield from _describe(f"{name} {inner_name}", inner)
        return
    shown = [each for each in command.params if not each.hidden]
    usage = [_spelling(each) for each in shown if _is_argument(each) or each.required]
    json_flags = [each for each in shown if each.help == "Print JSON."]
    yield f"### {name}"
    yield _code(" ".join(["tickwork", name, *usage, *(["[--json]"] if json_flags else [])]))
    yield " ".join(command.help.split())
    yield _parameters([each for each in shown if each not in json_flags and (_meaning(each) or not _is_argument(each))])


def _parameters(parameters) -> str:
    return _table(("Takes", "Meaning"), [(_code(_spelling(each)), _meaning(each)) for each in parameters])


def _is_argument(parameter) -> bool:
    return parameter.param_type_name == "argument"


def _spelling(parameter) -> str:
    if _is_argument(parameter):
        name = parameter.name.upper()
        return parameter.metavar or (name if parameter.required else f"[{name}]")
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    if parameter.is_flag:
        return names
    value = parameter.metavar or ("N" if parameter.type.name.startswith("int") else _value_name(parameter))
    return f"{names} {value}{'...' if parameter.multiple else ''}"


def _value_name(option) -> str:
    return option.opts[-1].rpartition("-")[2].upper()


def _meaning(parameter) -> str:
    sentences = [parameter.help]
    if choices := getattr(parameter.type, "choices", None):
        sentences.append(f"One of {', '.join(map(_code, choices))}.")
    if parameter.default is not None and not isinstance(parameter.default, bool):
        sentences.append(f"Default: {_code(parameter.default)}.")
    if parameter.envvar:
        sentences.append(f"Also {_code(parameter.envvar)}.")
    return " ".join(filter(None, sentences))


def _table(headings, rows) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in [headings, *rows]]
    return "\n".join([lines[0], "|---|---|", *lines[1:]]) if rows else ""


def _code(text) -> str:
    return f"`{text}`"


def _anchor(title: str) -> str:
    return title.lower().replace(" ", "-")


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(commands_page(), "utf-8")
    (DOCS / "workflow.schema.json").write_text(schema_text(), "utf-8")
