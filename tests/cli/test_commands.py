"""The everyday commands, as typed."""

import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest

from tickwork.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples" / "workflows"
WORKFLOWS = """\
id: greet
title: 挨拶
variables: {name: world}
triggers:
  - cron: 0 10 25 * *
    timezone: Asia/Tokyo
steps:
  - text: Hello, {{ name }}!
---
id: broken
steps:
  - shell: echo working; test -e flag
"""


@pytest.fixture
def applied(tickwork, tmp_path):
    (tmp_path / "workflows.yaml").write_text(WORKFLOWS)
    assert tickwork("apply", tmp_path / "workflows.yaml").code == 0


def test_run_wait_executes_here_and_runs_json_has_the_contracts_fields(tickwork, applied):
    assert tickwork("run", "greet", "--var", "name=a=b", "--wait")[:2] == (0, "Hello, a=b!\n")
    [run] = tickwork.json("runs", "greet")
    expected = {"workflow": "greet", "trigger": None, "state": "succeeded", "reason": None, "count": 1, "attempt": 1}
    assert run.items() >= (expected | {"variables": {"name": "a=b"}, "result": "Hello, a=b!"}).items()
    times = [datetime.fromisoformat(run[name]) for name in ("due_at", "started_at", "finished_at")]
    assert times == sorted(times)
    assert all(time.tzinfo for time in times)


def test_a_failed_run_exits_with_1_and_can_be_read_and_retried(tickwork, applied, tmp_path):
    failed = tickwork("run", "broken", "--wait")
    assert (failed.code, failed.out) == (1, "")
    assert "exit status 1" in failed.err
    [run] = tickwork.json("runs", "--state", "failed")
    assert tickwork("logs", run["id"], "-f").out == "working\n"
    (tmp_path / "flag").touch()
    assert tickwork("retry", run["id"], "--wait")[:2] == (0, "working\n")
    assert [each["state"] for each in tickwork.json("show", run["id"])["attempts"]] == ["failed", "succeeded"]


def test_a_queued_run_says_what_it_waits_for_and_wait_takes_only_its_own(tickwork, applied):
    queued = tickwork("run", "greet")
    assert "no worker is up" in queued.err
    assert tickwork("run", "greet", "--wait").code == 0
    assert "no worker is up" in tickwork("queue").out
    assert tickwork("cancel", queued.out.strip()).code == 0
    assert [run["state"] for run in tickwork.json("runs", "--all")] == ["succeeded", "cancelled"]
    assert tickwork("cancel", queued.out.strip()).code == 2


def test_pause_and_resume_show_in_the_list(tickwork, applied):
    assert tickwork.json("pause", "greet")["state"] == "paused"
    assert [(each["id"], each["state"]) for each in tickwork.json("list")] == [
        ("broken", "active"),
        ("greet", "paused"),
    ]
    assert tickwork.json("resume", "greet")["next_due_at"].endswith("-25T10:00:00+09:00")
    assert "挨拶" in tickwork("list").out


@pytest.mark.one_database
def test_an_export_applies_back_unchanged(tickwork, applied, tmp_path):
    (tmp_path / "workflows.yaml").write_text(tickwork("export").out)
    assert {each["change"] for each in tickwork.json("apply", tmp_path / "workflows.yaml")} == {"unchanged"}


@pytest.mark.one_database
def test_the_examples_apply_and_run(tickwork):
    for saved in tickwork.json("apply", EXAMPLES):
        assert tickwork("run", saved["id"], "--var", "limit:=101", "--wait").code == 0


@pytest.mark.one_database
def test_users_text_cannot_break_a_table_or_command_the_terminal(tickwork, applied):
    tickwork("run", "greet", "--var", "name=a\nb\x1b[2J", "--wait")
    table = tickwork("runs").out
    assert (table.count("\n"), "\x1b" in table) == (2, False)


@pytest.mark.one_database
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "gret"], 'did you mean "greet"'),
        (["run", "greet", "--var", "name"], "NAME=TEXT"),
        (["run", "greet", "--var", "n:={"], "JSON"),
        (["run", "greet", "--var", "run=1"], "names that Tickwork gives"),
        (["run", "greet", "--set", "sample"], "no variable set"),
        (["run", "greet", "--at", "soon"], "soon"),
        (["runs", "--state", "done"], "succeeded"),
        (["logs", "99"], "no run 99"),
        (["logs", "9" * 30], "no run"),
        (["apply", "absent.yaml"], "absent.yaml"),
        (["serve", "absent"], "absent"),
        (["worker", "--label", "a,b"], "--label"),
        (["list", "--workspace", "defualt"], 'did you mean "default"'),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(tickwork, applied, arguments, message):
    finished = tickwork(*arguments)
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err
    assert tickwork.json("runs") == []


def test_the_default_database_lies_in_the_users_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert main(["list"]) == 0
    assert (tmp_path / "tickwork" / "tickwork.db").exists()


def test_a_bad_setting_is_named(monkeypatch, capsys):
    monkeypatch.setenv("TICKWORK_KEEP_RUNS", "forever")
    assert main(["list"]) == 2
    assert capsys.readouterr().err.startswith("TICKWORK_KEEP_RUNS: ")


@pytest.mark.one_database
@pytest.mark.parametrize(
    ("typed", "offered"), [("tickwork wor", "worker workers workspace"), ("tickwork pause g", "greet")]
)
def test_the_shell_completes_commands_and_workflows(tickwork, applied, typed, offered):
    words = {"COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" ")), "_TICKWORK_COMPLETE": "complete_bash"}
    process = tickwork.spawn(env=words)
    process.wait()
    assert sorted(process.log().split()) == offered.split()


@pytest.mark.parametrize("arguments", [["--help"], ["next", "0 9 * * *"]])
def test_the_quick_commands_load_no_heavy_package(arguments):
    program = "import sys; from tickwork.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True).split()
    assert not {"sqlalchemy", "pydantic", "fastapi", "httpx2", "holidays", "asyncio"} & set(loaded)
