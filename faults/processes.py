"""The harness's nodes, and finding the processes that descend from its own."""

import json
import os
import re
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

ROOT = Path(__file__).parent.parent
SLOTS = 9


def living_processes():
    """The id and the parent of each."""
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent = (path / "stat").read_text().rpartition(") ")[2].split()[:2]
            if state not in "ZX":
                yield int(path.name), int(parent)


def children_of(pid):
    return [child for child, parent in living_processes() if parent == pid]


class Clock:
    """How far ahead the date is for the nodes that are given this file."""

    def __init__(self, path):
        self.path = path
        path.write_bytes(bytes(8))

    def set(self, seconds_ahead):
        with self.path.open("r+b") as file:
            file.write(struct.pack("q", round(seconds_ahead * 1e9)))


class Node:
    """One `tickwork serve`, which can be started again. Its log leaves out the runs' events."""

    def __init__(self, log_path, env, clock, remote=False, broken=(), slots=SLOTS):
        self.log_path = log_path
        self.clock = clock
        self.address = None
        """Set while it is up."""
        self.process = None
        self.crashes = []
        setup = json.dumps({"clock": str(clock.path), "remote": remote, "broken": list(broken)})
        serve = ["serve", "--port", "0", "--slots", str(slots), "--log-format", "json"]
        self._command = [sys.executable, "-m", "faults.launcher", setup, *serve]
        self._env = env
        self._restarting = threading.Lock()
        self._exit_is_due = False

    def start(self):
        self._exit_is_due = False
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.process = subprocess.Popen(self._command, env=self._env, cwd=ROOT, start_new_session=True, **pipes)
        self._reader = threading.Thread(target=self._read_log, args=(self.process,), daemon=True)
        self._reader.start()

    def is_up(self):
        """As under a supervisor, one that has exited is started again: the database may have been down."""
        with self._restarting:
            if not self._reader.is_alive():
                self.start()
        return self.address is not None

    def kill(self):
        with self._restarting:
            self._exit_is_due = True
            if self.process is not None:
                self.process.kill()
                self._reader.join()

    def drain(self):
        self._exit_is_due = True
        self.process.terminate()

    def ask(self, method, path, body=None, headers=(), timeout=1):
        """None unless it answers with success."""
        if (address := self.address) is None:
            return None
        connection = HTTPConnection(address.removeprefix("http://"), timeout=timeout)
        try:
            text = None if body is None else json.dumps(body)
            connection.request(method, path, text, {"Content-Type": "application/json", **dict(headers)})
            reply = connection.getresponse()
            return json.load(reply) if reply.status < 300 else None
        except (OSError, HTTPException):
            return None
        finally:
            connection.close()

    def _read_log(self, process):
        traceback = ""
        with process, self.log_path.open("ab", buffering=0) as log:
            for line in process.stdout:
                if b'"event"' in line:
                    continue
                log.write(b"%.3f %d %s" % (time.time(), process.pid, line))
                if found := re.search(rb"listening on (http://[0-9.:]+)", line):
                    self.address = found[1].decode()
                if traceback or b"Traceback" in line:
                    traceback += line.decode(errors="replace")[-500:]
                    # It ends with its first line that is not indented.
                    if not line.startswith((b"Traceback", b" ")):
                        self.crashes.append(f"node {process.pid} logged a traceback: {traceback}")
                        traceback = ""
            was_up, self.address = self.address, None
        if was_up and not self._exit_is_due:
            self.crashes.append(f"node {process.pid} exited by itself, with status {process.returncode}")


def clean_env(folder, **settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TICKWORK_")}
    named = {f"TICKWORK_{name.upper()}": str(value) for name, value in settings.items()}
    return {**inherited, "XDG_DATA_HOME": str(folder), **named}
