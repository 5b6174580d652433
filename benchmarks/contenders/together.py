"""Several worker processes that begin at the same moment on one queue."""

import multiprocessing
import time

from benchmarks.contenders.measuring import STARTS


def run_together(work, url, count, processes):
    """Jobs a second. `work(url, go, report)` calls `go` once it has loaded, and `report` until that returns True."""
    context = multiprocessing.get_context("spawn")
    barrier, started, last = (
        context.Barrier(processes + 1),
        context.Array("l", processes),
        context.Array("d", processes),
    )
    workers = [
        context.Process(target=_worker, args=(work, url, count, index, barrier, started, last))
        for index in range(processes)
    ]
    for worker in workers:
        worker.start()
    barrier.wait()
    began = time.time()
    for worker in workers:
        worker.join()
    assert sum(started) == count
    return count / (max(last) - began)


def _worker(work, url, count, index, barrier, started, last):
    def report():
        started[index], last[index] = len(STARTS), STARTS[-1] if STARTS else 0
        return sum(started) >= count

    work(url, barrier.wait, report)
