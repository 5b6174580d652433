"""A process and all that it starts. The unit is the session, as `timeout` and `set -m` make groups of their own."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import Any

from tickwork.steps.processes.guardian import SPAWN_MARK, Guardian
from tickwork.steps.processes.signals import default_dispositions, keep_exit_statuses

GRACE_SECONDS = 3.0


class Session:
    """Guarded from before it starts until `release()` or `end()`."""

    def __init__(
        self,
        guardian: Guardian,
        arguments: Sequence[str],
        env: Mapping[str, str],
        on_exit: Callable[[], None],
        **popen_options: Any,
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._guardian = guardian
        self._on_exit = on_exit
        self.status: int | None = None
        """The leader's exit status, or minus the signal that killed it."""
        keep_exit_statuses()
        line, mark = guardian.announce()
        try:
            with default_dispositions():
                self._leader = subprocess.Popen(
                    arguments, env={**env, SPAWN_MARK: mark}, start_new_session=True, **popen_options
                )
        except BaseException:
            guardian.release(line)
            raise
        self.pid = self._leader.pid
        self._sessions = {self.pid}
        self._line: int | None = line
        guardian.guard(line, self.pid)
        self._watch_leader()

    def release(self) -> None:
        """Leave whatever still runs to itself."""
        if self._line is not None:
            self._guardian.release(self._line)
            self._line = None

    async def end(self) -> None:
        """SIGTERM, then SIGKILL after the grace. A cancellation is raised only once everything is gone."""
        cancellation = None
        deadline = self._loop.time() + GRACE_SECONDS
        pause = 0.001
        # Before the first signal, while those that have left the session still have their parents.
        self._sessions |= sessions_below(self.pid)
        # A stopped process sees SIGTERM only when it continues.
        self._signal(signal.SIGTERM, signal.SIGCONT)
        while self.status is None or living_groups(self._sessions):
            if self._loop.time() >= deadline:
                self._signal(signal.SIGKILL)
            try:
                await asyncio.sleep(pause)
            except asyncio.CancelledError as error:
                cancellation = error
            pause = min(pause * 2, 0.05)
        # Catches a process that was forked while the last look was being taken.
        self._signal(signal.SIGKILL)
        self.release()
        if cancellation:
            raise cancellation

    def kill_leader(self) -> None:
        self._leader.kill()

    def _signal(self, *numbers: int) -> None:
        for group in {self.pid, *living_groups(self._sessions)}:
            with suppress(ProcessLookupError, PermissionError):
                for number in numbers:
                    os.killpg(group, number)

    def _watch_leader(self) -> None:
        try:
            pidfd = os.pidfd_open(self.pid)
        except (AttributeError, OSError):
            # macOS, or a container whose filter does not know the call.
            threading.Thread(target=self._wait_in_thread, name="tickwork-wait", daemon=True).start()
        else:
            self._loop.add_reader(pidfd, self._pidfd_ready, pidfd)

    def _wait_in_thread(self) -> None:
        self._leader.wait()
        self._loop.call_soon_threadsafe(self._exited)

    def _pidfd_ready(self, pidfd: int) -> None:
        self._loop.remove_reader(pidfd)
        os.close(pidfd)
        self._exited()

    def _exited(self) -> None:
        self.status = self._leader.wait()
        self._on_exit()


def sessions_below(session: int) -> set[int]:
    """Those that its processes' descendants lead, as after `setsid` or `su -c`."""
    session_of, parent_of = {}, {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = stat.read_bytes().rpartition(b") ")[2].split()
            parent_of[pid := int(stat.parent.name)], session_of[pid] = int(fields[1]), int(fields[3])
    found = {session}
    while more := {session_of[pid] for pid, parent in parent_of.items() if session_of.get(parent) in found} - found:
        found |= more
    return found


def living_groups(sessions: Set[int]) -> list[int]:
    """The group of each living process of these sessions. Zombies do not count: PID 1 may never reap them."""
    if sys.platform != "linux":
        [session] = sessions
        try:
            os.killpg(session, 0)
        except (ProcessLookupError, PermissionError):
            return []
        return [session]
    groups = []
    for name in os.listdir("/proc"):  # noqa: PTH208 (a Path for each process would triple the cost)
        try:
            if name.isdigit() and os.getsid(int(name)) in sessions:
                fields = Path(f"/proc/{name}/stat").read_bytes().rpartition(b") ")[2].split()
                state, group, threads = fields[0], int(fields[2]), int(fields[17])
                if state not in b"ZX" or threads > 1:
                    groups.append(group)
        except (ProcessLookupError, FileNotFoundError, PermissionError):
            continue
    return groups
