import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from tickwork.definitions.reading import read_paths, read_text
from tickwork.definitions.schema import schema_text, workflow_schema
from tickwork.definitions.yaml_documents import read_documents

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def validator():
    Draft202012Validator.check_schema(schema := workflow_schema())
    return Draft202012Validator(schema)


def test_the_published_copy_is_current():
    is_current = (ROOT / "docs/workflow.schema.json").read_text("utf-8") == schema_text()
    assert is_current, "run: tickwork schema > docs/workflow.schema.json"


def test_the_examples_and_the_manuals_workflows_fit(validator):
    documents = read_paths(ROOT.glob("examples/**/*.yaml")).documents
    for page in ROOT.glob("docs/*.md"):
        for block in re.findall(r"(?ms)^```yaml\n(.*?)^```", page.read_text("utf-8")):
            documents += read_text(block, page).documents
    assert len(documents) > 5
    assert [each.locate() for each in documents if not validator.is_valid(each.node.value)] == []


@pytest.mark.parametrize(
    ("keys", "valid"),
    [
        ("labels: tokyo, concurrency: 3, timeout: 90, title: 2027, variables: , notify: {on: output}", True),
        ("triggers: {every: 5}, concurrency: {limit: 1, key: db}", True),
        ("triggers: [{id: a, webhook: }, {boot: true}, {id: b, feed: {url: 'https://a.example'}, poll: 5m}]", True),
        ("steps: [{command: [ping, -c, 1], env: {A: true, B: {connection: db}}}, {http: 'https://a.example'}]", True),
        ("retrys: 1", False),
        ("steps: []", False),
        ("steps: [{command: ls -l}]", False),
        ("steps: [{text: a, shell: b}]", False),
        ("steps: [{http: {urll: 'https://a.example'}}]", False),
        ("triggers: [{cron: '@daily', every: 5}]", False),
        ("triggers: [{cron: '@daily', overlap: never}]", False),
        ("triggers: [{feed: {url: 'https://a.example'}}]", False),
        ("triggers: [{id: a, gmail: {query: x}}]", False),
    ],
)
def test_it_agrees_with_the_reader(validator, keys, valid):
    text = f"{{id: a, {keys}{'' if keys.startswith('steps') else ', steps: [{text: x}]'}}}"
    assert (validator.is_valid(read_documents(text)[0].value), not read_text(text).problems) == (valid, valid)
