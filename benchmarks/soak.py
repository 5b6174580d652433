"""Keeps `tickwork serve` at 1,000 runs a second with pruning on, and says whether what it uses has levelled off."""

import argparse
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sqlalchemy import text

from tests.support.postgresql import Postgresql, find_programs
from tickwork import Tickwork
from tickwork.store.database import Database

KEEP_RUNS = "1m"
# Pruning comes in rounds, so a minute's figure is the peak of several looks.
LOOKS_PER_MINUTE = 12
# The history takes this long to fill, and three more minutes are the least that can be compared.
WARM_UP_MINUTES = 3
GROWTH_ALLOWED = 0.05


class Minute(NamedTuple):
    runs_per_second: float
    memory_mb: float
    open_files: float
    rows: float
    database_mb: float
    late_p99_ms: float
    late_most_ms: float


# Changes smaller than these are noise, however small the figure.
NOISE = {"memory_mb": 2, "open_files": 3, "rows": 0, "database_mb": 2, "late_p99_ms": 25}

app = Tickwork(name="soak")


@app.task("job", isolate=False)
async def job(run):
    pass


def query(database, sql, **parameters):
    with database.read() as tx:
        return tx.execute(text(sql), parameters).scalars().all()


def look(database, pid):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    if file := database.backend.file:
        size = sum(path.stat().st_size for path in (file, Path(f"{file}-wal")) if path.exists())
    else:
        [size] = query(database, "SELECT pg_database_size(current_database())")
    [rows] = query(database, "SELECT count(*) FROM runs")
    return int(status["VmRSS"].split()[0]) / 1024, len(list(Path(f"/proc/{pid}/fd").iterdir())), rows, size / 2**20


def watch_minute(database, node, began):
    looks, lateness = [], []
    for number in range(LOOKS_PER_MINUTE):
        since, until = (began + 60_000 * each // LOOKS_PER_MINUTE for each in (number, number + 1))
        # A second more, for claims that are still being committed.
        time.sleep(max(until / 1000 + 1 - time.time(), 0))
        if node.poll() is not None:
            sys.exit(f"the node exited with status {node.returncode}")
        looks.append(look(database, node.pid))
        started = "SELECT started_at - due_at FROM runs WHERE started_at >= :since AND started_at < :until"
        lateness += query(database, started, since=since, until=until)
    if not lateness:
        sys.exit("no run started for a whole minute")
    lateness.sort()
    peaks = map(max, zip(*looks, strict=True))
    return Minute(len(lateness) / 60, *peaks, lateness[len(lateness) * 99 // 100], lateness[-1])


def verdicts(minutes):
    """For each figure: the medians of the last two thirds of the time after the warm-up, and whether it is level."""
    third = (len(minutes) - WARM_UP_MINUTES) // 3
    for name, noise in NOISE.items():
        figures = [getattr(minute, name) for minute in minutes]
        before, after = median(figures[-2 * third : -third]), median(figures[-third:])
        yield name, before, after, after - before <= max(before * GROWTH_ALLOWED, noise)


def new_database(kind, stack):
    if kind == "sqlite":
        return f"sqlite:///{stack.enter_context(TemporaryDirectory())}/tickwork.db"
    server = Postgresql(find_programs() or sys.exit("PostgreSQL is not installed"), durable=True)
    stack.callback(server.remove)
    return server.url()


def start_node(url, rate, stack):
    os.environ.update(TICKWORK_DB=url, TICKWORK_KEEP_RUNS=KEEP_RUNS, TICKWORK_KEY="only for this benchmark")
    app.schedule_many("job", ({"key": number, "every": 1} for number in range(rate)))
    serve = ["serve", "--app", "benchmarks.soak:app", "--port", "0", "--slots", "500"]
    node = stack.enter_context(subprocess.Popen([sys.executable, "-m", "tickwork", *serve], stderr=subprocess.DEVNULL))
    stack.callback(node.kill)
    return node


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--rate", type=int, default=1000, help="schedules that are all due every second")
    options = parser.parse_args()
    minutes = []
    with ExitStack() as stack:
        url = new_database(options.database, stack)
        node = start_node(url, options.rate, stack)
        stack.callback((database := Database(url)).close)
        began = int(time.time()) * 1000
        print("minute", *(f"{name.replace('_', ' '):>15}" for name in Minute._fields))
        for number in range(options.minutes):
            minutes.append(watch_minute(database, node, began + number * 60_000))
            print(f"{number + 1:>6}", *(f"{figure:>15,.0f}" for figure in minutes[-1]), flush=True)
    if len(minutes) < WARM_UP_MINUTES + 3:
        print(f"It takes {WARM_UP_MINUTES + 3} minutes to tell whether anything levels off.")
        return 0
    found = list(verdicts(minutes))
    for name, before, after, is_level in found:
        print(f"{name.replace('_', ' ')}: {before:,.0f}, then {after:,.0f}: {'level' if is_level else 'STILL RISING'}")
    kept = sum(minute.runs_per_second for minute in minutes[1:]) / (len(minutes) - 1) / options.rate
    print(f"after the first minute, {kept:.2%} of the due times were started")
    return 0 if kept >= 0.99 and all(is_level for *_, is_level in found) else 1


if __name__ == "__main__":
    sys.exit(main())
