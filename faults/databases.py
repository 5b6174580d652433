"""The harness's own databases, and what can befall each."""

import os
import resource
import signal
import subprocess
from contextlib import closing, contextmanager, suppress

import pysqlite3.dbapi2 as sqlite

from faults.processes import children_of, living_processes
from tests.support.postgresql import Postgresql
from tests.support.waiting import wait_until

DISK_MEGABYTES = 256
FILE_LIMIT_BYTES = 4096


class KillablePostgresql(Postgresql):
    def kill(self):
        """SIGKILL for the server and all its processes."""
        # Stopped first, so that it starts no more.
        self._process.send_signal(signal.SIGSTOP)
        children = children_of(self._process.pid)
        for pid in children:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        wait_until(lambda: not any(pid in children for pid, _ in living_processes()))


class SqliteFile:
    """On a small tmpfs of its own, where mounting is permitted."""

    def __init__(self, folder, may_mount):
        self._folder = folder
        self._path = folder / "tickwork.db"
        self.url = f"sqlite:///{self._path}"
        folder.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", f"size={DISK_MEGABYTES}m", "tickwork-faults", folder]
        self.is_mounted = may_mount and os.geteuid() == 0 and subprocess.run(mount, capture_output=True).returncode == 0

    def remove(self):
        if self.is_mounted:
            subprocess.run(["umount", "--lazy", self._folder], check=True)

    @contextmanager
    def write_lock(self):
        with self._connect(timeout=30) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield

    def full_disk(self, pids):
        return self._filled() if self.is_mounted else _file_size_limit(pids)

    @contextmanager
    def _filled(self):
        # Otherwise commits would go on in the room that the log already has.
        with suppress(sqlite.OperationalError), self._connect(timeout=0.5) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        filler = self._folder / "filler"
        try:
            with filler.open("wb", buffering=0) as file, suppress(OSError):
                for _ in range(DISK_MEGABYTES + 1):
                    file.write(bytes(1 << 20))
            yield
        finally:
            filler.unlink(missing_ok=True)

    def _connect(self, timeout):
        return closing(sqlite.connect(self._path, timeout=timeout, isolation_level=None))


@contextmanager
def _file_size_limit(pids):
    def limit(soft, hard):
        for pid in pids:
            with suppress(ProcessLookupError):
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (soft, hard))

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    limit(FILE_LIMIT_BYTES, usual[1])
    try:
        yield
    finally:
        limit(*usual)
