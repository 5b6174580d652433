"""An attempt's output on its way to the store. However much is written, it holds at most a head and a tail."""

import threading
from collections import deque

from tickwork.model.runs import OUTPUT_HEAD_CHARACTERS, OUTPUT_TAIL_CHARACTERS, OutputChunk
from tickwork.model.values import storable


class OutputBuffer:
    """Written on the event loop, and taken by the thread that talks to the database."""

    def __init__(self, run_id: int, attempt: int) -> None:
        self._claim = run_id, attempt
        self._lock = threading.Lock()
        self._written = 0
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._tail_size = 0

    def write(self, text: str) -> bool:
        """True if the buffer was empty, so that somebody has to be told to take from it."""
        text = storable(text)
        with self._lock:
            was_empty = not (self._head or self._tail)
            room = max(OUTPUT_HEAD_CHARACTERS - self._written, 0)
            self._written += len(text)
            if room:
                self._head.append(text[:room])
            if rest := text[room:]:
                self._tail.append(rest)
                self._tail_size += len(rest)
                while self._tail_size - len(self._tail[0]) >= OUTPUT_TAIL_CHARACTERS:
                    self._tail_size -= len(self._tail.popleft())
            return was_empty

    def take(self) -> list[OutputChunk]:
        with self._lock:
            head, tail, written = "".join(self._head), "".join(self._tail)[-OUTPUT_TAIL_CHARACTERS:], self._written
            self._head, self._tail, self._tail_size = [], deque(), 0
        ends = ((min(written, OUTPUT_HEAD_CHARACTERS), head), (written, tail))
        return [OutputChunk(*self._claim, end - len(text), text) for end, text in ends if text]
