"""A day's forecast of 1,000 schedules, each with a history.

Run: python -m benchmarks.forecast
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

from tickwork.assembly import build_node
from tickwork.engine.options import NodeOptions
from tickwork.model.settings import Settings
from tickwork.operations.applying import apply_paths
from tickwork.operations.caller import local_caller
from tickwork.operations.forecast import forecast
from tickwork.operations.installation import Installation
from tickwork.operations.starting import start_runs
from tickwork.schedules.timetable import timetable

rng = random.Random(1)


def mixed():
    minute, hour = rng.randrange(60), rng.randrange(24)
    return rng.choice(
        [
            f'cron: "{minute} {hour} * * *"',
            f'cron: "{minute} {hour} * * *", timezone: Asia/Tokyo, calendar: "JP:bank", on_holiday: previous',
            f'cron: "{minute} * * * *"',
            'cron: "0 * * * *", timezone: America/New_York',
            'cron: "*/15 * * * *"',
            "every: 5m, spread: 5m",
        ]
    )


MIXES = {"daily to every 5 minutes": mixed, "every second": lambda: "every: 1s, spread: 1s"}


def measure(name, trigger, schedules, folder):
    file = folder / "workflows.yaml"
    file.write_text(
        "---\n".join(f"id: job-{n}\ntriggers: [{{{trigger()}}}]\nsteps: [{{text: done}}]\n" for n in range(schedules))
    )
    installation = Installation(Settings(db=f"sqlite:///{folder / 'tickwork.db'}"))
    caller = local_caller(installation)
    apply_paths(caller, [file])
    for n in range(schedules):
        start_runs(caller, f"job-{n}", [None] * 12)
    node = build_node(installation, NodeOptions(slots=200, fires_schedules=False))
    node.open()
    node.settle()
    node.close()
    timetable.cache_clear()
    wall, cpu = time.perf_counter(), time.process_time()
    coming = forecast(caller, slots=16)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    steady = sum(each.steady for each in coming.workflows)
    print(
        f"{name}: {coming.runs:,} runs of {schedules:,} schedules ({steady:,} steady) in {wall:.2f} s, CPU {cpu:.2f} s"
    )
    installation.database.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schedules", type=int, default=1000)
    count = parser.parse_args().schedules
    for mix, make_trigger in MIXES.items():
        with tempfile.TemporaryDirectory() as scratch:
            measure(mix, make_trigger, count, Path(scratch))
