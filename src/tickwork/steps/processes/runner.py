"""Runs one program to its end."""

import asyncio
import errno
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from subprocess import DEVNULL
from typing import Any

from tickwork.model.errors import StepError
from tickwork.model.values import storable
from tickwork.steps.processes.descriptors import OutputPipe, nameless_file
from tickwork.steps.processes.environment import Account
from tickwork.steps.processes.guardian import Guardian
from tickwork.steps.processes.session import Session

LINGER_SECONDS = 0.5
"""How long output is awaited after the program has exited, for the likes of `exec > >(tee log)`."""


@dataclass(frozen=True, slots=True)
class Launch:
    arguments: Sequence[str]
    env: Mapping[str, str]
    cwd: str | None = None
    stdin: str | None = None
    account: Account | None = None
    """Set only for a user other than the worker's."""


async def run_process(
    guardian: Guardian, launch: Launch, on_stdout: Callable[[str], None], on_stderr: Callable[[str], None]
) -> int:
    """Return the exit status. What the program left in the background lives on only if it exited by itself."""
    loop = asyncio.get_running_loop()
    finished: asyncio.Future[None] = loop.create_future()
    linger: asyncio.TimerHandle | None = None

    def finish() -> None:
        if not finished.done():
            finished.set_result(None)

    def changed() -> None:
        nonlocal linger
        if session.status is None or finished.done():
            return
        if session.status < 0 or (stdout.ended and stderr.ended):
            finish()
        elif linger is None:
            linger = loop.call_later(LINGER_SECONDS, finish)

    with ExitStack() as stack:
        try:
            stack.callback((stdout := OutputPipe(on_stdout, changed)).close)
            stack.callback((stderr := OutputPipe(on_stderr, changed)).close)
            session = _start(guardian, launch, stdout.writing_end, stderr.writing_end, changed)
        except (OSError, ValueError) as error:
            raise StepError(_why_not_started(launch, error)) from None
        try:
            stdout.listen()
            stderr.listen()
            await finished
        except (asyncio.CancelledError, OSError):
            await session.end()
            raise
        finally:
            if linger:
                linger.cancel()
        assert session.status is not None
        if session.status < 0:
            await session.end()
        session.release()
        return session.status


def _start(guardian: Guardian, launch: Launch, stdout: int, stderr: int, on_exit: Callable[[], None]) -> Session:
    options: dict[str, Any] = {"cwd": launch.cwd, "stdout": stdout, "stderr": stderr}
    if account := launch.account:
        options |= {"user": account.uid, "group": account.gid}
        options["extra_groups"] = os.getgrouplist(account.name, account.gid)
        # Otherwise `echo >/dev/stderr` is refused.
        for pipe in (stdout, stderr):
            os.fchown(pipe, account.uid, account.gid)
    if launch.stdin is None:
        return Session(guardian, launch.arguments, launch.env, on_exit, stdin=DEVNULL, **options)
    # Unlike a pipe, a file needs no feeding, and does not mind a program that never reads it.
    with nameless_file() as stdin:
        stdin.write(launch.stdin.encode(errors="replace"))
        stdin.seek(0)
        return Session(guardian, launch.arguments, launch.env, on_exit, stdin=stdin, **options)


def _why_not_started(launch: Launch, error: OSError | ValueError) -> str:
    if not isinstance(error, OSError):
        reason = "an argument or an env value holds a NUL character or broken text; pass it by stdin"
    elif launch.cwd is not None and error.filename == launch.cwd:
        reason = f"cannot enter the folder {storable(launch.cwd)}: {error.strerror}"
    elif error.errno == errno.E2BIG:
        reason = "an argument or an env value is too long for this system; pass it by stdin"
    elif error.errno == errno.ENOENT:
        reason = "no such program"
    elif error.errno == errno.ENOEXEC:
        reason = "it is not a program, nor a script that begins with #!"
    else:
        reason = str(error.strerror)
    return f'cannot start "{launch.arguments[0]}": {reason}'
