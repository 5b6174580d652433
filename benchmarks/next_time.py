"""Next cron time on fresh instants, beside cronsim, croniter and APScheduler; and what a calendar adds.

Run: python -m benchmarks.next_time
"""

import argparse
import random
import time
from datetime import datetime
from zoneinfo import ZoneInfo

from apscheduler.triggers.cron import CronTrigger
from croniter import croniter
from cronsim import CronSim

from tickwork import Cron
from tickwork.schedules.calendars import Calendar
from tickwork.schedules.timetable import Timetable
from tickwork.schedules.timing import Timing

EXPRESSIONS = ["* * * * *", "*/5 * * * *", "0 * * * *", "30 2 * * *", "*/20 9-17 * * MON-FRI", "0 10 25 * *"]
ROUNDS = 5
FIRST, LAST = 1_767_225_600, 2_082_758_400  # 2026 to 2035
rng = random.Random(1)


def tickwork(expression, zone):
    return Cron(expression, zone).next_after


def cronsim(expression, zone):
    # cronsim parses in its constructor. Moving one iterator keeps that out of its time.
    iterator = CronSim(expression, datetime.now(zone))
    naive = iterator.dt.tzinfo is None

    def next_after(moment):
        iterator.dt = moment.replace(tzinfo=None) if naive else moment
        return next(iterator)

    return next_after


def croniter_(expression, zone):
    iterator = croniter(expression, datetime.now(zone))
    return lambda moment: iterator.get_next(datetime, moment)


def apscheduler(expression, zone):
    trigger = CronTrigger.from_crontab(expression, zone)
    return lambda moment: trigger.get_next_fire_time(None, moment)


def rates(contenders, make_input, calls):
    """Calls a second of processor time: each contender's best round, taking turns on inputs new to all."""
    best = dict.fromkeys(contenders, 0.0)
    for _ in range(ROUNDS):
        inputs = [make_input(rng.randrange(FIRST, LAST)) for _ in range(calls)]
        for name, functions in contenders.items():
            started = time.process_time()
            for function in functions:
                for value in inputs:
                    function(value)
            best[name] = max(best[name], calls * len(functions) / (time.process_time() - started))
    return best


def compare_with_peers(zone, calls):
    makers = {"Tickwork": tickwork, "cronsim": cronsim, "croniter": croniter_, "APScheduler": apscheduler}
    contenders = {name: [make(expression, zone) for expression in EXPRESSIONS] for name, make in makers.items()}
    found = rates(contenders, lambda second: datetime.fromtimestamp(second, zone), calls)
    listed = ", ".join(f"{name} {rate:,.0f}/s" for name, rate in found.items())
    print(f"{zone}: {listed}; {found.pop('Tickwork') / max(found.values()):.1f}x the fastest peer")


def compare_calendars(calls):
    bank = Calendar.builtin("JP:bank")
    variants = {"plain": {}} | {way: {"calendar": bank, "on_holiday": way} for way in ("skip", "previous", "next")}
    contenders = {
        name: [Timetable(Timing(cron=cron, timezone="Asia/Tokyo", **options)).next_run_after for cron in EXPRESSIONS]
        for name, options in variants.items()
    }
    found = rates(contenders, lambda second: second * 1000, calls)
    plain = found.pop("plain")
    print("JP:bank, cost against no calendar:", ", ".join(f"{way} {plain / rate:.2f}x" for way, rate in found.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1000, help="instants in each round")
    calls = parser.parse_args().calls
    compare_with_peers(ZoneInfo("UTC"), calls)
    compare_with_peers(ZoneInfo("America/New_York"), calls)
    compare_calendars(calls)
