"""Real `serve` and `worker` processes, and real signals."""

import json
from datetime import datetime

import pytest

from tests.support.processes import is_alive
from tests.support.waiting import wait_until

WORKFLOWS = """\
id: tick
triggers: [{every: 0.2s, overlap: allow}]
steps: [{shell: 'echo "$DUE" >> ledger', env: {DUE: "{{ run.due_at }}"}}]
---
id: long
steps: [{shell: 'sleep 300 & echo $! > pid.new; mv pid.new pid; until test -e flag; do sleep 0.05; done; kill $!'}]
"""


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "workflows").mkdir()
    (folder / "all.yaml").write_text(WORKFLOWS)
    return folder


def start_long(tickwork, folder):
    run_id = tickwork("run", "long").out.strip()
    wait_until((folder / "pid").exists)
    return run_id, int((folder / "pid").read_text())


def state(tickwork, run_id):
    return tickwork.json("show", run_id)["state"]


def test_kill_9_ends_the_jobs_and_loses_or_doubles_no_due_time(tickwork, folder):
    def ticks():
        return (folder / "ledger").read_text().split() if (folder / "ledger").exists() else []

    first = tickwork.up("serve", folder)
    run_id, pid = start_long(tickwork, folder)
    wait_until(lambda: len(ticks()) >= 3)
    first.kill()
    wait_until(lambda: not is_alive(pid))
    before = len(ticks())
    second = tickwork.up("serve", folder)
    wait_until(lambda: state(tickwork, run_id) == "lost" and len(ticks()) >= before + 3)
    second.terminate()
    assert second.wait() == 0

    runs = sorted(tickwork.json("runs", "tick", "--all"), key=lambda run: datetime.fromisoformat(run["due_at"]))
    due = [round(datetime.fromisoformat(run["due_at"]).timestamp() * 5) for run in runs]
    assert [at + run["count"] for at, run in zip(due, runs, strict=True)][:-1] == due[1:]
    assert "missed" in {run["state"] for run in runs}
    ran = [datetime.fromisoformat(each) for each in ticks()]
    assert len(ran) == len(set(ran))
    assert {datetime.fromisoformat(run["due_at"]) for run in runs if run["state"] == "succeeded"} <= set(ran)


def test_sigterm_lets_running_work_finish_and_the_log_has_a_json_line_per_event(tickwork, folder):
    tickwork("apply", folder)
    worker = tickwork.up("worker", "--log-format", "json")
    run_id, _ = start_long(tickwork, folder)
    worker.terminate()
    wait_until(lambda: "draining" in worker.log())
    unclaimed = tickwork("run", "tick").out.strip()
    (folder / "flag").touch()
    assert worker.wait() == 0
    assert (state(tickwork, run_id), state(tickwork, unclaimed)) == ("succeeded", "waiting")
    lines = [json.loads(line) for line in worker.log().splitlines()]
    assert [(line["event"], line["run"]) for line in lines if "event" in line] == [
        ("started", int(run_id)),
        ("succeeded", int(run_id)),
    ]
    assert tickwork.json("workers") == []


@pytest.mark.one_database
def test_serve_follows_its_files_and_a_second_signal_cuts_running_work_short(tickwork, folder):
    server = tickwork.up("serve", folder)
    (folder / "new.yaml").write_text("id: new\nsteps: [{text: here}]")
    wait_until(lambda: "workflow new created" in server.log())
    assert tickwork("run", "new", "--wait").out == "here\n"
    run_id, pid = start_long(tickwork, folder)
    server.terminate()
    wait_until(lambda: "draining" in server.log())
    server.terminate()
    assert server.wait() == 0
    assert (state(tickwork, run_id), is_alive(pid)) == ("lost", False)
    assert f"lost      long #{run_id}: its worker was shut down" in server.log()


def test_a_separate_workers_job_outlives_a_restart_of_serve_and_a_drain(tickwork, folder):
    server, worker = tickwork.up("serve", folder, "--slots", "0"), tickwork.up("worker")
    run_id, pid = start_long(tickwork, folder)
    server.kill()
    tickwork.up("serve", folder, "--slots", "0")
    [name] = [each["name"] for each in tickwork.json("workers") if each["slots"]]
    assert tickwork("drain", name).code == 0
    wait_until(lambda: "draining" in worker.log())
    # The first signal only drains, also after a drain on request.
    worker.terminate()
    assert (state(tickwork, run_id), is_alive(pid)) == ("running", True)
    (folder / "flag").touch()
    assert (worker.wait(), state(tickwork, run_id)) == (0, "succeeded")
    assert tickwork("drain", name).code == 2
