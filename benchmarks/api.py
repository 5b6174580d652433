"""The API of a real `tickwork serve` over a million runs: `python -m benchmarks.api [--db URL]`.

It times each list and detail request, then measures how late schedules start with and without API load.
A database that is given keeps its history, so a second measurement need not build it again.
"""

import argparse
import http.client
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.history import build_history, workflow_name
from tickwork.model.roles import Role
from tickwork.model.settings import Settings
from tickwork.operations.accounts import create_token
from tickwork.operations.caller import Caller, local_caller
from tickwork.operations.editing import create_workflow, delete_workflow
from tickwork.operations.installation import Installation
from tickwork.operations.paging import walk
from tickwork.operations.runs import list_runs
from tickwork.operations.workflows import workflow_ids

V1 = "/api/v1"


class Client:
    def __init__(self, port: int, token: str) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port)
        self._headers = {"Authorization": f"Bearer {token}"}

    def time(self, path: str, method: str = "GET") -> float:
        """Milliseconds."""
        began = time.perf_counter()
        self._connection.request(method, path, headers=self._headers)
        reply = self._connection.getresponse()
        body = reply.read()
        assert reply.status < 300, (path, body)
        return (time.perf_counter() - began) * 1000


def requests(workflows: int, runs: int) -> dict[str, Callable[[], str]]:
    chance = random.Random(1)
    busiest, quietest = workflow_name(0), workflow_name(workflows - 1)

    def some_workflow() -> str:
        return workflow_name(chance.randrange(workflows))

    return {
        "workflows": lambda: f"{V1}/workflows?cursor={some_workflow()}",
        "workflows, searched": lambda: f"{V1}/workflows?search=number+{chance.randrange(workflows)}",
        "workflow": lambda: f"{V1}/workflows/{some_workflow()}",
        "preview": lambda: f"{V1}/workflows/{some_workflow()}/triggers/daily/preview",
        "runs": lambda: f"{V1}/runs",
        "runs, far back": lambda: f"{V1}/runs?cursor={chance.randrange(100, runs)}",
        "runs, failed": lambda: f"{V1}/runs?state=failed",
        "runs, in a state that none has": lambda: f"{V1}/runs?state=lost",
        "runs, running": lambda: f"{V1}/runs?state=running",
        "runs of a workflow": lambda: f"{V1}/runs?workflow={some_workflow()}",
        "runs of the busiest trigger": lambda: f"{V1}/runs?workflow={busiest}&trigger=daily",
        "failures of the quietest workflow": lambda: f"{V1}/runs?workflow={quietest}&state=failed",
        "run": lambda: f"{V1}/runs/{chance.randrange(1, runs)}",
        "output": lambda: f"{V1}/runs/{chance.randrange(1, runs // 10) * 10}/output",
        "queue": lambda: f"{V1}/queue",
        "workers": lambda: f"{V1}/workers",
        "metrics": lambda: "/metrics",
    }


@contextmanager
def serve(url: str, folder: Path) -> Iterator[int]:
    log = folder / "serve.log"
    with log.open("wb") as file:
        command = [sys.executable, "-m", "tickwork", "serve", "--port", "0"]
        process = subprocess.Popen(command, env={**os.environ, "TICKWORK_DB": url}, stderr=file)
    try:
        while "up on" not in (text := log.read_text()):
            assert process.poll() is None, text
            time.sleep(0.1)
        yield int(re.findall(r"listening on http://[^:]+:(\d+)", text)[0])
    finally:
        process.terminate()
        process.wait()


def summary(values: list[float]) -> str:
    ordered = sorted(values)
    return "  ".join(
        f"{name} {ordered[min(int(len(ordered) * share), len(ordered) - 1)]:7.1f} ms"
        for name, share in (("p50", 0.5), ("p95", 0.95), ("max", 1))
    )


def measure_lateness(caller: Caller, schedules: int, seconds: float, loads: list[Callable[[], object]]) -> str:
    """Of `schedules` that are all due every second, while each of the `loads` is repeated without a pause."""
    name, done, answered = f"tick-{time.time_ns()}", threading.Event(), []

    def repeat(load: Callable[[], object]) -> None:
        while not done.is_set():
            answered.append(load())

    triggers = [{"id": f"t{number}", "every": 1, "overlap": "allow"} for number in range(schedules)]
    create_workflow(caller, {"id": name, "triggers": triggers, "steps": [{"text": "tick"}]})
    time.sleep(1)
    threads = [threading.Thread(target=repeat, args=[load]) for load in loads]
    began = time.time()
    for thread in threads:
        thread.start()
    time.sleep(seconds)
    done.set()
    for thread in threads:
        thread.join()
    time.sleep(1)
    delete_workflow(caller, name)
    runs = [
        run for run in walk(partial(list_runs, caller, workflow=name)) if 0 < run.due_at.timestamp() - began < seconds
    ]
    late = [(run.started_at - run.due_at).total_seconds() * 1000 for run in runs if run.started_at]
    return f"{summary(late)}  {len(late)} of {len(runs)} started, {len(answered) / seconds:.0f} requests/s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db")
    for option, default in {"workflows": 1000, "runs": 1_000_000, "repeats": 100, "clients": 16, "seconds": 10}.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        url = arguments.db or f"sqlite:///{folder}/tickwork.db"
        caller = local_caller(Installation(Settings(db=url)))
        if workflow_name(0) not in workflow_ids(caller):
            build_history(caller, arguments.workflows, arguments.runs)
        token = create_token(caller, "benchmark", Role.OPERATOR).token
        paths = requests(arguments.workflows, arguments.runs)
        with serve(url, Path(folder)) as port:
            client = Client(port, token)
            for name, path in paths.items():
                print(f"{name:36}{summary([client.time(path()) for _ in range(arguments.repeats)])}")

            def read(client: Client) -> float:
                return client.time(random.choice(list(paths.values()))())

            def start(client: Client) -> float:
                return client.time(f"{V1}/workflows/{workflow_name(1)}/runs", "POST")

            for schedules in (1, 200):
                for name, load in (("no load", None), ("readers", read), ("starters", start)):
                    loads = [partial(load, Client(port, token)) for _ in range(arguments.clients)] if load else []
                    figures = measure_lateness(caller, schedules, arguments.seconds, loads)
                    print(f"{f'lateness, {schedules} a second, {name}':36}{figures}")


if __name__ == "__main__":
    main()
