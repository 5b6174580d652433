"""`for_each` and its batch options."""

import asyncio

import pytest

from tickwork.operations.runs import cancel_run
from tickwork.steps.handlers import Handler, HandlerSet


def node_with(rig, function, items=None):
    handlers = {"work": Handler("work", function, items, isolate=False)}
    return rig.node(handler_sets=[HandlerSet("tests", "default", handlers)])


def test_a_step_sees_each_item_or_each_batch(rig):
    rig.apply("""
        id: job
        steps:
          - {id: each, text: "<{{ item }}>", for_each: devices}
          - {text: "{{ batch | join }}", for_each: steps.each.result, batch_size: 2}
    """)
    run_id = rig.start("job", {"devices": ["a", "b", "c"]})
    rig.node().settle()
    run = rig.run(run_id)
    assert run.result == ["<a><b>", "<c>"]
    assert [(step.batches.done, step.batches.total) for step in run.steps] == [(3, 3), (2, 2)]


@pytest.mark.parametrize(("devices", "state"), [([], "succeeded"), ("abc", "failed")])
def test_no_items_is_a_success_and_what_is_no_list_a_failure(rig, devices, state):
    rig.apply("id: job\nsteps: [{text: x, for_each: devices}]")
    run_id = rig.start("job", {"devices": devices})
    rig.node().settle()
    assert rig.run(run_id).state == state


def test_a_hung_batch_is_stopped_and_the_others_still_run(rig):
    rig.apply("id: job\nsteps: [{task: work, for_each: '[1, 2, 3]', batch_timeout: 0.3s}]")
    seen = []

    async def work(run, item):
        await asyncio.sleep(300 if item == 1 else 0)
        seen.append(item)

    run_id = rig.start("job")
    node_with(rig, work).settle()
    run = rig.run(run_id)
    assert (run.state, seen, run.batches.done, run.batches.total) == ("failed", [2, 3], 2, 3)
    assert run.reason.startswith("1 of 3 batches failed; batch 1: timed out")
    assert [each.batch for each in run.steps[0].failed_batches] == [1]


def test_batch_concurrency_is_how_many_run_at_once(rig):
    rig.apply("id: job\nsteps: [{task: work, for_each: 'range(12) | list', batch_concurrency: 4}]")
    running, most = set(), []

    async def work(run, item):
        running.add(item)
        await asyncio.sleep(0.01)
        most.append(len(running))
        running.remove(item)
        return item

    run_id = rig.start("job")
    node_with(rig, work).settle()
    assert (max(most), rig.run(run_id).result) == (4, list(range(12)))


def test_a_retry_runs_only_the_unfinished_batches_of_the_list_it_began_with(rig):
    rig.apply("id: job\nretries: 1\nsteps: [{task: work, items: true, batch_size: 2}]")
    lists, seen = [[1, 2, 3, 4, 5], [9]], []

    async def items():
        return lists.pop(0)

    async def work(run, batch):
        seen.append(batch)
        assert run.attempt > 1 or 3 not in batch
        return sum(batch)

    run_id = rig.start("job")
    rig.run_for(20, node_with(rig, work, items), step=10)
    assert seen == [[1, 2], [3, 4], [5], [3, 4]]
    assert rig.run(run_id).result == [3, 7, 5]


def test_progress_shows_while_it_runs_and_a_cancel_starts_no_further_batch(rig, holder):
    rig.apply("id: job\nsteps: [{task: work, for_each: '[1, 2, 3]'}]")
    seen = []

    async def work(run, item):
        seen.append(item)
        await asyncio.sleep(300 if item == 2 else 0)

    run_id = rig.start("job")
    node = node_with(rig, work)
    holder.until(node, lambda: len(seen) == 2 and rig.run(run_id).batches and rig.run(run_id).batches.done == 1)
    cancel_run(rig.caller, run_id)
    node.settle()
    assert (rig.run(run_id).state, seen) == ("cancelled", [1, 2])


def test_a_hung_items_function_is_stopped_at_the_batch_timeout(rig):
    rig.apply("id: job\nsteps: [{task: work, items: true, batch_timeout: 0.1s}]")

    async def hang():
        await asyncio.sleep(300)

    run_id = rig.start("job")
    node_with(rig, hang, hang).settle()
    assert rig.run(run_id).reason == "listing the items timed out after 100ms"
