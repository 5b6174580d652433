"""A real PostgreSQL on loopback, started for the tests as root or not."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.support.waiting import free_port, wait_until


def find_programs():
    """The folder of the server's programs, or None. Debian keeps them off the PATH."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    return max((path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None)


class Postgresql:
    def __init__(self, programs, durable=False):
        self.programs = programs
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="tickwork-postgresql-"))
        self._durable = durable
        # PostgreSQL refuses to run as root.
        self._as = {"user": "nobody", "cwd": self.folder} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(self.folder, "nobody")
        initdb = [programs / "initdb", "-D", self.folder, "-U", "tickwork", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([*initdb, "--locale=C"], check=True, capture_output=True, **self._as)
        self.start()

    def url(self, name="postgres"):
        return f"postgresql://tickwork@127.0.0.1:{self.port}/{name}"

    def start(self):
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories="]
        if not self._durable:
            settings += ["fsync=off", "full_page_writes=off"]
        command = [self.programs / "postgres", "-D", self.folder, *(f"--{setting}" for setting in settings)]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **self._as)
        ready = [self.programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port), "-U", "tickwork"]
        wait_until(lambda: subprocess.run(ready).returncode == 0)

    def stop(self):
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)
