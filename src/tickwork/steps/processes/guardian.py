"""Kills the worker's process groups when the worker dies, however it dies.

The guardian is a shell in a session of its own. It blocks on a socket whose other end only the worker holds, and at
end of file kills every session named in the ledger: a nameless file of fixed-width lines, which the worker
overwrites in place. It costs nothing while the worker lives.

A second guardian has the processes that must not outlive the worker's lease. Its socket has a timeout, which each
heartbeat sets anew, so it also acts when the worker is frozen.
"""

import asyncio
import os
import secrets
import socket
import struct
import subprocess
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tickwork.model.errors import StepError
from tickwork.steps.processes.descriptors import nameless_file

SPAWN_MARK = "_TW_SPAWN"
"""The environment variable by which a process is found before its id is in the ledger."""

_LINE_BYTES = 32
_NAME = "tickwork-guardian"

# The ledger arrives as standard output, because dash cannot name a descriptor above 9. Standard error is only held
# open, so that the worker sees the guardian go.
_SCRIPT = f"""
trap '' HUP INT QUIT TERM
exec 3<&1 4>&2 >/dev/null 2>&1
while read -r _; do :; done
sessions=' ' mark=
while read -r kind value; do
  case $kind in
    session) sessions="$sessions$value "; kill -s KILL -- "-$value" ;;
    spawning) mark=$value ;;
  esac
done <&3
sweep() {{
  if [ -n "$mark" ]; then
    for file in $(grep -lsF "{SPAWN_MARK}=$mark" /proc/[0-9]*/environ); do
      file=${{file#/proc/}}; sessions="$sessions${{file%/*}} "; kill -s KILL "${{file%/*}}"
    done
  fi
  for file in /proc/[0-9]*/stat; do
    read -r line <"$file" || continue
    set -- ${{line##*) }}
    case $sessions in *" $4 "*) kill -s KILL -- "-$3" ;; esac
  done
}}
[ "$sessions$mark" = ' ' ] || sweep
# The mark shows only once the new process has reached exec.
[ -z "$mark" ] || {{ sleep 1; sweep; }}
"""


class Guardian:
    """A host resource. Its shell starts with the first process that it guards."""

    process: "subprocess.Popen[bytes]"

    def __init__(self, host: object) -> None:
        self._loop = asyncio.get_running_loop()
        self._ledger = nameless_file()
        self._lines = 0
        self._free_lines: list[int] = []
        self._next_mark = secrets.randbits(62)
        self._lifeline, self._theirs = socket.socketpair()
        self._on_duty = False
        _GUARDIANS.add(self)

    def announce(self) -> tuple[int, str]:
        """Say that a process is about to start. Returns its line, and its value for SPAWN_MARK."""
        line = self._take_line()
        self._next_mark += 1
        mark = f"{self._next_mark:016x}"
        self._write(line, f"spawning {mark}")
        return line, mark

    def guard(self, line: int, pid: int) -> None:
        self._write(line, f"session {pid}")

    def release(self, line: int) -> None:
        if not self._ledger.closed:
            self._write(line, "")
            self._free_lines.append(line)

    @contextmanager
    def guarding(self, pid: int) -> Iterator[None]:
        """Guard, for a while, a session that already runs."""
        self.guard(line := self._take_line(), pid)
        try:
            yield
        finally:
            self.release(line)

    async def close(self) -> None:
        """Kills whatever has not been released."""
        self._let_go()
        if self._on_duty:
            self._collect()

    def _take_line(self) -> int:
        if not self._on_duty:
            self._start()
        if not self._free_lines:
            self._free_lines.append(self._lines)
            self._lines += 1
        return self._free_lines.pop()

    def _write(self, line: int, text: str) -> None:
        os.pwrite(self._ledger.fileno(), f"{text:<{_LINE_BYTES - 1}}\n".encode(), line * _LINE_BYTES)

    def _start(self) -> None:
        # An earlier shell may have read it, and the position is shared.
        os.lseek(self._ledger.fileno(), 0, os.SEEK_SET)
        self.process = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, _NAME, str(os.getpid())],
            stdin=self._theirs.fileno(),
            stdout=self._ledger,
            stderr=subprocess.PIPE,
            cwd="/",
            env={"PATH": f"/usr/bin:/bin:{os.environ.get('PATH', '')}"},
            start_new_session=True,
        )
        assert self.process.stderr is not None
        self._loop.add_reader(self.process.stderr.fileno(), self._replace)
        self._on_duty = True

    def _replace(self) -> None:
        """The shell has done its work, or someone killed it."""
        if self._collect() < 0 or len(self._free_lines) < self._lines:
            self._start()

    def _collect(self) -> int:
        assert self.process.stderr is not None
        self._on_duty = False
        self._loop.remove_reader(self.process.stderr.fileno())
        self.process.stderr.close()
        return self.process.wait()

    def _let_go(self) -> None:
        self._lifeline.close()
        self._theirs.close()
        self._ledger.close()


class LeaseGuardian(Guardian):
    """Also kills once the time given by the last `renew` has passed. Until the first, there is no such time."""

    def __init__(self, host: object) -> None:
        super().__init__(host)
        self._renewing = threading.Lock()
        self._deadline = float("inf")

    def renew(self, seconds: float) -> None:
        """From any thread, since a task may be keeping the loop busy."""
        with self._renewing:
            self._deadline = time.monotonic() + seconds
        if self._on_duty:
            self._tell_time_left()

    def _take_line(self) -> int:
        if time.monotonic() >= self._deadline:
            raise StepError("the worker's lease ran out before the step could start")
        return super()._take_line()

    def _start(self) -> None:
        super()._start()
        self._tell_time_left()

    def _tell_time_left(self) -> None:
        with self._renewing, suppress(OSError):
            if self._deadline != float("inf"):
                # A timeout of zero would mean none.
                microseconds = max(int((self._deadline - time.monotonic()) * 1e6), 10_000)
                timeout = struct.pack("ll", *divmod(microseconds, 1_000_000))
                self._theirs.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, timeout)
                # The new timeout counts from the shell's next read.
                self._lifeline.send(b"\n", socket.MSG_DONTWAIT)


def is_still_guarded(worker_pid: int) -> bool:
    """Whether a guardian of that worker on this machine has yet to finish, so that its processes may be alive."""
    ending = f"\0{_NAME}\0{worker_pid}\0".encode()
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (path / "cmdline").read_bytes().endswith(ending):
                return True
    return False


_GUARDIANS: weakref.WeakSet[Guardian] = weakref.WeakSet()


def _let_go_in_fork() -> None:
    """A fork of the host program that held the lifeline would hide the worker's death."""
    for guardian in _GUARDIANS:
        guardian._let_go()


os.register_at_fork(after_in_child=_let_go_in_fork)
