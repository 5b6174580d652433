"""A boot trigger fires once for each boot of each machine that can run it."""

import socket

import pytest

from tests.support.scheduling import workflow
from tickwork.engine.boot import Boot, BootWatch, current_boot
from tickwork.operations.workflows import pause_workflow, resume_workflow

one_database = pytest.mark.one_database


@pytest.fixture
def start(rig, monkeypatch):
    """Start a worker on a machine. A boot happens when it is first named."""
    booted_at = {}

    def start(boot, host="web1", **options):
        rig.clock.advance(60)
        booted_at.setdefault(boot, rig.clock.now() - 1000)
        monkeypatch.setattr(socket, "gethostname", lambda: host)
        node = rig.node(**options)
        watch = rig.service(node, BootWatch)
        watch.read_boot = lambda: Boot(boot, host, (rig.clock.now() - booted_at[boot]) / 1000)
        watch.step()
        return node

    return start


def states(rig):
    return [run.state for run in rig.runs()]


def test_once_for_a_boot_however_often_tickwork_restarts(rig, start):
    rig.apply(workflow("boot: true"))
    for boot in ("first", "first", "second", "second"):
        (node := start(boot, fires_schedules=False)).settle()
        rig.stop(node)
    assert states(rig) == ["succeeded"] * 2


def test_each_machine_with_the_labels_gets_a_run_that_only_it_can_take(rig, start):
    rig.apply(workflow("boot: true", more="labels: [web]"))
    start("a", "db1")
    first, second = start("b", "web1", labels=["web"]), start("c", "web2", labels=["web"])
    second.settle()
    assert states(rig) == ["waiting", "succeeded"]
    first.settle()
    assert [rig.run(run.id).attempts[0].worker.partition(":")[0] for run in rig.runs()] == ["web1", "web2"]


@one_database
@pytest.mark.parametrize(
    "before",
    [workflow("every: 7d"), workflow("boot: true", more="enabled: false"), workflow("boot: true", more="labels: [x]")],
)
def test_a_trigger_added_enabled_or_relabelled_after_the_boot_waits_for_the_next(rig, start, before):
    rig.apply(before)
    start("first")
    rig.apply(workflow("boot: true"))
    start("first")
    assert states(rig) == []
    start("second").settle()
    assert states(rig) == ["succeeded"]


def test_a_paused_workflow_records_the_boot_and_does_not_make_up_for_it(rig, start):
    rig.apply(workflow("boot: true, max_runs: 1"))
    pause_workflow(rig.caller, "job")
    start("first")
    resume_workflow(rig.caller, "job")
    for boot in ("first", "second", "third"):
        start(boot).settle()
    assert [(run.state, run.reason) for run in rig.runs()] == [("skipped", "paused by tester"), ("succeeded", None)]


def test_this_machine_tells_its_boot():
    first, second = current_boot(), current_boot()
    assert first.id == second.id != ""
    assert 0 < first.uptime <= second.uptime
