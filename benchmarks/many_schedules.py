"""Stores 200,000 per-customer schedules with `schedule_many`, then measures a node that holds them."""

import argparse
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tickwork import Tickwork

ZONES = [
    *("Asia/Tokyo", "Asia/Shanghai", "Asia/Kolkata", "Europe/Paris", "Europe/London", "UTC"),
    *("America/New_York", "America/Los_Angeles", "America/Sao_Paulo", "Australia/Sydney"),
]


async def digest(run):
    pass


def make_app(url):
    app = Tickwork(url, name="benchmark")
    app.task("digest", isolate=False)(digest)
    return app


def rows(count):
    """Any minute of the day in ten zones: 14,400 distinct timings."""
    choose = random.Random(0)
    for user in range(count):
        cron = f"{choose.randrange(60)} {choose.randrange(24)} * * *"
        yield {"key": f"user-{user}", "cron": cron, "timezone": choose.choice(ZONES), "variables": {"user": user}}


def store(app, what, count):
    started, cpu = time.perf_counter(), time.process_time()
    stored = app.schedule_many("digest", rows(count))
    print(f"{what}: {stored:,} in {time.perf_counter() - started:.2f} s ({time.process_time() - cpu:.2f} s of CPU)")


def hold(url, seconds):
    with make_app(url).running():
        time.sleep(seconds)
        # Not getrusage, whose peak is inherited from the process that started this one.
        status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    print(f"a node holding them for {seconds:g} s: at most {int(status['VmHWM'].split()[0]) / 1024:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200_000)
    parser.add_argument("--seconds", type=float, default=65, help="how long the node runs; some fire every minute")
    parser.add_argument("--db", help="an empty database; default: a temporary SQLite file")
    parser.add_argument("--hold", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.hold:
        return hold(options.db, options.seconds)
    with TemporaryDirectory() as folder:
        url = options.db or f"sqlite:///{folder}/tickwork.db"
        app = make_app(url)
        app.get_schedule("digest", "opens-the-database")
        store(app, "stored", options.count)
        store(app, "stored again, unchanged", options.count)
        node = [sys.executable, "-m", "benchmarks.many_schedules", "--hold", "--db", url]
        subprocess.run([*node, "--seconds", str(options.seconds)], check=True)
    return None


if __name__ == "__main__":
    main()
