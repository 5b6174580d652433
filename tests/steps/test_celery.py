import asyncio
import json
import os
import pickle
from dataclasses import replace

import pytest

from tests.support.celery_fleet import PASSWORD, fleet  # noqa: F401
from tests.support.step_context import PlainConnections, PlainContext, PlainRun, eventually, run_step
from tests.support.waiting import free_port, wait_until
from tickwork.definitions.workflow import Workflow
from tickwork.model.errors import InvalidInputError, StepError
from tickwork.operations.connections import save_connection
from tickwork.steps.celery import CeleryStep

# ruff: noqa: F811


def step(task="work", *args, **options):
    return CeleryStep(celery={"connection": "fleet", "task": task, "args": list(args), "wait": True, **options})


def attempt(fleet, key, number=1, variables=None, **connection):
    connections = PlainConnections(replace(fleet.connection, **connection))
    return PlainContext(run=PlainRun(key=key, attempt=number), connections=connections, variables=variables or {})


def cancel(step, context, when):
    async def run():
        async with context.host:
            running = asyncio.create_task(step.run(context))
            await eventually(when)
            running.cancel()
            with pytest.raises(asyncio.CancelledError):
                await running

    asyncio.run(run())


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_arguments_arrive_as_data_whatever_celery_finds_in_the_environment(fleet, monkeypatch):
    for name in ("CELERY_BROKER_URL", "CELERY_RESULT_BACKEND"):
        monkeypatch.setenv(name, f"{fleet.url}/9")
    context = attempt(fleet, "data", variables={"n": 7, "subject": "件名 {{ n }}"})
    result = run_step(step("echo", "{{ n }}", kwargs={"subject": "{{ subject }}"}, countdown="1ms"), context)
    assert result.pop("id") in context.output
    assert result == {"args": [7], "kwargs": {"subject": "件名 {{ n }}"}, "on": "2027-03-01"}


def test_without_waiting_the_message_is_json_on_its_queue(fleet):
    sent = run_step(step("echo", wait=False, queue="idle", time_limit="1m"), attempt(fleet, "plain", extra={}))
    message = json.loads(fleet.broker.lpop("idle"))
    assert message["content-type"] == "application/json"
    assert (message["headers"]["id"], message["headers"]["timelimit"]) == (sent["task_id"], [60, None])


def test_a_failed_task_runs_again_under_the_same_id(fleet):
    flaky, first = step("work", "flaky", 1), attempt(fleet, "flaky")
    with pytest.raises(StepError, match="work failed: ValueError: no stock"):
        run_step(flaky, first)
    assert "Traceback" in first.output
    assert run_step(flaky, attempt(fleet, "flaky", 2)) == 2
    assert len(set(fleet.starts("flaky"))) == 1


def test_a_failure_whose_result_has_expired_is_still_retried(fleet):
    with pytest.raises(StepError):
        run_step(step("work", "old", 1), attempt(fleet, "old"))
    assert fleet.backend.delete(f"celery-task-meta-{fleet.starts('old')[0]}")
    assert run_step(step("work", "old", 1), attempt(fleet, "old", 2)) == 2


def add_connection(rig, fleet):
    save_connection(rig.caller, "fleet", url=fleet.connection.url, secret=PASSWORD, extra=fleet.connection.extra)


@pytest.mark.one_database
def test_a_retry_takes_over_the_task_of_a_killed_worker(fleet, rig, tickwork):
    add_connection(rig, fleet)
    task = "{connection: fleet, task: work, args: [lost, 0, true], wait: true}"
    rig.apply(f"{{id: job, retries: 1, retry_delay: 1s, steps: [{{celery: {task}}}]}}")
    tickwork("run", "job")
    worker = tickwork.up("worker")
    wait_until(lambda: fleet.starts("lost") and "sent work" in rig.output(1))
    worker.kill()
    worker.wait()
    node = rig.node()
    rig.run_for(2, node, attempts=False)
    fleet.release("lost")
    node.settle()
    assert (rig.run(1).attempt, rig.run(1).result, len(fleet.starts("lost"))) == (2, 1, 1)


def test_a_task_that_is_queued_or_done_is_not_sent_again(fleet):
    for number in (1, 2):
        run_step(step("echo", wait=False, queue="once"), attempt(fleet, "queued", number))
        assert run_step(step("work", "done"), attempt(fleet, "done", number)) == 1
    assert fleet.broker.llen("once") == 1


def test_a_cancel_ends_the_task_and_its_retry_really_runs(fleet):
    held = step("work", "held", 0, True)
    cancel(held, attempt(fleet, "held"), when=lambda: fleet.starts("held"))
    wait_until(lambda: not is_alive(int(fleet.ledger.get("held:pid"))))
    fleet.release("held")
    assert run_step(held, attempt(fleet, "held", 2)) == 2
    assert len(set(fleet.starts("held"))) == 2


def test_a_revoke_that_no_worker_heard_does_not_have_the_task_queued_twice(fleet):
    first, second = (attempt(fleet, "unheard", n, url=f"{fleet.url}/2") for n in (1, 2))
    cancel(step("echo"), first, when=lambda: fleet.ledger.llen("celery"))
    assert "revoked task" in first.output

    def looks():
        return fleet.backend.info("commandstats")["cmdstat_get"]["calls"]

    before = looks()
    cancel(step("echo"), second, when=lambda: looks() > before + 5)
    assert fleet.ledger.llen("celery") == 1


def test_a_pickled_result_is_never_loaded(fleet):
    sent = run_step(step("echo", wait=False, queue="pickles"), attempt(fleet, "pickle"))
    fleet.backend.set(f"celery-task-meta-{sent['task_id']}", pickle.dumps({"status": "SUCCESS", "result": 1}))
    with pytest.raises(StepError, match="not JSON"):
        run_step(step("echo"), attempt(fleet, "pickle", 2))


def test_a_wrong_connection_says_what_is_wrong_and_sends_nothing(fleet):
    for changes, words in [
        ({"extra": {}}, "wait needs the fleet's result backend"),
        ({"url": "https://127.0.0.1"}, "must be a broker's"),
        ({"extra": {"backend": "db+sqlite:///results.db"}}, "must look like redis://"),
        ({"secret": "wrong"}, "result backend cannot be used"),
    ]:
        with pytest.raises(StepError, match=words):
            run_step(step("work", "never"), attempt(fleet, "never", **changes))
    for scheme in ("redis", "amqp"):
        down = attempt(fleet, "never", url=f"{scheme}://127.0.0.1:{free_port()}", extra={})
        with pytest.raises(StepError, match="broker cannot be used") as refusal:
            run_step(step("work", "never", wait=False), down)
        assert "word" not in str(refusal.value)
    assert fleet.starts("never") == []


@pytest.mark.one_database
def test_each_run_step_and_batch_has_a_task_of_its_own(fleet, rig):
    add_connection(rig, fleet)
    same = "celery: {connection: fleet, task: work, args: [each], wait: true}"
    rig.apply(f"{{id: job, steps: [{{{same}}}, {{{same}}}, {{{same}, for_each: '[1, 1]'}}]}}")
    runs = [rig.start("job"), rig.start("job")]
    rig.node().settle()
    assert [rig.run(each).state for each in runs] == ["succeeded"] * 2
    assert len(set(fleet.starts("each"))) == 8


@pytest.mark.parametrize(
    ("options", "words"),
    [({"args": 7}, "args must be a list"), ({"kwargs": [1]}, "kwargs must be"), ({"exchange": "x"}, "go together")],
)
def test_a_wrong_step_is_refused_when_it_is_saved(options, words):
    good = {"connection": "fleet", "task": "echo"}
    assert Workflow.from_data({"id": "job", "steps": [{"celery": good}]}).reaches_host
    with pytest.raises(InvalidInputError, match=words):
        Workflow.from_data({"id": "job", "steps": [{"celery": good | options}]})
