"""What Tickwork costs beside the work itself: python -m benchmarks.footprint [shell|lateness|idle|start]..."""

import argparse
import http.client
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

from benchmarks.contenders.measuring import p99
from benchmarks.processes import Place, cpu_seconds, memory, query, wait_until_drained
from tickwork.operations.editing import create_workflow
from tickwork.operations.starting import start_runs

SLOTS = 16
SPAWNS = 3000
LATENESS_SECONDS = 30
# Each is due once a second, at a moment of its own, so that no two start together.
LONE_SCHEDULES = 10
IDLE_SECONDS = 30
STARTS = 11
HEAVY = {
    *("aiosmtplib", "alembic", "fastapi", "httpx2", "imapclient", "jinja2"),
    *("psycopg", "pydantic", "pysqlite3", "smtplib", "sqlalchemy", "sqlite3", "starlette", "uvicorn"),
}


def bare_spawns(arguments):
    """A second, with as many at once as a worker has slots. No output is read, and nothing is written down."""
    env, began = dict(os.environ), time.perf_counter()
    for number in range(SPAWNS + SLOTS):
        if number >= SLOTS:
            os.wait()
        if number < SPAWNS:
            os.posix_spawn(arguments[0], arguments, env)
    return SPAWNS / (time.perf_counter() - began)


def shell(place):
    caller = place.caller()
    bash = [shutil.which("bash"), "--norc", "-o", "pipefail", "-c", "/bin/true"]
    same, least = bare_spawns(bash), bare_spawns(["/bin/true"])
    print(f"bare spawning: bash -c /bin/true {same:,.0f}/s, /bin/true {least:,.0f}/s")
    with place.node("worker", "--slots", SLOTS) as node:
        for kind, program, bare in (("shell", "/bin/true", same), ("command", ["/bin/true"], least)):
            create_workflow(caller, {"id": kind, "steps": [{kind: program}]})
            cpu = cpu_seconds(node.pid)
            first = start_runs(caller, kind, [None] * SPAWNS)[0]
            wait_until_drained(caller)
            cpu = cpu_seconds(node.pid) - cpu
            [(took,)] = query(caller, f"SELECT max(finished_at) - min(started_at) FROM runs WHERE id >= {first}")
            rate = SPAWNS / took * 1000
            print(
                f"{kind} runs: {rate:,.0f}/s, {rate / bare:.0%} of bare spawning of the same program, "
                f"{rate / least:.0%} of /bin/true; the worker's CPU {cpu / SPAWNS * 1000:.2f} ms a run"
            )


def lateness(place):
    """To the moment at which the task's own code reads the clock, so the commit of its attempt counts."""
    (place.folder / "lone.py").write_text(
        "import time\nfrom datetime import UTC, datetime\nfrom tickwork import Tickwork\n"
        "app = Tickwork(name='lone')\n"
        "async def late(run): return time.time() - run.due_at.timestamp()\n"
        f"for n in range({LONE_SCHEDULES}):\n"
        f"    start = datetime.fromtimestamp(1e9 + n / {LONE_SCHEDULES}, UTC)\n"
        "    app.task(f'lone-{n}', every=1, start=start, isolate=False)(late)\n"
    )
    with place.node("serve", "--app", "lone:app"):
        since = time.time() * 1000 + 1000
        time.sleep(LATENESS_SECONDS + 1)
    rows = query(place.caller(), f"SELECT result, due_at FROM runs WHERE due_at > {since} AND state = 'succeeded'")
    assert len({due_at for _, due_at in rows}) == len(rows)
    late = [float(result) * 1000 for result, _ in rows]
    figures = f"p50 {statistics.median(late):.1f} ms, p99 {p99(late):.1f} ms, most {max(late):.1f} ms"
    print(f"a lone schedule's lateness under serve: {figures}, of {len(late)} starts")


def idle(place):
    """With a daily schedule stored, a shell run behind it, and the console's first page served."""
    caller = place.caller()
    create_workflow(caller, {"id": "daily", "triggers": [{"every": "1d"}], "steps": [{"shell": "true"}]})
    other = Place(place.folder / "other")
    with place.node("serve") as serve, other.node("worker") as worker:
        start_runs(caller, "daily", [None])
        browser = http.client.HTTPConnection("127.0.0.1", serve.port)
        browser.request("GET", "/sign-in")
        assert browser.getresponse().status == 200
        browser.close()
        time.sleep(3)
        nodes = {"serve": serve, "worker": worker}
        before = {name: cpu_seconds(node.pid) for name, node in nodes.items()}
        time.sleep(IDLE_SECONDS)
        for name, node in nodes.items():
            share = (cpu_seconds(node.pid) - before[name]) / IDLE_SECONDS
            print(f"idle {name}: {share:.2%} of a core, {memory(node.pid)}; up after {node.start}")


def start(place):
    for arguments in (["--help"], ["next", "0 10 25 * *", "--tz", "Asia/Tokyo"]):
        seconds, cpu = map(statistics.median, zip(*(place.command(*arguments) for _ in range(STARTS)), strict=True))
        print(f"tickwork {arguments[0]}: {seconds * 1000:.0f} ms, CPU {cpu * 1000:.0f} ms")
    script = "import sys; before = set(sys.modules); import tickwork; print(*set(sys.modules) - before)"
    loaded = {name.partition(".")[0] for name in subprocess.getoutput(f'"{sys.executable}" -c "{script}"').split()}
    packages = ", ".join(sorted(name for name in loaded - sys.stdlib_module_names if not name.startswith("_")))
    print(f"import tickwork loads: {packages}; of web, mail and database: {', '.join(loaded & HEAVY) or 'none'}")


PARTS = {part.__name__: part for part in (shell, lateness, idle, start)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="default: all")
    for name in parser.parse_args().parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Place(folder))
