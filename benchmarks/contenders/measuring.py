"""What the contenders share. Every job does one thing: it notes the time at which it started."""

import statistics
import time

STARTS = []
LATENCY_SAMPLES = 500
LATENCY_PAUSE = 0.01


def note_start(*_):
    STARTS.append(time.time())


def wait_for_starts(count):
    while len(STARTS) < count:
        time.sleep(0.05)
    return max(STARTS)


def p99(samples):
    return statistics.quantiles(samples, n=100)[98]
