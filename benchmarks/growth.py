"""The cost of a run as the database grows: python -m benchmarks.growth [sqlite|postgresql] [--rounds 1]

Jobs run with isolate=False, which leaves the store the largest share of the cost. It must stay within 1.5x.
"""

import argparse
from statistics import median

from benchmarks.peers import JOBS, SCHEDULES
from benchmarks.trials import Trial, Trials

DATABASES = ("sqlite", "postgresql")
# Schedules, queued jobs, runs of history, parked runs.
CASES = {
    f"base: {SCHEDULES:,} schedules, {JOBS:,} jobs": (SCHEDULES, JOBS, 0, 0),
    "ten times the size": (10 * SCHEDULES, 10 * JOBS, 0, 0),
    "a million runs of history": (SCHEDULES, JOBS, 1_000_000, 0),
    "100,000 parked runs": (SCHEDULES, JOBS, 0, 100_000),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", nargs="?", choices=DATABASES)
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    with Trials() as trials:
        for database in [arguments.database] if arguments.database else DATABASES:
            print(f"{database:<40}{'burst, a run':>20}{'drain, a run':>20}")
            base = None
            for label, sizes in CASES.items():
                trial = Trial(label, "in_a_crowd.costs", (*sizes, arguments.rounds), database == "postgresql")
                costs = [median(samples) for samples in trials.measure(trial)]
                base = base or costs
                cells = (f"{cost * 1e6:10.1f} µs{cost / least:6.2f}x" for cost, least in zip(costs, base, strict=True))
                print(f"  {label:<38}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
