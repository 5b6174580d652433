import asyncio
import os
import pwd
import signal
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pydantic import ValidationError

from tests.support.processes import is_alive
from tests.support.step_context import PlainConnections, PlainContext, PlainHost, eventually, run_step
from tests.support.waiting import wait_until
from tickwork.model.connection import Connection
from tickwork.model.errors import StepError
from tickwork.model.values import MAX_RESULT_BYTES, to_json
from tickwork.steps.processes import runner, session
from tickwork.steps.shell import ShellStep

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="switching users takes root")


def shell(script, context=None, **keys):
    return run_step(ShellStep(shell=script, **keys), context)


def test_the_result_is_stdout_and_the_output_is_both_streams():
    context = PlainContext()
    assert shell("echo 件名; echo warning >&2; echo", context) == "件名\n"
    assert sorted(context.output.split()) == ["warning", "件名"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo first >&2; echo disk full >&2; echo >&2; exit 3", "exit status 3: disk full"),
        ("false | cat", "exit status 1"),
        ("(exit 4)\necho carried on", "exit status 4"),
        ("kill -KILL $$", "killed by SIGKILL"),
    ],
)
def test_a_failure_says_how_the_script_ended(script, reason):
    with pytest.raises(StepError) as raised:
        shell(script)
    assert str(raised.value) == reason


def test_a_script_goes_on_after_a_failure_only_where_it_says_so_or_has_an_interpreter():
    assert shell("false; false | echo ok", interpreter="/bin/sh") == "ok"
    assert shell("false || true; set +e; false; echo ok") == "ok"


def test_data_stays_data_in_env_and_stdin():
    value = "$(echo no); `echo no` {{ 1 + 1 }} '\""
    context = PlainContext(variables={"value": value})
    assert shell('echo "$V"; cat', context, env={"V": "{{ value }}"}, stdin="{{ value }}") == f"{value}\n{value}"


def test_env_takes_connections_literals_and_scalars():
    db = Connection("db", url="postgresql://db", username="ana", secret="s3", extra={"token": "t"})
    env = {
        "A": {"connection": "db"},
        "B": {"connection": "db", "field": "username"},
        "C": {"connection": "db", "field": "token"},
        "D": {"literal": "{{.Names}}"},
        "E": 5,
        "F": True,
    }
    step = ShellStep(shell="echo $A $B $C $D $E $F", env=env)
    assert run_step(step, PlainContext(connections=PlainConnections(db))) == "s3 ana t {{.Names}} 5 true"
    assert set(step.connection_names) == {"db"}
    assert ShellStep.model_validate_json(step.model_dump_json()) == step
    with pytest.raises(StepError, match='no connection "db"'):
        run_step(step)


@pytest.mark.parametrize(
    ("name", "copy"), [("../../報告.pdf", "報告.pdf"), ("..", "file"), ("a" * 999 + ".txt", "a" * 196 + ".txt")]
)
def test_a_file_is_a_temporary_copy(name, copy):
    context = PlainContext()
    context.variables["report"] = context.add_file(name, b"content")
    path, content = shell('echo "$F"; cat "$F"', context, env={"F": {"file": "report"}}).split("\n")
    assert (Path(path).name, content) == (copy, "content")
    assert not Path(path).parent.exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"env": {"BASH_ENV": "{{ x }}"}}, "decides what code runs"),
        ({"env": {"LD_PRELOAD": {"file": "x"}}}, "decides what code runs"),
        ({"env": {"A=B": "x"}}, "cannot be the name"),
        ({"env": {"A": None}}, "expected text"),
        ({"env": {"A": "{{ x"}}, "template error"),
        ({"env": {"A": {"literal": "x", "connection": "db"}}}, "exactly one"),
        ({"interpreter": "{{ x }}"}, "cannot be a template"),
    ],
)
def test_bad_keys_get_one_message(keys, message):
    with pytest.raises(ValidationError, match=message) as raised:
        ShellStep(shell="true", **keys)
    assert raised.value.error_count() == 1


def test_a_known_variable_in_the_script_is_refused_with_the_env_way():
    with pytest.raises(ValueError, match=r'env: \{REGION: "\{\{ region \}\}"\} and write "\$REGION"'):
        ShellStep(shell="docker ps --format '{{.Names}}' {{region}}").check({"region"})
    ShellStep(shell="docker ps --format '{{.Names}} {{json .}}'").check({"region", "Names"})
    ShellStep(shell="echo {{ region }}", literal=True).check({"region"})


@pytest.mark.parametrize("value", ["a\0b", "x" * 3_000_000], ids=["nul", "long"])
def test_a_value_that_env_cannot_hold_points_to_stdin(value):
    with pytest.raises(StepError, match="pass it by stdin"):
        shell("true", PlainContext(variables={"v": value}), env={"V": "{{ v }}"})
    assert int(shell("wc -c", PlainContext(variables={"v": value}), stdin="{{ v }}")) == len(value)


def test_a_templated_cwd_stays_in_its_folder(tmp_path):
    (tmp_path / "sites/east").mkdir(parents=True)
    (tmp_path / "sites/link").symlink_to(tmp_path)

    def cwd(site):
        return shell("pwd", PlainContext(folder=str(tmp_path), variables={"site": site}), cwd="sites/{{ site }}")

    assert shell("pwd", PlainContext(folder=str(tmp_path))) == str(tmp_path)
    assert cwd("east") == str(tmp_path / "sites/east")
    for site in ("..", "/etc", "link", "east/../..", "a\0"):
        with pytest.raises(StepError, match="outside the folder"):
            cwd(site)
    with pytest.raises(StepError, match="cannot enter the folder"):
        cwd("~")


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert shell("pwd", cwd="~") == str(tmp_path)


def test_settings_and_descriptors_are_not_inherited(monkeypatch):
    monkeypatch.setenv("TICKWORK_KEY", "secret")
    monkeypatch.setenv("PGHOST", "db")
    assert shell('echo "${!TICKWORK_*}$PGHOST"') == "db"
    with Path(os.devnull).open() as stray:
        os.set_inheritable(stray.fileno(), True)
        assert shell("ls /proc/$$/fd; true").split() == ["0", "1", "2"]


def test_a_signal_that_the_worker_ignores_is_not_ignored_by_the_script():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        # The worker's loop need not be in the main thread, where alone `signal.signal` works.
        with ThreadPoolExecutor() as threads, pytest.raises(StepError, match="SIGHUP"):
            threads.submit(shell, "kill -HUP $$").result()
        signal.raise_signal(signal.SIGHUP)
    finally:
        signal.signal(signal.SIGHUP, before)


def test_a_cron_job_has_crons_environment_and_home(monkeypatch, tmp_path):
    monkeypatch.setenv("FROM_WORKER", "1")
    script = 'echo "$FROM_WORKER|$PATH|$SHELL|$LOGNAME|$(pwd)"; cat'
    keys = {"environment": "cron", "interpreter": "/bin/sh", "env": {"HOME": {"literal": str(tmp_path)}}}
    name = pwd.getpwuid(os.geteuid()).pw_name
    assert (
        shell(script, stdin={"literal": "{{ a }}\n"}, **keys)
        == f"|/usr/bin:/bin|/bin/sh|{name}|{tmp_path}\n{{{{ a }}}}"
    )


def test_a_job_never_runs_as_someone_else_in_silence():
    assert shell("id -u", user=pwd.getpwuid(os.geteuid()).pw_name) == str(os.geteuid())
    with pytest.raises(StepError, match="--allow-user"):
        shell("true", user="daemon")
    with pytest.raises(StepError, match="no user"):
        shell("true", user="no-such-user")


@as_root
def test_an_allowed_user_gets_its_own_ids_home_and_files():
    user = pwd.getpwnam("daemon")
    context = PlainContext(host=PlainHost(allow_user=True))
    context.variables["f"] = context.add_file("f", b"readable")
    script = 'echo $(id -u) $(id -G) $(pwd) $(cat "$F") $(cat /dev/stdin) >/dev/stdout'
    result = shell(script, context, user="daemon", cwd="~", env={"F": {"file": "f"}}, stdin="in")
    assert result == f"{user.pw_uid} {user.pw_gid} {user.pw_dir} readable in"


def test_broken_utf8_is_replaced_and_a_split_character_is_not():
    assert shell(r"printf '\xff\xe4\xbb'; sleep 0.05; printf '\xb6\xe4'") == "\ufffd件\ufffd"


def test_huge_output_keeps_its_head_and_tail_in_flat_memory():
    context = PlainContext()
    context.write = lambda text: None
    tracemalloc.start()
    try:
        result = shell("echo first; head -c 100000000 /dev/zero; echo; echo last", context)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
    assert result.startswith("first\n") and result.endswith("\nlast") and "characters omitted" in result
    to_json(result, "result", MAX_RESULT_BYTES)


def test_output_can_be_read_as_json():
    assert shell("echo '[1, {\"a\": null}]'", parse="json") == [1, {"a": None}]
    for script in ("echo nope", "echo NaN", "true", "head -c 5000000 /dev/zero"):
        with pytest.raises(StepError, match="parse: json"):
            shell(script, parse="json")


@pytest.mark.parametrize("has_pidfd", [True, False])
def test_cancelling_twice_still_ends_everything_first(has_pidfd, monkeypatch):
    monkeypatch.setattr(session, "GRACE_SECONDS", 0.2)
    if not has_pidfd:
        monkeypatch.delattr(os, "pidfd_open")
    # With job control, the second sleep has a process group of its own.
    step = ShellStep(shell="trap '' TERM; sleep 100 & a=$!; set -m; sleep 100 & echo $$ $a $!; wait")

    async def scenario():
        async with PlainHost() as host:
            context = PlainContext(host=host)
            task = asyncio.create_task(step.run(context))
            pids = (await eventually(lambda: context.output)).split()
            while not task.done():
                task.cancel()
                await asyncio.sleep(0.01)
            assert task.cancelled()
            assert len(pids) == 3 and not any(map(is_alive, pids))

    asyncio.run(scenario())


def test_a_cancelled_script_may_clean_up():
    async def scenario():
        async with PlainHost() as host:
            context = PlainContext(host=host)
            step = ShellStep(shell="trap 'echo cleaned; exit' TERM; echo ready; while :; do sleep 0.05; done")
            task = asyncio.create_task(step.run(context))
            await eventually(lambda: context.output)
            task.cancel()
            await asyncio.wait([task])
            assert "cleaned" in context.output

    asyncio.run(scenario())


def test_a_daemon_outlives_its_step_and_its_worker_and_may_still_print(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "LINGER_SECONDS", 0.01)
    script = "(for _ in $(seq 1500); do [ -e go ] && break; sleep 0.02; done; echo late; touch done) & echo started"
    assert shell(script, PlainContext(folder=str(tmp_path))) == "started"
    (tmp_path / "go").touch()
    assert wait_until((tmp_path / "done").exists)


def test_steps_leave_no_descriptor_open():
    async def scenario():
        async with PlainHost() as host:
            await ShellStep(shell="true").run(PlainContext(host=host))
            before = set(Path("/proc/self/fd").iterdir())
            await ShellStep(shell="cat", stdin="x").run(PlainContext(host=host))
            with pytest.raises(StepError):
                await ShellStep(shell="true", cwd="/no/such/folder").run(PlainContext(host=host))
            assert len(set(Path("/proc/self/fd").iterdir())) <= len(before)

    asyncio.run(scenario())
