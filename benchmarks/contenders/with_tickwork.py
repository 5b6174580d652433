"""Tickwork through its Python API, with durability, history and every watcher on."""

import math
import time

from sqlalchemy import text

from benchmarks.contenders import jobs
from benchmarks.contenders.measuring import LATENCY_PAUSE, LATENCY_SAMPLES, STARTS, p99, wait_for_starts
from benchmarks.contenders.together import run_together
from tickwork import Tickwork

IN_PROCESS_SLOTS = 500
SUSTAINED_STEP = 2500


def make_app(place, isolate):
    app = Tickwork(place if "://" in place else f"sqlite:///{place}/tickwork.db", name="benchmark")
    app.task("job", isolate=isolate)(jobs.in_child if isolate else jobs.in_process)
    return app


def node(app, isolate):
    return app.running() if isolate else app.running(slots=IN_PROCESS_SLOTS)


def query(app, sql):
    with app.link.installation.database.read() as tx:
        return tx.execute(text(sql)).scalars().all()


def last_start(app, isolate, count):
    if not isolate:
        return wait_for_starts(count)
    while query(app, "SELECT 1 FROM runs WHERE stage IS NOT NULL LIMIT 1"):
        time.sleep(0.1)
    starts = query(app, f"SELECT result FROM runs WHERE result IS NOT NULL ORDER BY id DESC LIMIT {count}")
    assert len(starts) == count
    return max(map(float, starts))


def burst(place, count, isolate):
    """Timed from the due time. Child processes start as they would by default."""
    app = make_app(place, isolate)
    with node(app, isolate):
        due = math.ceil(time.time() + 3 + count / 20_000)
        cron = time.strftime("%S %M %H * * *", time.gmtime(due))
        app.schedule_many("job", ({"key": number, "cron": cron, "timezone": "UTC"} for number in range(count)))
        assert time.time() < due
        time.sleep(due - time.time() + 0.2)
        return last_start(app, isolate, count) - due


def drain(place, count, isolate):
    """Timed from the call that starts the node, so the start of its child processes counts."""
    app = make_app(place, isolate)
    with node(app, isolate):
        pass
    app.enqueue_many("job", [None] * count)
    began = time.time()
    with node(app, isolate):
        return count / (last_start(app, isolate, count) - began)


def drain_together(url, count, processes):
    make_app(url, False).enqueue_many("job", [None] * count)
    return run_together(_work, url, count, processes)


def _work(url, go, report):
    app = make_app(url, False)
    with app.running(slots=0):
        pass
    go()
    with node(app, False):
        while not report():
            time.sleep(0.05)


def sustained(folder, seconds):
    """The most one-second schedules, in steps, that run for this long with none skipped and none a second late."""
    app, kept_up = make_app(folder, False), 0
    with node(app, False):
        while True:
            keys = range(kept_up, kept_up + SUSTAINED_STEP)
            app.schedule_many("job", ({"key": number, "every": 1} for number in keys))
            time.sleep(1.5)
            [first] = query(app, "SELECT max(id) FROM runs")
            time.sleep(seconds)
            behind = "state = 'skipped' OR started_at > due_at + 1000"
            if query(app, f"SELECT 1 FROM runs WHERE id > {first} AND ({behind}) LIMIT 1"):
                return kept_up
            kept_up += SUSTAINED_STEP
            STARTS.clear()


def enqueue(url, count):
    app = make_app(url, False)
    app.enqueue("job")
    began = time.perf_counter()
    app.enqueue_many("job", [None] * count)
    return count / (time.perf_counter() - began)


def store_schedules(folder, count):
    app = make_app(folder, False)
    app.schedule("job", "first", cron="0 0 1 1 *")
    began = time.perf_counter()
    rows = ({"key": n, "cron": f"{n % 60} {n % 24} * * *", "variables": {"number": n}} for n in range(count))
    app.schedule_many("job", rows)
    return time.perf_counter() - began


def latency(url):
    app, sent = make_app(url, False), []
    with node(app, False):
        time.sleep(1)
        for _ in range(LATENCY_SAMPLES):
            sent.append(time.time())
            app.enqueue("job")
            time.sleep(LATENCY_PAUSE)
        wait_for_starts(len(sent))
    return p99([started - at for at, started in zip(sent, STARTS, strict=True)])
