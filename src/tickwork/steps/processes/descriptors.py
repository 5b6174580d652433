"""The files and pipes that connect a process to the worker."""

import asyncio
import codecs
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import IO

_CHUNK_BYTES = 64 * 1024
_LARGEST_PIPE_BYTES = 1024 * 1024
_Decoder = codecs.getincrementaldecoder("utf-8")


def nameless_file() -> IO[bytes]:
    if sys.platform == "linux":
        return os.fdopen(os.memfd_create("tickwork"), "r+b")
    return tempfile.TemporaryFile()


class OutputPipe:
    """Passes on what a process writes to `writing_end`, as text and as it arrives."""

    def __init__(self, on_text: Callable[[str], None], on_end: Callable[[], None] | None = None) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_text = on_text
        self._on_end = on_end
        self._decoder = _Decoder("replace")
        self._reading_end, self.writing_end = os.pipe()
        os.set_blocking(self._reading_end, False)
        self._listening = False
        self.ended = False
        """Whether every writer has gone."""

    def fileno(self) -> int:
        return self._reading_end

    def listen(self) -> None:
        """Call once the process has its own copy of the writing end."""
        os.close(self.writing_end)
        self._loop.add_reader(self._reading_end, self._read)
        self._listening = True

    def drain(self) -> None:
        """Pass on what is in the pipe now. A writer that never stops cannot hold this up."""
        for _ in range(_LARGEST_PIPE_BYTES // _CHUNK_BYTES):
            if self.ended or not self._read():
                break
        if text := self._decoder.decode(b"", final=True):
            self._on_text(text)

    def close(self) -> None:
        self._on_end = None
        if self._listening:
            self.drain()
        else:
            os.close(self.writing_end)
        try:
            if self._listening and not self.ended:
                self._loop.remove_reader(self._reading_end)
                self._discard_the_rest()
        finally:
            os.close(self._reading_end)

    def _read(self) -> bool:
        try:
            data = os.read(self._reading_end, _CHUNK_BYTES)
        except BlockingIOError:
            return False
        if text := self._decoder.decode(data, final=not data):
            self._on_text(text)
        if not data:
            self.ended = True
            self._loop.remove_reader(self._reading_end)
            if self._on_end:
                self._on_end()
        return bool(data)

    def _discard_the_rest(self) -> None:
        """A daemon still holds the pipe. Without a reader that outlives the worker, SIGPIPE would kill it."""
        os.set_blocking(self._reading_end, True)
        subprocess.call(
            ["/bin/sh", "-c", "exec 3<&0; command -p cat <&3 &"],
            stdin=self._reading_end,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={},
            start_new_session=True,
        )
