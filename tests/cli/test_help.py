import re

from typer.main import get_command

from tickwork.cli.main import app, main


def test_help_lists_every_command_once_under_a_heading_and_cuts_none_short(capsys):
    assert main(["--help"]) == 0
    listing = capsys.readouterr().out.partition("\nStart:\n")[2]
    shown = [name for name, command in get_command(app).commands.items() if not command.hidden]
    assert sorted(re.findall(r"(?m)^  (\S+)", listing)) == sorted(shown)
    assert "..." not in listing
