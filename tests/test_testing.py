import asyncio
from datetime import timedelta
from unittest.mock import patch

import pytest

from tests.support.rig import START
from tickwork import InvalidInputError, RunFailedError, Tickwork
from tickwork.testing import Sandbox, make_run

app = Tickwork("postgresql://127.0.0.1:1/never-opened", name="tested")
calls = []


def send(user):
    raise AssertionError("the real thing was called")


@app.on_child_start
async def prepare():
    calls.append("child")


@app.task(cron="0 8 * * MON-FRI", timezone="Asia/Tokyo")
def fan_out(run):
    run.log("due", run.due_at.isoformat())
    app.enqueue_many(mail, ({"user": user} for user in (1, 2)))


@app.task(retries=1, retry_delay="1h", labels="mail", timeout=60)
async def mail(run):
    return send(run.variables["user"])


@app.task(for_each="numbers", batch_size=2)
def add(run, batch):
    return sum(batch)


@pytest.fixture
def sandbox():
    calls.clear()
    with Sandbox(app, now=START) as sandbox:
        yield sandbox
    assert "link" not in vars(app)


def test_a_made_run_keeps_its_log_and_what_it_enqueues_can_be_seen(sandbox):
    fan_out(run := make_run(due_at=START))
    assert run.logs == ["due 2027-03-01T09:00:00+00:00"]
    assert [each.variables for each in sandbox.enqueued(mail)] == [{"user": 1}, {"user": 2}]
    assert make_run({"pair": (1, 2)}).variables == {"pair": [1, 2]}


def test_draining_runs_tasks_here_where_mocks_reach_them(sandbox):
    app.enqueue(fan_out)
    with patch.dict(globals(), send=lambda user: f"sent {user}"):
        assert [run.result for run in sandbox.drain()] == [None, "sent 1", "sent 2"]
    assert (calls, sandbox.enqueued()) == (["child"], [])


def test_due_times_on_the_way_run_at_their_own_times(sandbox):
    with patch.dict(globals(), send=str):
        sandbox.advance(timedelta(days=7))
    runs = sandbox.runs(fan_out)
    assert [run.started_at.strftime("%a %H:%M") for run in runs] == [
        f"{day} 08:00" for day in ("Tue", "Wed", "Thu", "Fri", "Mon")
    ]
    assert sandbox.now == START + timedelta(days=7)
    with pytest.raises(InvalidInputError, match="cannot go back"):
        sandbox.advance_to(START)


def test_without_draining_due_times_only_queue(sandbox):
    assert sandbox.advance("2d", drain=False) == []
    assert len(sandbox.enqueued(fan_out)) == 2


def test_downtime_is_caught_up_as_the_schedule_says(sandbox):
    sandbox.downtime("3d")
    assert sorted((run.state, run.count) for run in sandbox.runs(fan_out)) == [("missed", 2), ("waiting", 1)]


def test_a_failure_is_raised_once_its_retries_are_spent(sandbox):
    handle = app.enqueue(mail, {"user": 1})
    assert sandbox.drain() == []
    with pytest.raises(TimeoutError, match=r"only advance\(\) moves the clock"):
        handle.result()
    with pytest.raises(RunFailedError, match=r"(?s)the real thing was called.*Traceback"):
        sandbox.advance("1h")
    assert handle.details().attempt == 2


def test_waiting_for_a_result_drains_also_in_an_async_test(sandbox):
    async def main():
        return await (await app.aenqueue(add, {"numbers": [1, 2, 3]})).aresult()

    assert asyncio.run(main()) == [3, 3]
