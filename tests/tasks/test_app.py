import asyncio
import pickle
from datetime import datetime, timedelta

import pytest

from tests.support.apps import app_on, echo, node_for
from tests.support.rig import START
from tickwork import InvalidInputError, NotFoundError, RunFailedError, Tickwork
from tickwork.tasks import link

pytestmark = pytest.mark.one_database


@pytest.fixture
def app(rig):
    app = app_on(rig)
    app.task(isolate=False)(echo)
    return app


def test_a_run_enqueued_before_any_worker_waits_for_one(rig, app):
    handle = app.enqueue(echo, {"name": "東京"})
    with pytest.raises(TimeoutError, match="is still waiting"):
        handle.wait(0.01)
    node_for(rig, app).settle()
    assert (handle.result(), handle.state, handle.cancel()) == ({"name": "東京"}, "succeeded", False)


def test_a_producer_needs_no_tasks_of_its_own(rig, app):
    node, producer = node_for(rig, app), Tickwork(rig.url)
    handle = producer.enqueue("echo", {"n": 1}, at=START)
    node.settle()
    assert producer.get_run(handle.id).result() == {"n": 1}
    with pytest.raises(NotFoundError, match='did you mean "echo"'):
        producer.enqueue("ecco")
    with pytest.raises(NotFoundError, match="no run 99"):
        producer.get_run(99)


def test_a_key_makes_one_run(app):
    first, again = app.enqueue("echo", key=7), app.enqueue("echo", key="7")
    assert (first.id, first.created, again.created) == (again.id, True, False)


def test_a_delayed_run_never_starts_early(rig, app):
    node = node_for(rig, app)
    handles = [app.enqueue("echo", at=at) for at in (timedelta(seconds=2), START + timedelta(seconds=2))]
    rig.run_for(1, node)
    assert [handle.state for handle in handles] == ["waiting"] * 2
    rig.run_for(1, node)
    assert [handle.state for handle in handles] == ["succeeded"] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"at": datetime.fromisoformat("2027-04-01T09:00")}, "with a time zone"),
        ({"at": 5}, "or a timedelta"),
        ({"at": timedelta.max}, "100 years"),
        ({"variables": {"when": START}}, "not JSON"),
        ({"variables": [1]}, "names with values"),
        ({"key": ""}, "idempotency key"),
    ],
)
def test_bad_arguments_enqueue_nothing(rig, app, arguments, message):
    with pytest.raises(InvalidInputError, match=message):
        app.enqueue("echo", **arguments)
    assert rig.runs() == []


def test_a_failed_or_cancelled_run_raises_with_its_reason(rig, app):
    @app.task(isolate=False)
    def broken(run):
        run.log("about to fail")
        raise KeyError("user")

    failed, cancelled = app.enqueue(broken), app.enqueue(echo)
    assert cancelled.cancel()
    node_for(rig, app).settle()
    with pytest.raises(RunFailedError, match=r"run \d+ of \"broken\" ended as failed: KeyError: 'user'") as raised:
        failed.result()
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    assert failed.output().startswith("about to fail\nTraceback")
    assert cancelled.wait().state == "cancelled"
    with pytest.raises(RunFailedError, match="cancelled by app shop"):
        cancelled.result()


def test_many_are_enqueued_in_chunks_and_a_failure_says_how_far_it_came(rig, app, monkeypatch):
    monkeypatch.setattr(link, "RUNS_PER_COMMIT", 2)
    ids = app.enqueue_many(echo, ({"n": n} for n in range(5)))
    assert [rig.run(each).variables["n"] for each in ids] == [0, 1, 2, 3, 4]
    with pytest.raises(InvalidInputError, match="The first 2 runs were enqueued"):
        app.enqueue_many(echo, [{}, {}, {}, {"n": object()}])
    assert len(rig.runs()) == 7


def test_a_hung_batch_is_stopped_and_the_others_still_run(rig, app):
    done = []

    async def devices(run):
        return range(run.variables["count"])

    @app.task(isolate=False, items=devices, batch_size=2, batch_timeout=0.3)
    async def sync(run, batch):
        if batch == [2, 3]:
            await asyncio.Event().wait()
        done.append(batch)

    handle = app.enqueue(sync, {"count": 5})
    node_for(rig, app).settle()
    run = handle.wait()
    assert (done, run.state, run.batches.done, run.batches.total) == ([[0, 1], [4]], "failed", 2, 3)


def test_every_call_has_an_async_twin(rig, app):
    async def main():
        first, second = await app.aenqueue(echo, {"n": 1}), await app.aenqueue(echo)
        assert len(await app.aenqueue_many(echo, [{}, {}])) == 2
        await app.aschedule(echo, "k", every=60)
        assert await second.acancel()
        with pytest.raises(TimeoutError):
            await first.await_end(0.01)
        node_for(rig, app).settle()
        return await first.aresult()

    assert asyncio.run(main()) == {"n": 1}
    assert app.get_schedule(echo, "k").every == 60


def test_a_relative_database_stays_where_the_app_was_made(tmp_path, monkeypatch):
    (folder := tmp_path / "a b%20?").mkdir()
    monkeypatch.chdir(folder)
    app = Tickwork("sqlite:///jobs.db")
    monkeypatch.chdir(tmp_path)
    assert app.link.installation.database.backend.file == folder / "jobs.db"


@pytest.mark.one_database
def test_a_python_step_enqueues_into_its_workers_database(rig, tickwork):
    (rig.folder / "chain.py").write_text(
        "import os, tickwork\n"
        "seen = [name for name in os.environ if name.startswith('TICKWORK_')]\n"
        "def first(run): return [tickwork.Tickwork().enqueue('second').id, seen]\n"
    )
    (rig.folder / "chain.yaml").write_text(
        "{id: first, steps: [{python: 'chain:first'}]}\n---\n{id: second, steps: [{text: done}]}"
    )
    assert tickwork("apply", rig.folder / "chain.yaml").code == 0
    assert tickwork.json("run", "first", "--wait")["result"] == [2, []]
    assert rig.run(2).workflow == "second"
