"""A real Celery worker on a real Redis, both on loopback. Its tasks write each start to a ledger in Redis."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.waiting import free_port, wait_until
from tickwork.model.connection import Connection

PASSWORD = "p@ss/word"
_TASKS = """
import datetime, os, time
import celery, redis

app = celery.Celery(broker=os.environ["FLEET"] + "/0", backend=os.environ["FLEET"] + "/1")
ledger = redis.Redis.from_url(os.environ["FLEET"] + "/2")

@app.task(name="echo", bind=True)
def echo(self, *args, **kwargs):
    return {"args": args, "kwargs": kwargs, "on": datetime.date(2027, 3, 1), "id": self.request.id}

@app.task(name="work", bind=True)
def work(self, name, failures=0, held=False):
    ledger.set(f"{name}:pid", os.getpid())
    starts = ledger.rpush(name, self.request.id)
    while held and not ledger.exists(f"{name}:go"):
        time.sleep(0.01)
    if starts <= failures:
        raise ValueError("no stock")
    return starts
"""


class Fleet:
    def __init__(self, folder):
        import redis

        self.folder, port = folder, free_port()
        self.url = f"redis://127.0.0.1:{port}"
        self.connection = Connection("fleet", f"{self.url}/0", secret=PASSWORD, extra={"backend": f"{self.url}/1"})
        self.broker, self.backend, self.ledger = (
            redis.Redis("127.0.0.1", port, number, PASSWORD, decode_responses=True) for number in range(3)
        )
        self._processes = []
        self._start("redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--requirepass", PASSWORD)

    def start_worker(self):
        wait_until(lambda: "Ready to accept" in self._log())
        (self.folder / "fleet.py").write_text(_TASKS)
        options = "-A fleet worker -c 2 -l info --without-mingle --without-gossip --without-heartbeat"
        self._start(sys.executable, "-m", "celery", *options.split())
        wait_until(lambda: " ready." in self._log(), timeout=90)

    def starts(self, name):
        """The task's id at each start."""
        return self.ledger.lrange(name, 0, -1)

    def release(self, name):
        self.ledger.set(f"{name}:go", 1)

    def close(self):
        for process in reversed(self._processes):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _log(self):
        return (self.folder / "log").read_text()

    def _start(self, *command):
        env = {name: value for name, value in os.environ.items() if not name.startswith("CELERY_")}
        env["FLEET"] = self.url.replace("://", "://:p%40ss%2Fword@")
        with (self.folder / "log").open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = subprocess.Popen(command, cwd=self.folder, env=env, start_new_session=True, **streams)
        self._processes.append(process)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    pytest.importorskip("celery")
    if not shutil.which("redis-server"):
        pytest.skip("needs redis-server")
    fleet = Fleet(tmp_path_factory.mktemp("fleet"))
    try:
        fleet.start_worker()
        yield fleet
    finally:
        fleet.close()
