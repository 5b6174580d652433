"""PgQueuer on asyncpg and uvloop, with batches of 500 for throughput."""

import asyncio
import functools
import time

import asyncpg
import uvloop
from pgqueuer import AsyncpgDriver, PgQueuer, Queries

from benchmarks.contenders.measuring import LATENCY_PAUSE, LATENCY_SAMPLES, STARTS, note_start, p99
from benchmarks.contenders.together import run_together


def blocking(function):
    return functools.wraps(function)(lambda *arguments: uvloop.run(function(*arguments)))


async def _queries(url):
    queries = Queries(AsyncpgDriver(await asyncpg.connect(url)))
    await queries.install()
    return queries


async def _queuer(url):
    queuer = PgQueuer(AsyncpgDriver(await asyncpg.connect(url)))
    queuer.entrypoint("job")(_job)
    return queuer


async def _job(_):
    note_start()


async def _until(condition):
    while not condition():
        await asyncio.sleep(0.05)


@blocking
async def burst(url, count):
    """Timed from the moment at which its stored schedules are all due, and its loop looks."""
    queries = await _queries(url)
    scheduler = (await _queuer(url)).sm
    for number in range(count):
        scheduler.schedule(f"job-{number}", "0 0 1 1 *")(_job)
    fetch, began = scheduler.queries.fetch_schedule, []

    async def make_due_and_fetch(entrypoints):
        if not began:
            await queries.driver.execute("UPDATE pgqueuer_schedules SET next_run = now() - interval '1 second'")
            began.append(time.time())
        return await fetch(entrypoints)

    scheduler.queries.fetch_schedule = make_due_and_fetch
    running = asyncio.create_task(scheduler.run())
    await _until(lambda: len(STARTS) >= count or running.done())
    return max(STARTS) - began[0]


async def _enqueue(queries, count):
    for _ in range(count // 5000):
        await queries.enqueue(["job"] * 5000, [None] * 5000, [0] * 5000)


@blocking
async def enqueue(url, count):
    queries = await _queries(url)
    began = time.perf_counter()
    await _enqueue(queries, count)
    return count / (time.perf_counter() - began)


def drain(url, count, processes):
    async def fill():
        await _enqueue(await _queries(url), count)

    uvloop.run(fill())
    return run_together(_work, url, count, processes)


@blocking
async def _work(url, go, report):
    queuer = await _queuer(url)
    go()
    running = asyncio.create_task(queuer.qm.run(batch_size=500))
    await _until(lambda: report() or running.done())


@blocking
async def latency(url):
    queries = await _queries(url)
    running = asyncio.create_task((await _queuer(url)).qm.run())
    await asyncio.sleep(1)
    sent = []
    for _ in range(LATENCY_SAMPLES):
        sent.append(time.time())
        await queries.enqueue("job", None)
        await asyncio.sleep(LATENCY_PAUSE)
    await _until(lambda: len(STARTS) >= len(sent) or running.done())
    return p99([started - at for at, started in zip(sent, STARTS, strict=True)])
