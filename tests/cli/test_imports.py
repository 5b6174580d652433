import json

import typer
from typer.testing import CliRunner

from tickwork.cli.imports import commands
from tickwork.definitions.reading import read_text

app = typer.Typer()
app.add_typer(commands, name="import")


def import_crontab(*arguments, text=None):
    return CliRunner().invoke(app, ["import", "crontab", *arguments], input=text)


def test_a_piped_crontab_is_printed_as_workflows():
    result = import_crontab("-", "--label", "web1", "--user", "ana", text="\ufeffMAILTO=root\n*/5 * * * * sync\n")
    [document] = read_text(result.stdout).documents
    assert (result.exit_code, document.workflow.labels, document.workflow.steps[0].user) == (0, ["web1"], "ana")
    assert 'MAILTO names "root"' in result.stderr


def test_a_bad_line_fails_the_import_and_the_rest_is_still_printed(tmp_path):
    (tmp_path / "tab").write_text("@daily root a\n61 * * * * root b\n")
    result = import_crontab(str(tmp_path / "tab"), "--system", "--json")
    assert result.exit_code == 2
    assert [(job["user"], job["command"]) for job in json.loads(result.stdout)] == [("root", "a")]
    assert result.stderr.startswith(f"{tmp_path / 'tab'}:2: ")


def test_bad_arguments_print_nothing(tmp_path):
    for arguments in (
        [str(tmp_path / "absent")],
        ["-", "--label", "a=b"],
        ["-", "--mail-to", "root"],
        ["-", "--system", "--user", "a"],
    ):
        result = import_crontab(*arguments, text="@daily a\n")
        assert (result.exit_code, result.stdout) == (2, "")
