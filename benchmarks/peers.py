"""Tickwork beside its peers, in turn and in one sitting: python -m benchmarks.peers [WORD...] [--rounds 3]"""

import argparse
import statistics
from pathlib import Path
from typing import NamedTuple

from benchmarks.chart import draw
from benchmarks.trials import Trial, Trials

SCHEDULES = 10_000
JOBS = 20_000
POSTGRESQL_JOBS = 100_000


class Race(NamedTuple):
    work: str
    unit: str
    ours: list[Trial]
    peers: list[Trial]


RACES = [
    Race(
        f"burst: {SCHEDULES:,} schedules due at once on SQLite, to the last start",
        "s",
        [
            Trial("Tickwork, defaults", "with_tickwork.burst", (SCHEDULES, True)),
            Trial("Tickwork, isolate=False", "with_tickwork.burst", (SCHEDULES, False)),
        ],
        [Trial("Huey", "with_huey.burst", (SCHEDULES,)), Trial("APScheduler", "with_apscheduler.burst", (SCHEDULES,))],
    ),
    Race(
        "burst: the same on PostgreSQL",
        "s",
        [Trial("Tickwork, isolate=False", "with_tickwork.burst", (SCHEDULES, False), True)],
        [Trial("PgQueuer", "with_pgqueuer.burst", (SCHEDULES,), True)],
    ),
    Race(
        "sustained: one-second schedules on SQLite",
        "/s",
        [Trial("Tickwork, isolate=False", "with_tickwork.sustained", (4,))],
        [Trial("APScheduler", "with_apscheduler.sustained", (8,))],
    ),
    Race(
        f"drain: {JOBS:,} queued jobs on SQLite",
        "/s",
        [
            Trial("Tickwork, defaults", "with_tickwork.drain", (JOBS, True)),
            Trial("Tickwork, isolate=False", "with_tickwork.drain", (JOBS, False)),
        ],
        [Trial("Huey", "with_huey.drain", (JOBS,))],
    ),
    Race(
        f"drain: {POSTGRESQL_JOBS:,} queued jobs on PostgreSQL, two processes",
        "/s",
        [Trial("Tickwork, isolate=False", "with_tickwork.drain_together", (POSTGRESQL_JOBS, 2), True)],
        [Trial("PgQueuer", "with_pgqueuer.drain", (POSTGRESQL_JOBS, 2), True)],
    ),
    Race(
        f"enqueue: {POSTGRESQL_JOBS:,} jobs in bulk on PostgreSQL",
        "/s",
        [Trial("Tickwork", "with_tickwork.enqueue", (POSTGRESQL_JOBS,), True)],
        [Trial("PgQueuer", "with_pgqueuer.enqueue", (POSTGRESQL_JOBS,), True)],
    ),
    Race(
        f"store: {SCHEDULES:,} schedules on SQLite",
        "s",
        [Trial("Tickwork", "with_tickwork.store_schedules", (SCHEDULES,))],
        [Trial("APScheduler", "with_apscheduler.store_schedules", (SCHEDULES,))],
    ),
    Race(
        "latency: idle enqueue to start on PostgreSQL, p99",
        "ms",
        [Trial("Tickwork, isolate=False", "with_tickwork.latency", (), True)],
        [Trial("PgQueuer", "with_pgqueuer.latency", (), True)],
    ),
]


def shown(value, unit):
    return {"s": f"{value:.2f} s", "ms": f"{value * 1000:.1f} ms", "/s": f"{value:,.0f}/s"}[unit]


def run_race(trials, race, rounds):
    """Prints every figure, and returns a label and the ratio to the best peer for each of ours."""
    everyone = race.ours + race.peers
    taken = [[trials.measure(trial) for trial in everyone] for _ in range(rounds)]
    samples = dict(zip(everyone, zip(*taken, strict=True), strict=True))
    medians = {trial: statistics.median(values) for trial, values in samples.items()}
    speeds = {trial: value if race.unit == "/s" else 1 / value for trial, value in medians.items()}
    best_peer = max(race.peers, key=speeds.get)
    print(race.work)
    for trial, values in samples.items():
        spread = f"({shown(min(values), race.unit)} to {shown(max(values), race.unit)})"
        ratio = f"{speeds[trial] / speeds[best_peer]:.1f}x {best_peer.label}" if trial in race.ours else ""
        print(f"  {trial.label:<24} {shown(medians[trial], race.unit):>10} {spread:<26} {ratio}".rstrip(), flush=True)
    name = f"{race.work.partition(':')[0].capitalize()} on {'PostgreSQL' if best_peer.postgresql else 'SQLite'}"
    return [
        (f"{name}{trial.label.removeprefix('Tickwork')}, against {best_peer.label}", speeds[trial] / speeds[best_peer])
        for trial in race.ours
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the races whose title has all of these")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="write the ratios to this SVG file")
    arguments, results = parser.parse_args(), []
    with Trials() as trials:
        for race in RACES:
            if all(word in race.work for word in arguments.words):
                results += run_race(trials, race, arguments.rounds)
    if arguments.chart:
        arguments.chart.write_text(draw(results))


if __name__ == "__main__":
    main()
