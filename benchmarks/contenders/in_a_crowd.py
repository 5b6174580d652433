"""Tickwork's burst and drain, in a database that holds much else."""

from benchmarks.contenders import with_tickwork
from benchmarks.contenders.measuring import STARTS
from benchmarks.history import build_history
from tickwork.operations.caller import local_caller
from tickwork.operations.editing import create_workflow
from tickwork.operations.starting import start_runs


def costs(place, schedules, jobs, history, parked, rounds):
    """Seconds a run, for each round of the burst and then of the drain."""
    caller = local_caller(with_tickwork.make_app(place, False).link.installation)
    if history:
        build_history(caller, run_count=history)
    if parked:
        # The first waits for a worker that never comes, and holds the gate against the rest.
        create_workflow(caller, {"id": "parked", "concurrency": 1, "labels": ["absent"], "steps": [{"text": "x"}]})
        start_runs(caller, "parked", [None] * parked)
    bursts, drains = [], []
    for _ in range(rounds):
        STARTS.clear()
        drains.append(1 / with_tickwork.drain(place, jobs, False))
    for _ in range(rounds):
        STARTS.clear()
        bursts.append(with_tickwork.burst(place, schedules, False) / schedules)
    return bursts, drains
