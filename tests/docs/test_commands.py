"""Command lines are parsed and not run, since they name other hosts. Only previews are run."""

import re
import shlex

import pytest
import typer
import typer.main

from tests.docs.manual import PAGES, blocks, code_spans, each_page
from tickwork.cli.main import app

ROOT_COMMAND = typer.main.get_command(app)
COMMON_OPTIONS = {"-h", "--help", *(name for each in ROOT_COMMAND.params for name in each.opts)}
# At the start of a line, a pipe or a substitution, perhaps behind variables, a path or a wrapper.
INVOCATION = re.compile(
    r"(?:^|[|;]|&&|\$\()\s*(?:\$ )?(?:[A-Z_]+=\S+ |sudo (?:-u \S+ )?|uv run )*(?:\S*/bin/)?tickwork (.*)"
)


def command_lines(text):
    for line in text.replace("\\\n", " ").splitlines():
        while found := INVOCATION.search(line):
            line, words = found[1], []
            lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            for word in lexer:
                if set(word) <= set(lexer.punctuation_chars):
                    break
                words.append(word)
            yield words


def resolve(words):
    """The command that the words name, and those that are left for it."""
    command, rest = ROOT_COMMAND, list(words)
    for name in ("--db", "--workspace"):
        if name in rest:
            del rest[rest.index(name) : rest.index(name) + 2]
    while hasattr(command, "commands") and rest and re.fullmatch("[a-z][a-z-]*", rest[0]):
        name = rest.pop(0)
        assert name in command.commands, f"there is no command {name}"
        command = command.commands[name]
    return command, rest


def check_whole(words):
    command, rest = resolve(words)
    given, extra, _ = command.make_parser(typer.Context(command)).parse_args(rest)
    assert not extra, f"too many arguments: {extra}"
    for parameter in command.params:
        value = given.get(parameter.name)
        assert value or not parameter.required or "--help" in words, f"{parameter.name} is missing"
        if isinstance(value, str) and hasattr(parameter.type, "choices"):
            assert value in parameter.type.choices, f"{value} is no choice of {parameter.name}"


def check_mention(text):
    """Prose leaves arguments out, and marks what is optional with brackets."""
    command, rest = resolve(re.sub(r'"[^"]*"', "TEXT", text).split())
    known = COMMON_OPTIONS.union(*(each.opts + each.secondary_opts for each in command.params))
    unknown = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", " ".join(rest))) - known
    assert not unknown, f"there is no option {unknown}"


def mentions(page):
    for span in code_spans(page):
        first, _, rest = span.text.partition(" ")
        if first == "tickwork":
            yield span, rest
        elif first in ROOT_COMMAND.commands and " --" in span.text:
            yield span, span.text


def fault_of(check, example):
    try:
        check(example)
    except Exception as error:
        return f"{example}: {error}".partition("\n")[0]


@each_page()
def test_every_command_line_fits_the_real_commands(page):
    faults = [(span, fault_of(check_mention, text)) for span, text in mentions(page)]
    for block in blocks(page, "sh", "bash", "console", ""):
        faults += [(block, fault_of(check_whole, words)) for words in command_lines(block.text)]
    assert [f"{place}: {fault}" for place, fault in faults if fault] == []


@pytest.mark.parametrize(
    "line",
    [
        "tickwork aply .",
        "$ tickwork apply . --force",
        "tickwork apply  # nothing",
        "tickwork list && tickwork pause a b",
        "T=$(tickwork token create ci --role boss)",
        "sudo -u tickwork /opt/tickwork/bin/tickwork trigger tset a b",
        "crontab -l | tickwork import crontab - --sytem > mine.yaml",
    ],
)
def test_a_wrong_line_is_noticed(line):
    assert len([words for words in command_lines(line) if fault_of(check_whole, words)]) == 1


PREVIEWS = [
    block
    for page in PAGES
    for block in blocks(page, "console")
    if re.fullmatch(r"\$ tickwork next .*--after[^$]*", block.text)
]


@pytest.mark.one_database
@pytest.mark.parametrize("block", PREVIEWS, ids=str)
def test_a_preview_prints_what_the_page_shows(block, tickwork):
    [words] = command_lines(block.text)
    finished = tickwork(*words)
    assert sorted((finished.out + finished.err).splitlines()) == sorted(block.text.splitlines()[1:])
