"""A child's standard streams and logging. What one call leaves running cannot write into the next call's output."""

import io
import logging
import sys
import threading
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial

_origin: ContextVar[int] = ContextVar("tickwork_call", default=0)
"""The call that the running code stems from. An asyncio task keeps that of the call that created it."""


class Output:
    def __init__(self) -> None:
        self._call = 0
        self._thread_origins: weakref.WeakKeyDictionary[threading.Thread, int] = weakref.WeakKeyDictionary()
        sys.stdout = _Stream(1, self)
        sys.stderr = stderr = _Stream(2, self)
        self._write = partial(io.TextIOWrapper.write, stderr)
        # As a last resort and not a handler, so that the user's own `logging.basicConfig()` still takes effect.
        logging.lastResort = logging.StreamHandler()
        logging.lastResort.setFormatter(logging.Formatter("%(levelname)s %(name)s: %(message)s"))
        logging.root.setLevel(logging.INFO)

    def begin_call(self) -> Callable[[str], object]:
        """Returns what `run.log` writes with, from any thread, until the next call begins."""
        call = self._call = self._call + 1
        _origin.set(call)
        return lambda text: call == self._call and self._write(text)

    def claim_threads(self, shared: bool = False) -> None:
        """Put new threads down to this call. Those begun by an import are `shared`, and so are an executor's."""
        if threading.active_count() == 1:
            return
        for thread in threading.enumerate():
            pooled = getattr(getattr(thread, "_target", None), "__module__", "") == "concurrent.futures.thread"
            self._thread_origins.setdefault(thread, 0 if shared or pooled else self._call)

    def is_current(self) -> bool:
        origin = _origin.get() or self._thread_origins.get(threading.current_thread(), 0)
        return origin in (0, self._call)


class _Stream(io.TextIOWrapper):
    def __init__(self, descriptor: int, output: Output) -> None:
        raw = io.FileIO(descriptor, "w", closefd=False)
        super().__init__(raw, encoding="utf-8", errors="backslashreplace", write_through=True)
        self._output = output

    def write(self, text: str) -> int:
        return super().write(text) if self._output.is_current() else len(text)
