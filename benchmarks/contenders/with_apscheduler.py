"""APScheduler 3 on SQLite in WAL with full sync, told never to drop a late job."""

import logging
import time
from datetime import UTC, datetime

from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler
from sqlalchemy import create_engine, event

from benchmarks.contenders.measuring import STARTS, note_start, wait_for_starts

SUSTAINED_SCHEDULES = 5000


def _paused_scheduler(folder):
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    engine = create_engine(f"sqlite:///{folder}/apscheduler.db")
    event.listen(engine, "connect", lambda db, _: db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL"))
    stores = {"default": SQLAlchemyJobStore(engine=engine)}
    scheduler = BackgroundScheduler(jobstores=stores, job_defaults={"misfire_grace_time": None}, timezone=UTC)
    scheduler.start(paused=True)
    return scheduler


def burst(folder, count):
    scheduler = _paused_scheduler(folder)
    for _ in range(count):
        scheduler.add_job(note_start, "cron", month=1, day=1, next_run_time=datetime.now(UTC))
    began = time.time()
    scheduler.resume()
    return wait_for_starts(count) - began


def sustained(folder, seconds):
    """Starts a second with more one-second schedules than it can serve, which is an upper bound."""
    scheduler = _paused_scheduler(folder)
    for _ in range(SUSTAINED_SCHEDULES):
        scheduler.add_job(note_start, "interval", seconds=1)
    scheduler.resume()
    time.sleep(2)
    before = len(STARTS)
    time.sleep(seconds)
    return (len(STARTS) - before) / seconds


def store_schedules(folder, count):
    scheduler = _paused_scheduler(folder)
    began = time.perf_counter()
    for number in range(count):
        scheduler.add_job(note_start, "cron", [number], id=str(number), minute=number % 60, hour=number % 24)
    return time.perf_counter() - began
