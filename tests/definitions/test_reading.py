import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tickwork.definitions.reading import MAX_FILE_BYTES, read_file, read_paths, read_text, workflow_files
from tickwork.definitions.variables_file import read_variables
from tickwork.definitions.workflow import Workflow
from tickwork.definitions.writing import to_yaml
from tickwork.model.errors import InvalidInputError

STEPS = "steps:\n  - text: hi\n"


def read_one(text):
    reading = read_text(text, "a.yaml")
    assert reading.problems == []
    [document] = reading.documents
    return document.workflow


def save(path, workflow_id):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"id: {workflow_id}\n{STEPS}")
    return path


def test_values_have_their_yaml_1_2_meaning():
    values = "{on: yes, t: 12:30, d: 2027-01-02, zip: 007, tel: +8190, n: 1.5, e: 1e3, i: -3, b: true, z: ~, 1: '2'}"
    assert read_one(f"id: a\nvariables: {values}\n{STEPS}").variables == json.loads(
        '{"on": "yes", "t": "12:30", "d": "2027-01-02", "zip": "007", "tel": "+8190", "n": 1.5, "e": 1000.0,'
        ' "i": -3, "b": true, "z": null, "1": "2"}'
    )


@pytest.mark.parametrize(
    "line",
    [
        "variables: {versions: [1.0, 1.10]}",
        "triggers: [{every: 1h, variables: {version: 1.10}}]",
        "triggers: {every: 1h, variables: {version: 1.10}}",
    ],
)
def test_a_variable_that_would_lose_a_zero_is_refused(line, tmp_path):
    [problem] = read_text(f"id: a\n{line}\n{STEPS}").problems
    assert (problem.line, problem.workflow_id) == (2, "a")
    assert 'write "1.10" in quotes for text, or 1.1 for the number' in problem.message
    (file := tmp_path / "variables.yaml").write_text(line)
    with pytest.raises(InvalidInputError, match=r"variables\.yaml:1: 1\.10 would lose"):
        read_variables(file)
    assert read_one(f"id: a\nretry_delay: 1.50\n{line.replace('1.10', repr('1.10'))}\n{STEPS}").retry_delay == 1.5


def test_where_text_is_wanted_a_value_stays_as_typed():
    workflow = read_one(
        "id: 1.10\nlabels: 2.50\nsteps:\n  - command: [true, 007, 1.10, 1e3, ~]\n    env: {A: True, B: 3.0}\n    cwd: ~"
    )
    assert workflow.to_data() == {
        "id": "1.10",
        "labels": ["2.50"],
        "steps": [{"command": ["true", "007", "1.10", "1e3", "~"], "env": {"A": "True", "B": "3.0"}, "cwd": "~"}],
    }


def test_anchors_and_merges_work():
    variables = read_one(f"id: a\nvariables:\n  x: &x {{a: 1, b: 2}}\n  y: {{b: 3, <<: *x}}\n{STEPS}").variables
    assert variables["y"] == {"a": 1, "b": 3}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('triggers:\n  - id: x\n    cron: "0 25 * * *"', '4: cron "0 25 * * *": hour 25 is outside 0-23'),
        ("retrys: 2", '2: unknown key "retrys"; did you mean "retries"?'),
        ("notify:\n  too: []", '3: unknown key "too"; did you mean "to"?'),
        ("triggers:\n  - every: 1h\n    overlapp: skip", '4: unknown key "overlapp"; did you mean "overlap"?'),
        ("triggers:\n  - corn: '* * * * *'", '3: unknown key "corn"; did you mean "cron"?'),
        ("triggers:\n  - cron: */5 * * * *", '3: a value that starts with "*" or "@" needs quotes'),
        ("triggers:\n  - cron: @daily", '3: a value that starts with "*" or "@" needs quotes'),
        ("title: {{ x }}", '2: a value that starts with "{{" needs quotes'),
        ("title: {{ x }} y", '2: a value that starts with "{{" needs quotes'),
        ("title: a: b", '2: a value that holds ": " needs quotes'),
        ("title: ! grep x", "2: tags are not supported"),
        ("title: 'open", "2: a quote that opens here is never closed"),
        ("title：x", '2: write ": " after a key'),
        ("variables:\n\ta: 1", "3: indent with spaces, not tabs"),
        ("variables:\n\u3000a: 1", "3: indent with plain spaces"),
        ("title: é\ndescription: \x00", "3: not valid YAML"),
        ("title:\xa0x", "2: put a plain space after"),
        ("id: b", '2: the key "id" is already on line 1'),
        ("timeout: soon", '2: timeout: "soon" is not a duration'),
        ("retries: -1", "2: retries: must be greater than or equal to 0, not -1"),
        ("labels:\n  - a\n  - b=c", '4: labels: the label "b=c"'),
        pytest.param("variables: " + "[" * 100_000, "2: nested more than 100 levels", id="deep"),
    ],
)
def test_a_mistake_is_reported_with_its_line(text, problem):
    reading = read_text(f"id: a\n{text}\n{STEPS}", "a.yaml")
    assert reading.documents == []
    [found] = reading.problems
    assert str(found).startswith(f"a.yaml:{problem}")


def test_aliases_cannot_blow_a_file_up():
    levels = "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
    [problem] = read_text(f"id: a\nvariables:\n  a0: &a0 x\n{levels}{STEPS}").problems
    assert "aliases expanded" in problem.message


def test_a_broken_document_costs_only_itself():
    reading = read_text(f"---\nid: a\nstpes: []\n---\n# nothing\n---\nid: b\n{STEPS}", "a.yaml")
    assert [(each.line, each.workflow_id) for each in reading.problems] == [(3, "a")]
    [document] = reading.documents
    assert (document.line, document.locate("steps[0].text"), document.locate("title")) == (7, "a.yaml:9", "a.yaml:7")


def test_a_file_from_windows_reads_like_any_other(tmp_path):
    text = "id: a\nsteps:\n  - text: |\n      一\n      二\n"
    (tmp_path / "a.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_file(tmp_path / "a.yaml").documents[0].workflow == read_one(text)


@pytest.mark.parametrize(
    ("content", "message"),
    [("id: あ".encode("cp932"), "save the file as UTF-8"), (b"#" * (MAX_FILE_BYTES + 1), "8 MiB")],
    ids=["encoding", "size"],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, content, message):
    (tmp_path / "a.yaml").write_bytes(content)
    assert message in read_file(tmp_path / "a.yaml").problems[0].message


def test_a_folder_is_read_without_hidden_files_and_backups(tmp_path):
    for name in ["b.YML", "sub/a.yaml", ".git/c.yaml", ".d.yaml", "b.yaml~", "#b.yaml#", "b.yaml.bak", "notes.txt"]:
        save(tmp_path / name, "x")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    assert workflow_files(tmp_path) == [tmp_path / "b.YML", tmp_path / "sub/a.yaml"]


def test_a_config_map_is_read_once(tmp_path):
    save(tmp_path / "..2027_01_02/a.yaml", "a")
    (tmp_path / "..data").symlink_to("..2027_01_02")
    (tmp_path / "a.yaml").symlink_to("..data/a.yaml")
    reading = read_paths([tmp_path, tmp_path / "a.yaml"])
    assert ([each.path for each in reading.documents], reading.problems) == ([tmp_path / "a.yaml"], [])


def test_a_missing_path_and_a_broken_link_are_problems(tmp_path):
    (tmp_path / "a.yaml").symlink_to("gone")
    problems = read_paths([tmp_path, tmp_path / "typo"]).problems
    assert [each.path.name for each in problems] == ["a.yaml", "typo"]


def test_neither_of_two_workflows_with_one_id_is_taken(tmp_path):
    first, second, _ = save(tmp_path / "a.yaml", "x"), save(tmp_path / "b.yaml", "x"), save(tmp_path / "c.yaml", "y")
    reading = read_paths([tmp_path])
    assert [each.workflow.id for each in reading.documents] == ["y"]
    assert [str(each) for each in reading.problems] == [f'{second}:1: the id "x" is also used at {first}:1']


def test_written_yaml_is_readable():
    data = {"id": "a", "title": "月報 📅", "notify": {"on": ["output"]}, "steps": [{"text": "一\n二\n"}]}
    assert to_yaml([data, {"id": "1e3"}]) == (
        'id: a\ntitle: 月報 📅\nnotify:\n  on: [output]\nsteps:\n  - text: |\n      一\n      二\n---\nid: "1e3"\n'
    )


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0")) | st.text(
    " \n\t\r#:-?~<'\"e1.,\x85\u3000\u2028\ufeff"
)
TEXT |= st.sampled_from(["<<", "on", "null", "~", "cwd", "1e3", "0o7", "---", "=", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(VALUES)
def test_written_yaml_reads_back_the_same(value):
    workflow = Workflow.from_data({"id": "a", "variables": {"v": value}, "steps": [{"text": "hi"}]})
    assert json.dumps(read_one(to_yaml([workflow.to_data()])).variables) == json.dumps({"v": value})
