"""Huey on SQLite with fsync on. One worker thread is its fastest setting, and its idle back-off is turned down."""

import time

from huey import SqliteHuey, crontab

from benchmarks.contenders.measuring import note_start, wait_for_starts


def _last_start(huey, count):
    consumer = huey.create_consumer(workers=1, initial_delay=0.001, max_delay=0.005, check_worker_health=False)
    began = time.time()
    consumer.start()
    seconds = wait_for_starts(count) - began
    consumer.stop(graceful=True)
    return seconds


def burst(folder, count):
    """Huey keeps schedules in memory and checks them once a minute, so this is timed from that check."""
    huey = SqliteHuey(filename=f"{folder}/huey.db", fsync=True)
    for number in range(count):
        huey.periodic_task(crontab(), name=f"job-{number}")(note_start)
    return _last_start(huey, count)


def drain(folder, count):
    huey = SqliteHuey(filename=f"{folder}/huey.db", fsync=True)
    job = huey.task()(note_start)
    for _ in range(count):
        job()
    return count / _last_start(huey, count)
