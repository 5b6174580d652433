"""Hints between the processes of one machine: each listener has a named pipe in a folder beside the database.

A hint that is lost costs at most a second of delay, so no failure here is an error.
"""

import errno
import os
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


class FifoHints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._own: dict[str, Callable[[], None]] = {}

    def send(self) -> None:
        try:
            pipes = list(os.scandir(self._folder))
        except OSError:
            return
        for pipe in pipes:
            if wake := self._own.get(f"{os.getpid()}/{pipe.name}"):
                wake()
            elif not pipe.name.startswith("."):
                _poke(pipe.path)

    def listen(self, wake: Callable[[], None]) -> Callable[[], None]:
        path = self._folder / secrets.token_hex(8)
        try:
            descriptor = _open_pipe(path)
        except OSError:
            return lambda: None
        stopped = threading.Event()

        def relay() -> None:
            while os.read(descriptor, 65536) and not stopped.is_set():
                wake()

        thread = threading.Thread(target=relay, name="tickwork-hints", daemon=True)
        thread.start()
        # The process id is in the key because a forked child inherits this table but not the listener.
        own = f"{os.getpid()}/{path.name}"
        self._own[own] = wake

        def stop() -> None:
            del self._own[own]
            path.unlink(missing_ok=True)
            stopped.set()
            os.write(descriptor, b".")
            thread.join()
            os.close(descriptor)

        return stop


def _open_pipe(path: Path) -> int:
    # Under a hidden name until it has a reader, or a sender would clear it away as stale.
    hidden = path.with_name(f".{path.name}")
    path.parent.mkdir(exist_ok=True)
    os.mkfifo(hidden)
    descriptor = os.open(hidden, os.O_RDWR)
    hidden.rename(path)
    return descriptor


def _poke(path: str) -> None:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    except OSError as error:
        if error.errno == errno.ENXIO:
            with suppress(OSError):
                Path(path).unlink()
        return
    with suppress(OSError):
        os.write(descriptor, b".")
    os.close(descriptor)
