"""Tickwork's jobs, in a module that its child processes import."""

import time

from benchmarks.contenders.measuring import note_start


def in_child(run):
    # A child cannot reach the list of starts, so the time is stored as the run's result.
    return time.time()


async def in_process(run):
    note_start()
