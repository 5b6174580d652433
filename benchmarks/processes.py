"""The `tickwork` command as a real process, and what it costs. Linux only, since it reads /proc."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import text

from tickwork.model.settings import Settings
from tickwork.operations.caller import local_caller
from tickwork.operations.installation import Installation

TICKWORK = str(Path(sys.executable).with_name("tickwork"))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float

    def __str__(self):
        return f"{self.seconds:8.3f} s   CPU {self.cpu_seconds:7.3f} s"


class Place:
    """A folder, with a SQLite database in it."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        self.url = f"sqlite:///{self.folder}/tickwork.db"
        # An installed package has its bytecode.
        self._env = {**os.environ, "TICKWORK_DB": self.url, "TICKWORK_PORT": "0", "PYTHONDONTWRITEBYTECODE": ""}

    def caller(self):
        return local_caller(Installation(Settings(db=self.url)))

    def spawn(self, *arguments, **streams):
        return subprocess.Popen([TICKWORK, *map(str, arguments)], env=self._env, cwd=self.folder, **streams)

    def command(self, *arguments):
        with (self.folder / "command.log").open("w+") as log:
            began = time.perf_counter()
            process = self.spawn(*arguments, stdout=subprocess.DEVNULL, stderr=log)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            assert process.returncode == 0, Path(log.name).read_text()
        return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime)

    @contextmanager
    def node(self, *arguments):
        """`serve` or `worker`, once it says that it is up."""
        path, began = self.folder / "node.log", time.perf_counter()
        with path.open("wb") as log:
            process = self.spawn(*arguments, stderr=log)
        try:
            while "up on" not in (said := path.read_text()):
                assert process.poll() is None, said
                time.sleep(0.05)
            port = re.search(r"listening on http://[^:]+:(\d+)", said)
            yield Up(process.pid, port and int(port[1]), Cost(time.perf_counter() - began, cpu_seconds(process.pid)))
        finally:
            process.terminate()
            process.wait()


class Up(NamedTuple):
    pid: int
    port: int | None
    start: Cost


def family(pid):
    """The process and its descendants."""
    children = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            children += map(int, listing.read_text().split())
    return [pid, *(each for child in children for each in family(child))]


def _total(pid, read):
    total = 0
    for each in family(pid):
        with suppress(OSError):
            total += read(each)
    return total


def cpu_seconds(pid):
    """Of the living family. /proc counts in ticks, too coarse for an idle node, so each one's own clock is read."""
    return _total(pid, lambda each: time.clock_gettime((~each << 3) | 2))


def memory(pid):
    """The family's resident memory. A library's pages count for each process, so their part is shown too."""

    def mebibytes(field):
        pages = _total(pid, lambda each: int(Path(f"/proc/{each}/statm").read_text().split()[field]))
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    return f"{mebibytes(1):.1f} MiB, of which {mebibytes(2):.1f} are shared files"


def query(caller, sql):
    with caller.database.read() as tx:
        return tx.execute(text(sql)).all()


def wait_until_drained(caller):
    while query(caller, "SELECT 1 FROM runs WHERE stage IS NOT NULL LIMIT 1"):
        time.sleep(0.05)
    assert not query(caller, "SELECT reason FROM runs WHERE state = 'failed' LIMIT 1")
