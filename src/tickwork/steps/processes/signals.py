"""Signals: their names in messages, and the dispositions that a new process starts with."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

# What `nohup`, `&` in a script and careless supervisors leave ignored. Popen itself restores SIGPIPE and SIGXFSZ.
_OFTEN_IGNORED = (
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGALRM,
)


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exit status {status}"
    names = {each.value: each.name for each in signal.Signals}
    return f"killed by {names.get(-status, f'signal {-status}')}"


@contextmanager
def default_dispositions() -> Iterator[None]:
    """Processes started in this block ignore no signal, though the worker goes on doing so.

    An ignored signal stays ignored across exec, while a caught one is reset, so for a moment it is caught by a
    function that does nothing. `preexec_fn` would cost a whole fork, and `signal.signal` needs the main thread.
    """
    ignored = [number for number in _OFTEN_IGNORED if signal.getsignal(number) is signal.SIG_IGN]
    for number in ignored:
        _libc().signal(number, _libc().getpid)
    try:
        yield
    finally:
        for number in ignored:
            _libc().signal(number, signal.SIG_IGN)


@cache
def keep_exit_statuses() -> None:
    """While SIGCHLD is ignored the kernel discards them, and every failure would read as success."""
    if signal.getsignal(signal.SIGCHLD) is signal.SIG_IGN:
        _libc().signal(signal.SIGCHLD, signal.SIG_DFL)


@cache
def _libc() -> Any:
    import ctypes

    libc = ctypes.CDLL(None)
    libc.signal.argtypes = (ctypes.c_int, ctypes.c_void_p)
    return libc
