"""`python -m faults.launcher SETUP ARGUMENT...` is `tickwork ARGUMENT...` with a clock that the harness can move."""

import json
import mmap
import os
import struct
import sys
import threading
import time
from pathlib import Path

from faults.sabotage import GUARDS


def shift_clock(path):
    """The file holds how many nanoseconds this process's date is ahead."""
    with Path(path).open("rb") as file:
        ahead = mmap.mmap(file.fileno(), 8, prot=mmap.PROT_READ)
    true_time = time.time_ns
    time.time_ns = lambda: true_time() + struct.unpack("q", ahead)[0]
    time.time = lambda: time.time_ns() / 1e9


def seem_another_machine():
    """Then nobody can see that this process is gone, and its runs have to wait for the lease."""
    from tickwork.model import processes

    processes.process_space = lambda: None


def exit_with_the_harness():
    os.read(0, 1)
    os._exit(1)


def main(setup, arguments):
    threading.Thread(target=exit_with_the_harness, daemon=True).start()
    shift_clock(setup["clock"])
    if setup["remote"]:
        seem_another_machine()
    for guard in setup["broken"]:
        GUARDS[guard]()
    from tickwork.cli.main import main as tickwork

    return tickwork(arguments)


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1]), sys.argv[2:]))
