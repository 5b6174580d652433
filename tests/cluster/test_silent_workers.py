"""A real worker is frozen or killed, and its jobs must be gone before another node goes on with their runs."""

import os
import signal
from pathlib import Path

import pytest

from tests.support.processes import is_alive
from tests.support.waiting import wait_until

pytestmark = pytest.mark.one_database

WORKFLOWS = """\
{id: shell, retries: 1, steps: [{shell: "trap '' TERM; echo $$ > shell.pid; exec sleep 300"}]}
---
{id: python, concurrency: 1, steps: [{python: "jobs:hang"}]}
---
{id: plain, steps: [{shell: "echo $$ > plain.pid; exec sleep 300"}]}
"""
JOBS = """\
import os, pathlib, time
def hang(run):
    pathlib.Path("python.pid").write_text(f"{os.getpid()}\\n")
    time.sleep(300)
"""


@pytest.fixture
def start(tickwork, tmp_path):
    (tmp_path / "all.yaml").write_text(WORKFLOWS)
    (tmp_path / "jobs.py").write_text(JOBS)
    tickwork("apply", tmp_path / "all.yaml")

    def start(name):
        run_id, path = tickwork("run", name).out.strip(), tmp_path / f"{name}.pid"
        return run_id, int(wait_until(lambda: path.exists() and path.read_text()))

    return start


def first_attempt(tickwork, run_id):
    return tickwork.json("show", run_id)["attempts"][0]


def test_a_frozen_workers_exclusive_jobs_are_killed_and_its_others_go_on(tickwork, start):
    worker = tickwork.up("worker", env={"TICKWORK_LEASE": "4"})
    (shell, shell_pid), (python, python_pid), (plain, plain_pid) = map(start, ["shell", "python", "plain"])
    worker.send_signal(signal.SIGSTOP)
    wait_until(lambda: not is_alive(shell_pid) and not is_alive(python_pid))
    worker.send_signal(signal.SIGCONT)
    wait_until(lambda: all(first_attempt(tickwork, each)["state"] == "lost" for each in (shell, python)))
    assert "lost touch" in first_attempt(tickwork, python)["reason"]
    assert (first_attempt(tickwork, plain)["state"], is_alive(plain_pid)) == ("running", True)


def test_a_dead_worker_is_not_lost_until_its_guardian_has_killed_its_jobs(tickwork, start, rig):
    worker = tickwork.up("worker")
    run_id, pid = start("plain")
    children = [
        int(child) for path in Path(f"/proc/{worker.pid}/task").glob("*/children") for child in path.read_text().split()
    ]
    [guardian] = set(children) - {pid}
    os.kill(guardian, signal.SIGSTOP)
    try:
        worker.kill()
        worker.wait()
        watcher = rig.node(slots=0)
        rig.run_for(4, watcher, step=2)
        assert (first_attempt(tickwork, run_id)["state"], is_alive(pid)) == ("running", True)
    finally:
        os.kill(guardian, signal.SIGCONT)
    wait_until(lambda: not is_alive(guardian))
    rig.run_for(2, watcher, step=2)
    assert first_attempt(tickwork, run_id)["state"] == "lost"
    wait_until(lambda: not is_alive(pid))
