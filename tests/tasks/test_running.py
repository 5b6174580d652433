import asyncio
import signal
import subprocess
import sys
import textwrap
import threading

import pytest

from tests.support.waiting import wait_until
from tickwork import ConflictError, Tickwork

pytestmark = pytest.mark.one_database


def script(folder, url, text):
    head = f"import os, sys, time\nfrom tickwork import *\napp = Tickwork({url!r})\n"
    (folder / "jobs.py").write_text(head + textwrap.dedent(text))
    return [sys.executable, "jobs.py"]


def test_under_async_with_coroutines_run_on_the_hosts_loop_and_finish_before_it_ends(database_url):
    app, loops = Tickwork(database_url, "host"), []

    async def main():
        started, release = asyncio.Event(), asyncio.Event()

        @app.task(isolate=False)
        async def slow(run):
            loops.append(asyncio.get_running_loop())
            started.set()
            await release.wait()

        async with app.running():
            handle = await app.aenqueue(slow)
            await started.wait()
            # This happens only if stopping leaves the loop free.
            asyncio.get_running_loop().call_later(0.05, release.set)
        assert (handle.state, loops) == ("succeeded", [asyncio.get_running_loop()])

    asyncio.run(main())


def test_past_the_grace_running_work_is_stopped_and_logged(database_url, caplog):
    app, started = Tickwork(database_url, "host"), threading.Event()

    @app.task(isolate=False)
    async def endless(run):
        started.set()
        await asyncio.Event().wait()

    with app.running(grace=0.01) as node:
        handle = app.enqueue(endless)
        assert started.wait(45)
        with pytest.raises(ConflictError, match="running already"):
            node.start()
    assert handle.state == "lost"
    assert f"endless #{handle.id} lost: its worker was shut down" in caplog.text


def test_a_start_that_is_cancelled_leaves_no_node_behind(database_url):
    app, nodes_before = Tickwork(database_url, "host"), set(threading.enumerate())

    async def main():
        entering = asyncio.create_task(app.running().__aenter__())
        await asyncio.sleep(0)
        entering.cancel()
        with pytest.raises(asyncio.CancelledError):
            await entering

    asyncio.run(main())
    wait_until(lambda: not [each for each in {*threading.enumerate()} - nodes_before if each.name == "tickwork-node"])


def test_a_script_runs_until_a_signal_with_hooks_and_does_not_repeat_its_enqueues(database_url, tmp_path):
    text = """
        seen = []

        @app.on_child_start
        def prepare():
            seen.append("child")

        @app.around_run
        def trace(run):
            seen.append(run.workflow)
            yield

        @app.task
        def first(run):
            app.enqueue("second", {"seen": seen})

        @app.task
        def second(run):
            while not os.path.exists("go"):
                time.sleep(0.01)
            return run.variables["seen"]

        app.enqueue(first)
        if __name__ == "__main__":
            app.run(slots=1)
    """
    log, producer = tmp_path / "log", Tickwork(database_url)
    with log.open("w") as file:
        process = subprocess.Popen(script(tmp_path, database_url, text), cwd=tmp_path, stderr=file)
    try:
        wait_until(lambda: "app jobs is up on" in log.read_text())
        assert producer.get_run(1).result(45) is None
        wait_until(lambda: producer.get_run(2).state == "running")
        process.send_signal(signal.SIGTERM)
        wait_until(lambda: "draining" in log.read_text())
        (tmp_path / "go").touch()
        assert process.wait(45) == 0
    finally:
        process.kill()
    assert producer.get_run(2).result() == ["child", "first"]
    assert producer.enqueue("first").id == 3


def test_a_script_with_no_main_guard_is_told_so(database_url, tmp_path):
    text = """
        @app.task
        def job(run):
            pass

        with app.running():
            print(app.enqueue(job).wait(45).reason)
    """
    printed = subprocess.check_output(script(tmp_path, database_url, text), cwd=tmp_path, text=True)
    assert 'under `if __name__ == "__main__":`' in printed
