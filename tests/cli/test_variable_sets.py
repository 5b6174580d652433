import json

import pytest

WORKFLOW = """
id: greet
variables: {greeting: Hello}
triggers: [{id: drop, files: {path: in}}, {id: daily, cron: "@daily"}]
steps: [{text: "{{ greeting }}, {{ name }}"}]
"""


@pytest.fixture(autouse=True)
def _workflow(tickwork, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "greet.yaml").write_text(WORKFLOW)
    assert tickwork("apply", tmp_path / "greet.yaml").code == 0


def test_sets_are_saved_edited_run_and_deleted(tickwork):
    past = tickwork("run", "greet", "--var", "name=Ann", "--var", "n:=1").out.strip()
    tickwork("set", "save", "greet", "past", "--run", past, "--var", "greeting=Hi")
    assert tickwork("run", "greet", "--set", "past", "--wait").out == "Hi, Ann\n"
    edited = tickwork.json("set", "edit", "greet", "past", "--var", "name=Bob", "--unset", "greeting")
    assert edited["variables"] == {"name": "Bob", "n": 1}
    assert "Bob" in tickwork("set", "show", "greet", "past").out
    assert "name, n" in tickwork("set", "list", "greet").out
    assert tickwork("set", "delete", "greet", "past").code == 0
    assert tickwork.json("set", "list", "greet") == []


@pytest.mark.one_database
def test_a_fetched_item_stays_an_item_when_it_is_edited(tickwork, tmp_path):
    assert "nothing to save" in tickwork("trigger", "test", "greet", "drop", "--save").err
    assert "schedule" in tickwork("trigger", "test", "greet", "daily").err
    (tmp_path / "in" / "a.txt").write_text("a")
    assert tickwork.json("trigger", "test", "greet", "drop", "--save")["variable_set"] == "drop"
    assert tickwork.json("set", "save", "greet", "mine", "--trigger", "drop")["event"]["name"] == "a.txt"
    edited = tickwork.json("set", "edit", "greet", "mine", "--var", "name=b.txt")
    assert (edited["event"]["name"], edited["variables"]) == ("b.txt", {})


@pytest.mark.one_database
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.json", json.dumps({"name": "髙橋🙂"})),
        ("v.JSON", '\ufeff{\r\n\t"name": "髙橋🙂"}'),
        ("v.yaml", "name: 髙橋🙂\r\n"),
    ],
)
def test_a_set_is_read_from_a_file(tickwork, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert tickwork.json("set", "save", "greet", "s", "--file", tmp_path / name)["variables"] == {"name": "髙橋🙂"}


@pytest.mark.one_database
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.json", '{"a": 1,\n}', "this is not JSON"),
        ("v.json", '{"a": NaN}', "not JSON"),
        ("v.json", '{"a": 1, "a": 2}', "twice"),
        ("v.yaml", "- a", "names with values"),
        ("v.yaml", "run: 1", "names that Tickwork gives"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tickwork, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    finished = tickwork("set", "save", "greet", "s", "--file", tmp_path / name)
    assert (finished.code, message in finished.err) == (2, True)


@pytest.mark.one_database
def test_a_run_finds_its_set_however_the_name_is_typed(tickwork):
    tickwork("set", "save", "greet", "データ", "--var", "name=Ann")
    assert tickwork("run", "greet", "--set", " テ\u3099ータ\u3000", "--wait").out == "Hello, Ann\n"


@pytest.mark.one_database
def test_a_saved_value_has_the_type_of_the_workflows_own(tickwork, tmp_path):
    (tmp_path / "tidy.yaml").write_text("{id: tidy, variables: {delete: true, days: 7}, steps: [{text: x}]}")
    tickwork("apply", tmp_path / "tidy.yaml")
    assert tickwork.json("set", "save", "tidy", "dry", "--var", "delete=false")["variables"] == {"delete": False}
    assert tickwork.json("set", "edit", "tidy", "dry", "--var", "days=30")["variables"] == {"delete": False, "days": 30}
