"""Overlap and concurrency: who waits, and that every way out of a gate lets the next one in."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tickwork.model.errors import InvalidInputError
from tickwork.operations.runs import cancel_run, retry_run


def held(more, name="job"):
    return f"id: {name}\n{more}\nsteps: [{{task: hold}}]\n"


def test_a_cron_run_waits_behind_the_last_and_says_so(rig, holder):
    rig.apply(held('triggers: [{cron: "* * * * * *", max_waiting: 2}]'))
    rig.run_for(6, node := holder.node(), attempts=False)
    assert rig.history() == [("running", 1, 1), ("waiting", 2, 1), ("waiting", 3, 1), ("skipped", 4, 3)]
    first, second, *_ = rig.runs()
    assert second.reason == f"waits behind run {first.id} of the same schedule"
    holder.end(node, first.id)
    assert holder.states() == ["succeeded", "running", "waiting", "skipped"]


def test_an_interval_skips_while_its_last_run_is_unfinished_in_one_record_a_stretch(rig, holder):
    rig.apply(held("triggers: [{every: 1s}]"))
    rig.run_for(4, node := holder.node(), attempts=False)
    holder.end(node, rig.runs()[0].id)
    rig.run_for(3, node, attempts=False)
    assert rig.history() == [("succeeded", 1, 1), ("skipped", 2, 3), ("running", 5, 1), ("skipped", 6, 2)]
    assert (rig.runs()[1].last_due_at - rig.runs()[1].due_at).seconds == 2


def test_overlap_is_judged_in_the_database_so_a_new_node_knows_of_it(rig, holder):
    rig.apply(held("triggers: [{every: 1s}]"))
    rig.run_for(1, holder.node(), attempts=False)
    rig.run_for(1, holder.node(), attempts=False)
    assert holder.states() == ["running", "skipped"]


def test_allow_lets_runs_overlap(rig, holder):
    rig.apply(held("triggers: [{every: 1s, overlap: allow}]"))
    rig.run_for(3, holder.node(), attempts=False)
    assert holder.states() == ["running"] * 3


def test_replace_stops_the_last_run_before_the_next_starts(rig, holder):
    rig.apply(held("triggers: [{every: 1s, overlap: replace}]"))
    rig.run_for(2, node := holder.node(), attempts=False)
    holder.until(node, lambda: holder.states() == ["cancelled", "running"])
    assert "replaced" in rig.runs()[0].reason


def test_replace_with_no_worker_keeps_only_the_newest(rig):
    rig.apply(held("triggers: [{every: 1s, overlap: replace}]"))
    rig.run_for(3, rig.node(slots=0), step=3)
    assert [run.state for run in rig.runs()] == ["cancelled", "cancelled", "waiting"]
    assert rig.runs()[2].waits_for == "worker"


def test_editing_overlap_reaches_the_runs_that_are_there(rig, holder):
    rig.apply(held("triggers: [{every: 1s, overlap: queue}]"))
    rig.run_for(2, node := holder.node(), attempts=False)
    rig.apply(held("triggers: [{every: 1s, overlap: allow}]"))
    node.settle(attempts=False)
    rig.apply(held("triggers: [{every: 1s, overlap: skip}]"))
    rig.run_for(1, node, attempts=False)
    assert holder.states() == ["running", "running", "skipped"]


def test_concurrency_holds_over_all_nodes(rig, holder):
    rig.apply(held("concurrency: 2"))
    ids = [rig.start("job") for _ in range(4)]
    first, second = holder.node(slots=1), holder.node()
    assert holder.states() == ["running", "running", "waiting", "waiting"]
    assert rig.run(ids[2]).reason == "waits for room under the concurrency limit of 2"
    holder.end(first, ids[0])
    second.settle(attempts=False)
    assert holder.states() == ["succeeded", "running", "running", "waiting"]


def test_a_key_is_shared_between_workflows_and_split_by_its_variables(rig, holder):
    limit = 'concurrency: {limit: 1, key: "db-{{ region }}"}\nvariables: {region: east}'
    rig.apply(held(limit, "a") + "---\n" + held(limit, "b"))
    ids = [rig.start("a"), rig.start("b"), rig.start("b", {"region": "west"})]
    holder.node()
    assert holder.states() == ["running", "waiting", "running"]
    assert '"db-east"' in rig.run(ids[1]).reason


def test_a_key_that_cannot_be_rendered_is_refused_or_fails_its_run(rig, holder):
    rig.apply(held('concurrency: {limit: 1, key: "{{ region }}"}\ntriggers: [{every: 1s}]'))
    with pytest.raises(InvalidInputError, match="region"):
        rig.start("job")
    rig.run_for(1, holder.node())
    [run] = rig.runs()
    assert (run.state, holder.calls) == ("failed", [])
    assert "concurrency key" in run.reason
    assert "region" in run.reason


def test_cancelling_a_waiting_or_a_running_holder_lets_the_next_in(rig, holder):
    rig.apply(held("concurrency: 1"))
    ids = [rig.start("job") for _ in range(3)]
    cancel_run(rig.caller, ids[0])
    node = holder.node()
    assert holder.states() == ["cancelled", "running", "waiting"]
    cancel_run(rig.caller, ids[1])
    holder.until(node, lambda: holder.states() == ["cancelled", "cancelled", "running"])


def test_a_run_that_waits_for_its_retry_makes_room_under_the_limit(rig, holder):
    rig.apply(held("concurrency: 1\nretries: 1\nretry_delay: 1s"))
    first, second = rig.start("job"), rig.start("job")
    holder.end(node := holder.node(), first, RuntimeError("no"))
    rig.run_for(2, node, attempts=False)
    assert (rig.run(first).waits_for, rig.run(second).state) == ("concurrency", "running")


def test_a_run_retried_by_hand_goes_through_its_gates_again(rig, holder):
    rig.apply(held("triggers: [{every: 1s}]"))
    rig.run_for(1, node := holder.node(), attempts=False)
    holder.end(node, first := rig.runs()[0].id, RuntimeError("no"))
    rig.run_for(1, node, attempts=False)
    assert retry_run(rig.caller, first).waits_for == "overlap"
    holder.end(node, rig.runs()[1].id)
    assert holder.states() == ["running", "succeeded"]


def test_an_edited_limit_applies_to_the_runs_that_are_there(rig, holder):
    rig.apply(held(""))
    ids = [rig.start("job") for _ in range(5)]
    holder.node(slots=1)
    rig.apply(held("concurrency: 1"))
    node = holder.node()
    assert holder.states().count("running") == 1
    rig.apply(held("concurrency: 3"))
    node.settle(attempts=False)
    assert holder.states() == ["running"] * 3 + ["waiting"] * 2
    rig.apply(held(""))
    node.settle(attempts=False)
    assert {rig.run(each).state for each in ids} == {"running"}


def test_a_run_passes_both_its_gates(rig, holder):
    rig.apply(held("concurrency: 1\ntriggers: [{every: 1s, overlap: queue}]"))
    rig.run_for(2, node := holder.node(), attempts=False)
    by_hand = rig.start("job", at=rig.clock.now() - 5000)
    first, second = (run.id for run in rig.runs() if run.trigger)
    holder.end(node, first)
    assert (rig.run(by_hand).state, rig.run(second).waits_for) == ("running", "concurrency")
    holder.end(node, by_hand)
    assert rig.run(second).state == "running"


def test_nodes_that_race_with_new_runs_leave_no_run_parked(rig):
    rig.apply("id: job\nconcurrency: {limit: 2, key: '{{ key }}'}\nsteps: [{text: done}]")
    nodes, chance = [rig.node(slots=3) for _ in range(2)], random.Random(7)
    keys = [chance.randrange(3) for _ in range(80)]
    with ThreadPoolExecutor(4) as pool:
        starts = [
            pool.submit(lambda half=half: [rig.start("job", {"key": key}) for key in half])
            for half in (keys[:40], keys[40:])
        ]

        def work(node):
            while not all(each.done() for each in starts):
                node.settle()

        list(pool.map(work, nodes))
    for node in nodes:
        node.settle()
    assert [run.state for run in rig.runs()] == ["succeeded"] * 80
