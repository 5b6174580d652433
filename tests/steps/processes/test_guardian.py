import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import is_alive
from tests.support.waiting import wait_until

WORKER = """
import asyncio, os, signal, sys, time
from tests.support.step_context import PlainContext, PlainHost, eventually
from tickwork.steps.processes.guardian import Guardian
from tickwork.steps.python import PythonStep
from tickwork.steps.shell import ShellStep

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

async def main(mode, folder):
    host = PlainHost()
    if mode == "before-the-ledger":
        Guardian.guard = lambda self, line, pid: die(print(pid, flush=True))
    steps = [ShellStep(shell="trap '' TERM; set -m; sleep 100 & echo $$ $!; wait"), PythonStep(python="jobs:hang")]
    contexts = [PlainContext(host=host, folder=folder) for _ in steps]
    tasks = [asyncio.create_task(step.run(context)) for step, context in zip(steps, contexts)]
    await eventually(lambda: all(context.output.endswith("\\n") for context in contexts))
    if mode == "guardian-killed":
        first = host.resource(Guardian).process
        first.kill()
        await eventually(lambda: host.resource(Guardian).process is not first)
    if mode == "forked" and os.fork() == 0:
        sys.stdin.read()
        os._exit(0)
    print(*(context.output.strip() for context in contexts), flush=True)
    die()

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.mark.parametrize("mode", ["running", "before-the-ledger", "guardian-killed", "forked"])
def test_killing_the_worker_ends_its_processes(mode, tmp_path):
    (tmp_path / "jobs.py").write_text(
        "import os, time\ndef hang(run):\n    run.log(os.getpid())\n    time.sleep(100)\n"
    )
    command = [sys.executable, "-c", WORKER, mode, str(tmp_path)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=Path(__file__).parents[3]
    ) as worker:
        pids = [int(pid) for pid in worker.stdout.readline().split()]
        assert worker.wait() == -9
        assert len(pids) == (1 if mode == "before-the-ledger" else 3)
        assert wait_until(lambda: not any(map(is_alive, pids)))
