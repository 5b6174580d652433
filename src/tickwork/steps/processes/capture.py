"""Keeps a bounded part of a stream of any length."""

from collections import deque

from tickwork.model.values import omission

_LONGEST_WORD = 4096


class Capture:
    """The first `head` and the last `tail` characters.

    A cut never falls inside a word: half a secret would no longer be recognised and masked.
    """

    def __init__(self, head: int, tail: int) -> None:
        self._head_room = head
        self._tail_limit = tail
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._tail_length = 0
        self._length = 0

    def add(self, text: str) -> None:
        self._length += len(text)
        if self._head_room:
            self._head.append(kept := text[: self._head_room])
            self._head_room -= len(kept)
            text = text[len(kept) :]
        if text:
            self._tail.append(text)
            self._tail_length += len(text)
            while self._tail_length - len(self._tail[0]) > self._tail_limit:
                self._tail_length -= len(self._tail.popleft())

    @property
    def is_whole(self) -> bool:
        return self._tail_length <= self._tail_limit

    @property
    def text(self) -> str:
        head, tail = "".join(self._head), "".join(self._tail)
        if self.is_whole:
            return head + tail
        head = _without_first_word(head[::-1])[::-1]
        tail = _without_first_word(tail[-self._tail_limit :])
        return head + omission(self._length - len(head) - len(tail)) + tail

    @property
    def last_line(self) -> str:
        return (self.text.strip().splitlines() or [""])[-1].strip()


def _without_first_word(text: str) -> str:
    end = next((index for index, character in enumerate(text[:_LONGEST_WORD]) if character.isspace()), _LONGEST_WORD)
    return text[end + 1 :]
