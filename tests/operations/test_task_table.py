import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from tickwork.definitions.workflow import Workflow
from tickwork.model.errors import ConflictError, InvalidInputError
from tickwork.operations import task_table
from tickwork.operations.app_sync import AppIdentity, sync_app
from tickwork.operations.task_table_binding import GRACE_SECONDS, RowBinder
from tickwork.operations.task_table_rows import NewRow, RowChange
from tickwork.operations.workflows import get_workflow
from tickwork.steps.handlers import Handler, HandlerSet


def create(rig, **fields):
    return task_table.create_row(rig.caller, NewRow(uniqueId="job", **fields))


def update(rig, **fields):
    return task_table.update_rows(rig.caller, [("job", RowChange(**fields))])[0]


def row(rig):
    return task_table.get_row(rig.caller, "job")


def worker(rig, function, items=None, takes_batch=True, **options):
    handlers = HandlerSet("shop", "default", {"job": Handler("job", function, items, False, takes_batch)})
    node = rig.node(handler_sets=[handlers], **options)
    rig.service(node, RowBinder).step()
    return node


def declare(rig, **fields):
    task = Workflow.from_data({"id": "job", "steps": [{"task": "job", "app": "shop"}], **fields})
    assert sync_app(rig.caller, AppIdentity("shop"), [task]).problems == []


async def greet(run):
    run.log("hello")


async def hang(run, *batch):
    await asyncio.Event().wait()


async def count(run, batch):
    return len(batch)


def test_a_row_queues_nothing_while_no_worker_has_its_handler(rig, tickwork):
    scheduler = rig.node(slots=0)
    binder = rig.service(scheduler, RowBinder)
    create(rig)
    binder.step()
    rig.run_for(GRACE_SECONDS, scheduler)
    binder.step()
    binder.step()
    assert rig.history() == []
    assert row(rig).logs == ['no handler: no worker has loaded a task "job", so nothing is queued']
    assert "no handler" in tickwork("tasks").out

    node = worker(rig, greet, fires_schedules=False)
    rig.run_for(2, scheduler, node)
    assert row(rig).logs[1:] == ["a worker has loaded the handler", "hello", "hello"]
    assert task_table.rows_without_handler(rig.caller) == set()

    rig.stop(node)
    binder.step()
    rig.run_for(3, scheduler)
    assert [state for state, _, _ in rig.history()] == ["succeeded", "succeeded"]


def test_counter_and_timeout_reach_a_handler_with_items_without_a_restart(rig):
    create(rig, counter=2, timeout=7)
    node = worker(rig, count, lambda: list(range(5)))
    rig.run_for(1, node)
    update(rig, counter=4)
    rig.run_for(1, node)
    assert [run.result for run in rig.runs()] == [[2, 2, 1], [4, 1]]
    assert (row(rig).counter, row(rig).timeout) == (4, 7)
    assert task_table.reset_row(rig.caller, "job").counter == 2


@pytest.mark.one_database
def test_a_row_follows_its_handler_from_release_to_release(rig):
    create(rig, counter=2, timeout=7)
    releases = [(count, lambda: ["abc"], True), (count, lambda: ["abc"], False), (greet, None, True)]
    shown = []
    for release in releases:
        rig.run_for(1, node := worker(rig, *release))
        shown.append((row(rig).counter, row(rig).timeout))
        rig.stop(node)
    assert [(run.state, run.result) for run in rig.runs()] == [("succeeded", each) for each in ([1], [3], None)]
    assert shown == [(2, 7)] * 3


@pytest.mark.one_database
@pytest.mark.parametrize(("items", "state"), [(None, "timed_out"), (lambda: [1], "failed")])
def test_the_timeout_bounds_a_batch_or_else_the_call(rig, items, state):
    create(rig)
    update(rig, timeout=0.01)
    rig.run_for(1, worker(rig, hang, items))
    assert [run.state for run in rig.runs()] == [state]
    assert row(rig).logs[-1].startswith(f"run {rig.runs()[0].id} {state}: ")
    assert row(rig).logs[-1].endswith("timed out after 10ms")


@pytest.mark.one_database
def test_block_status_says_whether_cycles_overlap_and_status_pauses(rig):
    create(rig, timeout=1000)
    node = worker(rig, hang)
    rig.run_for(3, node, attempts=False)
    update(rig, blockStatus=0)
    rig.run_for(2, node, attempts=False)
    assert node.running_attempts == 3
    update(rig, status=0)
    rig.run_for(2, node, attempts=False)
    assert node.running_attempts == 3


@pytest.mark.one_database
def test_a_declared_task_gives_only_the_first_values(rig):
    declare(rig, triggers=[{"id": "schedule", "every": 5}])
    assert (row(rig).readonly, row(rig).timeout, row(rig).counter) == (1, None, 1)
    update(rig, interval=9, timeout=3, counter=8, blockStatus=0, status=0)
    declare(rig, triggers=[{"id": "schedule", "every": 6}], title="New")
    fields = {"interval", "timeout", "counter", "block_status", "status"}
    assert list(row(rig).model_dump(include=fields).values()) == [9, 0, 3, 8, 0]
    assert list(task_table.reset_row(rig.caller, "job").model_dump(include=fields).values()) == [6, 1, None, 1, 1]
    with pytest.raises(ConflictError):
        create(rig)


@pytest.mark.one_database
def test_a_row_borrows_an_unscheduled_task_and_gives_it_back(rig):
    declare(rig, retries=2)
    assert create(rig, interval=2).readonly == 0
    declare(rig, retries=2)
    rig.run_for(2, worker(rig, greet))
    assert row(rig).logs == ["hello"]
    task_table.delete_rows(rig.caller, ["job"])
    task = get_workflow(rig.caller, "job")
    assert (task.owner, task.state, task.triggers, task.definition["retries"]) == ("shop", "active", [], 2)


def test_appends_from_several_writers_lose_nothing(rig):
    create(rig)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: update(rig, logs=[f"{number}a", f"{number}b"]), range(12)))
    assert sorted(row(rig).logs) == sorted(f"{number}{part}" for number in range(12) for part in "ab")
    assert update(rig, logs=[str(number) for number in range(99)]).logs[1:] == [str(number) for number in range(99)]
    assert len(row(rig).logs) == 100


def test_output_becomes_whole_lines_however_it_arrives(rig):
    rig.apply(
        """
        id: job
        triggers: [{every: 1}]
        steps: [{shell: "seq 150; printf half; sleep 0.25; printf ' a line\\\\r\\\\nlast'; exit 3"}]
        """
    )
    rig.run_for(1, rig.node())
    logs = row(rig).logs
    assert (len(logs), logs[0], logs[-4:-1]) == (100, "54", ["150", "half a line", "last"])
    assert logs[-1].startswith("run 1 failed: ")


@pytest.mark.one_database
def test_a_timeout_of_null_is_taken_back_only_by_a_row_that_shows_it(rig):
    declare(rig, triggers=[{"id": "schedule", "every": 5}])
    assert update(rig, interval=6, timeout=None).timeout is None
    update(rig, timeout=3)
    with pytest.raises(InvalidInputError, match="a value is needed"):
        update(rig, timeout=None)


@pytest.mark.one_database
def test_counter_groups_the_calls_of_a_task_that_takes_one_item(rig):
    seen = []

    async def halve(run, item):
        seen.append(item)
        return 6 // item

    declare(rig, triggers=[{"id": "schedule", "every": 1}], steps=[{"task": "job", "app": "shop", "items": True}])
    assert update(rig, counter=2).counter == 2
    lists = iter([[1, 2, 3], [0, 6, 3]])
    rig.run_for(2, worker(rig, halve, lambda: next(lists), takes_batch=False))
    good, bad = rig.runs()
    assert (good.result, seen) == ([6, 3, 2], [1, 2, 3, 0, 6, 3])
    assert bad.reason.startswith("1 of 2 batches failed; batch 1: ZeroDivisionError")
