"""Pruning."""

from unittest.mock import Mock

import pytest

from tickwork.engine.janitor import ROUND_SECONDS, Janitor
from tickwork.operations.starting import start_runs
from tickwork.store.pruning import take_census

DAY = 86400
JOB = "id: job\nsteps: [{text: '{{ text }}'}]\nvariables: {text: done}\n"


def prune(rig, node):
    janitor = rig.service(node, Janitor)
    while janitor.step() < ROUND_SECONDS:
        pass


def test_finished_runs_go_after_thirty_days_and_waiting_ones_stay(rig):
    rig.apply(JOB + "---\nid: stuck\nlabels: [absent]\nsteps: [{text: x}]")
    node = rig.node(slots=500)
    stuck = rig.start("stuck")
    start_runs(rig.caller, "job", [None] * 2500)
    node.settle()
    rig.clock.advance(29 * DAY)
    recent = rig.start("job")
    node.settle()
    rig.clock.advance(2 * DAY)
    prune(rig, node)
    assert [run.id for run in rig.runs()] == [stuck, recent]


def test_each_trigger_keeps_its_own_newest_runs(rig):
    rig.configure(keep_runs_per_trigger=3)
    rig.apply(JOB + "triggers: [{every: 1s}, {every: 4s}]")
    rig.run_for(8, node := rig.node())
    by_hand = start_runs(rig.caller, "job", [None] * 5)
    node.settle()
    prune(rig, node)
    assert [run.due_at.second for run in rig.runs("job", trigger="every-1s")] == [6, 7, 8]
    assert [run.due_at.second for run in rig.runs("job", trigger="every-4s")] == [4, 8]
    assert [run.id for run in rig.runs() if run.trigger is None] == by_hand[2:]


def test_runs_are_counted_again_only_once_a_trigger_could_have_too_many(rig, monkeypatch):
    rig.configure(keep_runs_per_trigger=5)
    rig.apply(JOB + "---\n" + JOB.replace("job", "other"))
    node, counted = rig.node(), Mock(wraps=take_census)
    monkeypatch.setattr("tickwork.engine.janitor.take_census", counted)

    def after(workflow, more):
        start_runs(rig.caller, workflow, [None] * more)
        node.settle()
        prune(rig, node)
        return counted.call_count, len(rig.runs("job"))

    start_runs(rig.caller, "other", [None] * 3)
    assert [after("job", more) for more in (3, 0, 2, 1, 0)] == [(1, 3), (1, 3), (1, 5), (2, 5), (2, 5)]


def test_runs_that_were_waiting_when_counted_are_pruned_once_they_finish(rig):
    rig.configure(keep_runs_per_trigger=3)
    rig.apply(JOB)
    node = rig.node()
    queued = start_runs(rig.caller, "job", [None] * 5)
    prune(rig, node)
    node.settle()
    prune(rig, node)
    assert [run.id for run in rig.runs()] == queued[2:]


def test_what_prevents_duplicates_outlives_the_runs(rig):
    rig.apply(JOB + "triggers: [{at: 2027-03-01T09:00:01Z}]")
    keyed = rig.start("job", key="order-7")
    rig.run_for(1, node := rig.node())
    rig.clock.advance(31 * DAY)
    prune(rig, node)
    rig.apply(JOB + "triggers: [{at: 2027-03-01T09:00:01Z}]\ntitle: Edited")
    assert rig.start("job", key="order-7") == keyed
    rig.run_for(1, node)
    assert rig.runs() == []


@pytest.mark.one_database
def test_pruning_gives_the_disk_space_back(rig):
    rig.apply(JOB)
    start_runs(rig.caller, "job", [{"text": "x" * 100_000}] * 100)
    (node := rig.node()).settle()
    prune(rig, node)
    full = rig.database.backend.file.stat().st_size
    rig.clock.advance(31 * DAY)
    prune(rig, node)
    assert full > 20_000_000
    assert rig.database.backend.file.stat().st_size < 1_000_000
