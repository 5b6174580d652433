"""One trial: start a cluster, blow a storm over it, let it settle, and gather the evidence."""

import shutil
import subprocess
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from faults import workload
from faults.checker import Checker, Violation
from faults.cluster import Cluster
from faults.evidence import Entry, Evidence
from faults.outside import CANARY, Source, Traffic
from faults.processes import living_processes
from faults.storm import Storm

SETTLE_SECONDS = 60
DRAIN_SECONDS = 20


@dataclass(frozen=True)
class Trial:
    database: str
    seed: int = 1
    faults: int = 20
    pace: float = 0.42
    """The mean time between two faults."""
    schedules: int = 240
    """How many quick jobs are due each second, beside the slower ones."""
    lease: float = 3
    long_job_ticks: int = 60
    only: str | None = None
    """The one kind of fault to deal."""
    broken: tuple[str, ...] = ()
    may_mount: bool = True


class Report(NamedTuple):
    dealt: Counter
    evidence: Evidence
    violations: list[Violation]


def run_trial(trial, folder):
    shutil.copytree(Path(__file__).with_name("jobs"), folder / "workflows")
    (folder / "received").mkdir()
    (folder / "ledger").touch()
    with closing(Source()) as source, Cluster() as cluster:
        # Ends whatever jobs a broken guard has left.
        cluster.callback((folder / "over").touch)
        cluster.callback((folder / "calm").touch)
        cluster.open(trial.database, folder, trial.lease, trial.broken, trial.may_mount)
        evidence = Evidence(workload.workflows(trial.schedules, trial.long_job_ticks, source.url), trial.lease)
        storm = Storm(cluster, evidence)
        cluster.start()
        evidence.enabling = _apply(cluster, evidence, schedules_enabled=True)
        _wait(evidence, lambda: set(workload.LONG_JOBS) <= {entry.workflow for entry in _read_ledger(folder)})
        traffic = Traffic(trial.seed, cluster, source, evidence)
        try:
            storm.blow(trial.seed, trial.faults, trial.pace, trial.only)
        finally:
            traffic.stop()
        for node in cluster.nodes:
            storm.set_clock(0, node)
        _settle(cluster, evidence)
        _gather(cluster, evidence)
    return Report(storm.dealt, evidence, Checker(evidence).violations())


def _apply(cluster, evidence, schedules_enabled):
    path = cluster.folder / "workflows" / "all.yaml"
    path.write_text(workload.as_file(evidence.workflows, schedules_enabled))
    before = time.time()
    cluster.tickwork("apply", path)
    return before, time.time()


def _settle(cluster, evidence):
    """Whatever is still undone at the deadline is for the checker to find."""
    (cluster.folder / "calm").touch()
    cluster.wait_until_up()
    evidence.disabling = _apply(cluster, evidence, schedules_enabled=False)
    _wait(evidence, lambda: _has_last_item(cluster, evidence))
    _wait(evidence, lambda: not _has_unfinished(cluster))
    for node in cluster.nodes:
        node.drain()
    for node in cluster.nodes:
        try:
            node.process.wait(DRAIN_SECONDS)
        except subprocess.TimeoutExpired:
            node.crashes.append(f"node {node.process.pid} did not stop on SIGTERM")


def _wait(evidence, condition):
    """A busy machine may leave a backlog, which takes time in proportion to the storm."""
    deadline = time.monotonic() + SETTLE_SECONDS + time.time() - evidence.enabling[0]
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)


def _read_ledger(folder):
    return [Entry.parse(line) for line in (folder / "ledger").read_text().split("\n")[:-1]]


def _has_last_item(cluster, evidence):
    runs = cluster.get("/runs?workflow=polled&limit=20")["items"]
    return next(reversed(evidence.messages["polled"])) in {run["variables"]["id"] for run in runs}


def _has_unfinished(cluster):
    """Running, then waiting, then running: a run that moves between the two is seen by one of the looks."""
    return any(cluster.get(f"/runs?state={state}&limit=1")["items"] for state in ("running", "waiting", "running"))


def _gather(cluster, evidence):
    folder = cluster.folder
    for pid, _ in living_processes():
        with suppress(OSError):
            if Path(f"/proc/{pid}/cwd").readlink() == (folder / "workflows").resolve():
                evidence.strays.append(pid)
    evidence.history = cluster.history()
    evidence.ledger = _read_ledger(folder)
    evidence.received = {int(path.name): path.read_bytes().decode() for path in (folder / "received").iterdir()}
    evidence.canary_exists = (folder / "workflows" / CANARY).exists()
    evidence.crashes = [crash for node in cluster.nodes for crash in node.crashes]
