"""For each line "STAGE NOW" on standard input, polls in a new process that gets `kill -9` at that stage."""

import os
import signal
import sys

import tickwork.network.http  # noqa: F401 - once, instead of in every child
from tickwork.engine.options import NodeOptions
from tickwork.engine.polling import poll
from tickwork.engine.polling.poller import Poller
from tickwork.model.clock import ManualClock
from tickwork.sources.json_api import JsonSource
from tickwork.store import polls, seen_keys
from tickwork.store.database import Database

# The process dies when this function has returned this many times.
STAGES = {
    "leasing": (polls, "lease_due", 1),
    "leased": (poll, "app_trigger_of", 1),
    "fetching": (JsonSource, "request", 1),
    "fetched": (JsonSource, "poll", 1),
    "keys-written": (seen_keys, "remember", 1),
    "runs-written": (poll, "take_in", 1),
    "first-part-committed": (poll, "store_files", 2),
    "cursor-written": (polls, "record_success", 1),
    "committed": (poll.Poll, "run", 1),
}


def poll_and_die(url, stage, now):
    owner, name, times = STAGES[stage]
    original, results = getattr(owner, name), []

    def fatal(*arguments, **options):
        results.append(original(*arguments, **options))
        if len(results) == times:
            os.kill(os.getpid(), signal.SIGKILL)
        return results[-1]

    setattr(owner, name, fatal)
    poll.ITEMS_PER_COMMIT = 2
    Poller(Database(url, ManualClock(int(now))), NodeOptions()).settle()


if __name__ == "__main__":
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            poll_and_die(sys.argv[1], *line.split())
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
