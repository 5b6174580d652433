import asyncio
import os
import signal

import pytest
from pydantic import ValidationError

from tests.support.processes import is_alive
from tests.support.step_context import PlainContext, PlainHost, PlainRun, eventually
from tickwork.model.errors import StepError
from tickwork.steps.children import pool
from tickwork.steps.python import PythonStep

JOBS = """
import logging, os, signal, subprocess, sys, threading, time

def pid(run): return os.getpid()
def echo(run, *portion): return [run.variables, run.steps, run.due_at.isoformat(), run.key, *portion]
def heavy(run): return [name for name in ("pydantic", "sqlalchemy", "asyncio") if name in sys.modules]
def settings(run): return [name for name in os.environ if name.startswith("TICKWORK_")]
def evaluate(run): return eval(run.variables["code"])

def talk(run):
    print("printed", end=" ")
    logging.getLogger("jobs").info("logged")
    run.log("run", 1)
    os.system("echo subprocess")

async def loop(run):
    import asyncio
    return id(asyncio.get_running_loop())

def hang(run):
    try:
        print(os.getpid(), subprocess.Popen(["sleep", "100"]).pid)
        time.sleep(100)
    finally:
        print("cleaned")

async def hang_async(run):
    import asyncio
    try:
        print(os.getpid(), subprocess.Popen(["sleep", "100"]).pid)
        await asyncio.sleep(100)
    finally:
        print("cleaned")

go = threading.Event()

async def leave(run):
    import asyncio
    global thread, task, old_run
    async def later():
        while not go.is_set():
            await asyncio.sleep(0.001)
        print("old task")
    old_run, task = run, asyncio.create_task(later())
    thread = threading.Thread(target=lambda: (go.wait(), print("old thread")))
    thread.start()

async def release(run):
    go.set()
    thread.join()
    await task
    old_run.log("old run")
    print("mine")

def leave_process(run):
    os.system("(for _ in $(seq 1500); do [ -e go ] && break; sleep 0.02; done; echo old process; touch done) &")

def release_process(run):
    open("go", "w").close()
    while not os.path.exists("done"):
        time.sleep(0.01)
"""


class Worker:
    def __init__(self, runner, folder):
        self.host, self.wait, self.folder = PlainHost(), runner.run, folder

    def start(self, target, **keys):
        self.context = PlainContext(host=self.host, **{"folder": str(self.folder), **keys})
        return PythonStep(python=target if ":" in target else f"jobs:{target}").run(self.context)

    def call(self, target, **keys):
        return self.wait(self.start(target, **keys))

    def evaluate(self, code):
        return self.call("evaluate", variables={"code": code})


@pytest.fixture
def worker(tmp_path):
    (tmp_path / "jobs.py").write_text(JOBS)
    with asyncio.Runner() as runner:
        worker = Worker(runner, tmp_path)
        yield worker
        runner.run(worker.host.close())


def test_the_function_gets_the_run_and_its_batch(worker):
    variables = {"name": "髙橋\n", "big": 2**70 + 1, "long": "x" * 2_000_000}
    steps = {"greet": {"result": "hi"}}
    run = PlainRun(timezone="Asia/Tokyo")
    result = worker.call("echo", variables=variables, steps=steps, run=run, portion={"batch": [1, 2]})
    assert result == [variables, steps, "2027-01-15T17:00:00+09:00", "run-1", [1, 2]]


def test_a_child_is_lean_warm_and_without_settings(worker, monkeypatch):
    monkeypatch.setenv("TICKWORK_KEY", "secret")
    assert worker.call("heavy") == worker.call("settings") == []
    assert worker.call("pid") == worker.call("pid") != os.getpid()
    assert worker.call("loop") == worker.call("loop")
    worker.evaluate("os.chdir('/')")
    assert worker.evaluate("os.getcwd()") == str(worker.folder)


def test_every_kind_of_output_arrives_in_order(worker):
    for _ in range(3):
        worker.call("talk")
        assert worker.context.output == "printed INFO jobs: logged\nrun 1\nsubprocess\n"
    worker.evaluate("print('件' * 500_000)")
    assert worker.context.output == "件" * 500_000 + "\n"


def test_what_a_run_leaves_behind_cannot_write_into_the_next(worker):
    worker.call("leave")
    worker.call("release")
    assert worker.context.output == "mine\n"
    worker.call("leave_process")
    worker.call("release_process")
    assert worker.context.output == ""


def test_an_exception_keeps_the_child_and_shows_the_users_frames(worker):
    pid = worker.call("pid")
    with pytest.raises(StepError, match=r"^ZeroDivisionError: division by zero$"):
        worker.evaluate("1 / 0")
    assert "jobs.py" in worker.context.output and "children" not in worker.context.output
    assert worker.call("pid") == pid


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("{1, 2}", "the result: not JSON .*set"),
        ("float('nan')", "the result: not JSON"),
        ("'x' * 5_000_000", "over the limit"),
        ("sys.exit(0)", r"sys.exit\(0\)"),
        ("os._exit(0)", "died: exit status 0"),
        ("(__import__('resource').setrlimit(4, (0, 0)), os.kill(os.getpid(), signal.SIGSEGV))", "killed by SIGSEGV"),
    ],
)
def test_a_bad_end_fails_only_its_own_step(worker, code, reason):
    with pytest.raises(StepError, match=reason):
        worker.evaluate(code)
    assert worker.evaluate("1 + 1") == 2


def test_code_that_cannot_be_found_or_loaded_says_why(worker):
    (worker.folder / "broken.py").write_text("def (")
    for target, reason in [("nope:f", 'no module "nope"'), ("jobs:nope", 'has no "nope"'), ("broken:f", "SyntaxError")]:
        with pytest.raises(StepError, match=reason):
            worker.call(target)
    for target in ("jobs.sync", "jobs.py:sync", "{{ x }}:f"):
        with pytest.raises(ValidationError, match="MODULE:FUNCTION"):
            PythonStep(python=target)


def test_folders_do_not_share_modules_and_an_edit_takes_effect(worker):
    (other := worker.folder / "other").mkdir()
    for version in ("one", "other"):
        (other / "jobs.py").write_text(f"def pid(run): return {version!r}")
        assert worker.call("pid", folder=str(other)) == version
        assert isinstance(worker.call("pid"), int)


@pytest.mark.parametrize("function", ["hang", "hang_async"])
def test_cancelling_ends_the_child_and_its_processes(worker, function):
    async def scenario():
        task = asyncio.create_task(worker.start(function))
        await eventually(lambda: worker.context.output.endswith("\n"))
        pids = worker.context.output.split()
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled() and not any(map(is_alive, pids))
        assert "cleaned" in worker.context.output

    worker.wait(scenario())
    assert worker.evaluate("1") == 1


def test_a_child_that_died_while_idle_costs_no_run(worker):
    os.kill(pid := worker.call("pid"), signal.SIGKILL)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert worker.call("pid") != pid


def test_idle_children_retire(worker, monkeypatch):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0)
    pid = worker.call("pid")
    assert worker.wait(eventually(lambda: not is_alive(pid)))
