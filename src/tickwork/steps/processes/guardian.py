"""Kills the worker's process groups when the worker dies, however it dies.

The guardian is a shell in a session of its own. It blocks on a socket whose other end only the worker holds, and at
end of file kills every session named in the ledger: a nameless file of fixed-width lines, which the worker
overwrites in place. It costs nothing while the worker lives.
"""

import asyncio
import os
import secrets
import socket
import subprocess
import weakref

from tickwork.steps.processes.descriptors import nameless_file

SPAWN_MARK = "_TW_SPAWN"
"""The environment variable by which a process is found before its id is in the ledger."""

_LINE_BYTES = 32

# The ledger arrives as standard output, because dash cannot name a descriptor above 9.
_SCRIPT = f"""
trap '' HUP INT QUIT TERM
exec 3<&1 >/dev/null
read -r _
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
    """A host resource."""

    def __init__(self, host: object) -> None:
        self._loop = asyncio.get_running_loop()
        self._ledger = nameless_file()
        self._lines = 0
        self._free_lines: list[int] = []
        self._next_mark = secrets.randbits(62)
        self._start()
        _GUARDIANS.add(self)

    def announce(self) -> tuple[int, str]:
        """Say that a process is about to start. Returns its line, and its value for SPAWN_MARK."""
        if not self._free_lines:
            self._free_lines.append(self._lines)
            self._lines += 1
        line = self._free_lines.pop()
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

    async def close(self) -> None:
        """Kills whatever has not been released."""
        self._loop.remove_reader(self._lifeline)
        self._let_go()
        self.process.wait()

    def _write(self, line: int, text: str) -> None:
        os.pwrite(self._ledger.fileno(), f"{text:<{_LINE_BYTES - 1}}\n".encode(), line * _LINE_BYTES)

    def _start(self) -> None:
        self._lifeline, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT, "tickwork-guardian"],
                stdin=theirs.fileno(),
                stdout=self._ledger,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={"PATH": f"/usr/bin:/bin:{os.environ.get('PATH', '')}"},
                start_new_session=True,
            )
        self._loop.add_reader(self._lifeline, self._replace)

    def _replace(self) -> None:
        """Someone killed the guardian."""
        self._loop.remove_reader(self._lifeline)
        self._lifeline.close()
        self.process.wait()
        self._start()

    def _let_go(self) -> None:
        self._lifeline.close()
        self._ledger.close()


_GUARDIANS: weakref.WeakSet[Guardian] = weakref.WeakSet()


def _let_go_in_fork() -> None:
    """A fork of the host program that held the lifeline would hide the worker's death."""
    for guardian in _GUARDIANS:
        guardian._let_go()


os.register_at_fork(after_in_child=_let_go_in_fork)
