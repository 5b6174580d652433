"""Jobs for the nodes' Python children. They write the same ledger as job.sh."""

import os
import resource
import time
from pathlib import Path

WORKER = os.getppid()
# A file-size limit is meant for the node alone.
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.getrlimit(resource.RLIMIT_FSIZE)[1],) * 2)
LEDGER = os.open("../ledger", os.O_WRONLY | os.O_APPEND)


def note(event, run, part):
    label = f"{run.workflow}|{run.trigger or ''}|{run.id}|{run.attempt}|{run.due_at.isoformat()}|{part}"
    os.write(LEDGER, f"{event}|{label}|{os.getpid()}|{WORKER}|{time.time():.6f}\n".encode())


def work(run, part=0):
    note("begin", run, part)
    for _ in range(run.variables.get("ticks", 0)):
        if Path("../calm").exists():
            break
        time.sleep(0.1)
        note("alive", run, part)
    if run.variables.get("fails_once_at") == part and run.attempt == 1:
        raise RuntimeError("the first attempt fails here")
    note("end", run, part)


def bad_result(run):
    note("begin", run, 0)
    return object()
