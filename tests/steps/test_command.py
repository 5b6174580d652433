import shlex

import pytest
from pydantic import ValidationError

from tests.support.step_context import PlainContext, run_step
from tickwork.model.errors import StepError
from tickwork.steps.command import CommandStep


def words(line):
    return [word.replace("<x>", "{{ x }}") for word in shlex.split(line)]


def test_each_argument_arrives_whole():
    context = PlainContext(variables={"x": "a b; $(echo no)"})
    step = CommandStep(command=["printf", "%s|", "{{ x }}", 5, {"literal": "{{.Names}}"}])
    assert run_step(step, context) == "a b; $(echo no)|5|{{.Names}}|"


def test_an_argument_may_be_a_file():
    context = PlainContext()
    context.variables["files"] = [context.add_file("a.txt", b"content")]
    assert run_step(CommandStep(command=["cat", {"file": "files[0]"}]), context) == "content"
    with pytest.raises(StepError, match="is not a file"):
        run_step(CommandStep(command=["cat", {"file": "files"}]), context)


def test_a_program_that_cannot_start_is_named(tmp_path):
    (tmp_path / "plain").write_text("echo hi")
    for program, reason in [("no-such-program", "no such program"), ("./plain", "Permission denied")]:
        with pytest.raises(StepError, match=f'cannot start "{program}": {reason}'):
            run_step(CommandStep(command=[program]), PlainContext(folder=str(tmp_path)))


@pytest.mark.parametrize(
    "line",
    [
        "<x>",
        "sh -c <x>",
        "/bin/bash -lc 'echo <x>'",
        "bash -euo pipefail -c -- 'echo <x>'",
        "bash -c -e 'echo <x>'",
        "sh <x>",
        "python3.12 -u -c 'print(<x>)'",
        "python -m <x>",
        "python -c<x>",
        "perl -e 'print 1' -e <x>",
        "perl -e 'print @ARGV' <x>",
        "node --require a --eval <x>",
        "node --eval=<x>",
        "awk -F , '{print <x>}'",
        "sed s/a/<x>/",
        "ssh -p 22 host echo <x>",
        "ssh <x> uptime",
        "ssh -o ProxyCommand=<x> host",
        "env A=1 sudo -u ana timeout -s KILL 5 sh -c <x>",
        "env BASH_ENV=<x> bash job.sh",
        "env -S <x>",
        "timeout 5 <x>",
        "flock /tmp/lock -c <x>",
        "su ana -c 'echo <x>'",
        "docker exec web sh -c 'echo <x>'",
        "find . -exec bash -c 'echo <x>' ;",
        "psql db -c 'select <x>'",
    ],
)
def test_a_template_where_code_goes_is_refused(line):
    with pytest.raises(ValidationError, match="template"):
        CommandStep(command=words(line))


@pytest.mark.parametrize(
    "line",
    [
        "sh -c 'echo \"$1\"' sh <x>",
        "bash -eu job.sh -c <x>",
        "python job.py -c <x>",
        "python -m tool <x>",
        "python -c 'import sys' <x>",
        "perl -e 'print @ARGV' -- <x>",
        "awk -v a=<x> '{print a}' <x>",
        "ssh ana@<x> uptime",
        "ssh -- <x> uptime",
        "env A=<x> timeout <x> report <x>",
        "grep -c <x> sh",
        "docker run python <x>",
        "psql <x> -c 'select 1'",
    ],
)
def test_a_template_where_data_goes_is_accepted(line):
    assert CommandStep(command=words(line)).command == words(line)


def test_stdin_files_and_connections_are_kept_out_of_the_wrong_places():
    for keys, message in [
        ({"command": ["sudo", "bash"], "stdin": "{{ x }}"}, "stdin as code"),
        ({"command": ["python", "-"], "stdin": "{{ x }}"}, "stdin as code"),
        ({"command": ["sh", {"file": "x"}]}, "as code"),
        ({"command": ["curl", {"connection": "db"}]}, "by env"),
        ({"command": "ls -l"}, "write a list"),
    ]:
        with pytest.raises(ValidationError, match=message):
            CommandStep(**keys)
    assert run_step(CommandStep(command=["sh", "-c", "cat"], stdin="{{ 1 + 1 }}")) == "2"
