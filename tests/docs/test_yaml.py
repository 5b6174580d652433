"""Workflows are only read: applying one would poll the hosts that it names."""

import textwrap

import pytest

from tests.docs.manual import PAGES, blocks
from tickwork.definitions.reading import read_text

REQUIRED = {"id:": "id: example\n", "steps:": "steps: [{text: example}]\n"}


def completed(text):
    """A bare list is one of steps, and a fragment gets the required keys that it lacks."""
    text = textwrap.dedent(text)
    if text.startswith("- "):
        text = f"steps:\n{text}"
    lines = text.splitlines()
    return text + "".join(rest for key, rest in REQUIRED.items() if not any(line.startswith(key) for line in lines))


def problems_of(text):
    reading = read_text(completed(text))
    assert reading.documents or reading.problems
    return [problem.message for problem in reading.problems]


# The contributing page's workflow needs its package: see test_contributing.py.
EXAMPLES = [block for page in PAGES if page.name != "CONTRIBUTING.md" for block in blocks(page, "yaml", "yml")]


@pytest.mark.parametrize("block", EXAMPLES, ids=str)
def test_every_yaml_example_is_a_valid_workflow(block):
    assert problems_of(block.text) == []


@pytest.mark.parametrize("text", ["  - shel: ls\n", "triggers: [{cron: '0 25 * * *'}]\n", "retrys: 1\n"])
def test_completing_a_fragment_hides_no_mistake(text):
    assert len(problems_of(text)) == 1
