"""Each example, run from a copy as its own first line says."""

import json
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.support.waiting import wait_until
from tickwork import Tickwork
from tickwork.model.runs import RunState
from tickwork.operations.runs import list_runs
from tickwork.operations.workers import list_workers

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"

pytestmark = pytest.mark.one_database


@pytest.fixture
def copy(tmp_path, database_url, monkeypatch):
    """The examples' own sqlite:///tickwork.db is then the file of `database_url`."""
    # Where gunicorn puts its control socket.
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_RUNTIME_DIR", raising=False)
    return lambda name: shutil.copytree(EXAMPLES / name, tmp_path, dirs_exist_ok=True)


def python(folder, *arguments):
    return subprocess.check_output([sys.executable, *arguments], cwd=folder, text=True)


@contextmanager
def serving(folder, command):
    """On a socket that is listening already, so that a request waits for the server."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = command.format(fd=listener.fileno()).split()
        process = subprocess.Popen([sys.executable, "-m", *arguments], cwd=folder, pass_fds=[listener.fileno()])
        port = listener.getsockname()[1]

    def ask(path, method="GET", body=None):
        data, headers = body and json.dumps(body).encode(), {"Content-Type": "application/json"}
        request = Request(f"http://127.0.0.1:{port}{path}", data, headers, method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=60) as reply:
            return json.load(reply)

    try:
        yield ask
    finally:
        process.terminate()
        try:
            process.wait(45)
        finally:
            process.kill()


def test_script(copy):
    assert python(copy("script"), "jobs.py") == "sent to user 7\n[40, 40, 20]\n"


@pytest.mark.parametrize("preload", ["", "--preload"])
def test_gunicorn(copy, database_url, preload):
    pytest.importorskip("gunicorn")
    caller = Tickwork(database_url).link.caller
    with serving(copy("gunicorn"), f"gunicorn web:application --workers 2 --bind fd://{{fd}} {preload}") as ask:
        assert ask("/hello") == "HELLO"
        wait_until(lambda: len(list_workers(caller)) == 2)
        wait_until(lambda: len(list_runs(caller, workflow="heartbeat", state=RunState.SUCCEEDED).items) >= 2)
    runs = list_runs(caller, workflow="heartbeat").items
    assert len({run.due_at for run in runs}) == len(runs)
    assert not {run.state for run in runs} & {"running", "lost", "failed"}
    assert list_workers(caller) == []


def test_fastapi(copy):
    with serving(copy("fastapi"), "uvicorn service:api --fd {fd}") as ask:
        ask("/greetings/Ana", "POST")
        assert (ask("/greetings/next"), ask("/sums/5")) == ("Hello, Ana", 10)


def test_customers(copy, tickwork):
    folder, digest = copy("customers"), "/customers/7/digest"
    assert "1 passed" in python(folder, "-m", "pytest", "-q")
    with serving(folder, "uvicorn digests:api --fd {fd}") as ask:
        chosen = ask(digest, "PUT", {"at": "07:30", "days": "MON,THU", "timezone": "Asia/Tokyo"})
        assert chosen["next_at"].endswith("T07:30:00+09:00")
        with pytest.raises(HTTPError, match="422") as refusal:
            ask(digest, "PUT", {"at": "07:30", "timezone": "Asia/Tokio"})
        with refusal.value as reply:
            assert "Asia/Tokyo" in json.load(reply)["detail"]
        assert ask(f"{digest}/send", "POST").startswith("Your digest for ")
        assert ask(f"{digest}/pause", "POST") == {"next_at": None, "paused": True}
        assert "Paused" in tickwork("why", "send-digest", "--trigger", "7").out
        assert ask(f"{digest}/resume", "POST")["paused"] is False
        assert (ask(digest, "DELETE"), ask(digest, "DELETE")) == (True, False)


def test_django(copy, tickwork):
    pytest.importorskip("django")
    place_order = (
        "from django.core.management import call_command; from django.test import Client\n"
        "call_command('migrate', run_syncdb=True, verbosity=0)\n"
        "print(Client(SERVER_NAME='localhost').post('/orders').json())"
    )
    assert python(copy("django"), "manage.py", "shell", "-v0", "-c", place_order) == "{'order': 1}\n"
    tickwork.up("worker", "--app", "mysite.jobs:app", "--slots", "1")
    producer = Tickwork(tickwork.url)
    assert producer.get_run(1).wait(45).state == "succeeded"
    assert producer.enqueue("count-confirmed").result(45) == 1
