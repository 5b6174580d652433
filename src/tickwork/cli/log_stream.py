"""A node's log on standard error: one line for each run event and message, as text or JSON.

A thread of its own does the writing, so a slow terminal or a full pipe never makes a schedule late.
"""

import logging
import os
import queue
import threading
from datetime import datetime
from functools import lru_cache
from typing import Self

import orjson

from tickwork.cli.printing import one_line
from tickwork.engine.events import EventFeed, RunEvent
from tickwork.model.runs import FAILURES
from tickwork.model.values import storable
from tickwork.store.workspaces import DEFAULT_WORKSPACE

MAX_WAITING_BATCHES = 10_000
# Lines are written this often at most, which under load is far cheaper than one at a time.
GATHER_SECONDS = 0.02
FLUSH_WAIT_SECONDS = 2.0

_LEVELS = {**dict.fromkeys((*FAILURES, "troubled"), "error"), **dict.fromkeys(("retrying", "missed"), "warning")}


class LogStream(logging.Handler):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.feed = EventFeed(self._offer)
        self._as_json = as_json
        self._waiting: queue.SimpleQueue[list[RunEvent] | logging.LogRecord | None] = queue.SimpleQueue()
        self._dropped = 0
        self._closing = threading.Event()
        self._writer = threading.Thread(target=self._write_all, name="tickwork-log", daemon=True)

    def __enter__(self) -> Self:
        logging.getLogger().addHandler(self)
        logging.getLogger("tickwork").setLevel(logging.INFO)
        self._writer.start()
        return self

    def __exit__(self, *_: object) -> None:
        logging.getLogger().removeHandler(self)
        self._closing.set()
        self._waiting.put(None)
        self._writer.join(FLUSH_WAIT_SECONDS)

    def emit(self, record: logging.LogRecord) -> None:
        record.msg, record.args, record.exc_info, record.exc_text = storable(self.format(record)), None, None, None
        self._offer(record)

    def _offer(self, entry: list[RunEvent] | logging.LogRecord) -> None:
        if self._waiting.qsize() < MAX_WAITING_BATCHES:
            self._waiting.put(entry)
        else:
            self._dropped += len(entry) if isinstance(entry, list) else 1

    def _write_all(self) -> None:
        while True:
            entries = [self._waiting.get(), *(self._waiting.get() for _ in range(self._waiting.qsize()))]
            lines: list[str] = []
            for entry in entries:
                if isinstance(entry, list):
                    lines += map(self._event_line, entry)
                elif entry is not None:
                    lines.append(self._message_line(entry))
            _write("".join(lines).encode())
            if dropped := self._dropped:
                self._dropped = 0
                logging.getLogger("tickwork").warning("%d log lines were dropped: nothing was reading them", dropped)
            if None in entries:
                return
            self._closing.wait(GATHER_SECONDS)

    def _event_line(self, event: RunEvent) -> str:
        time = _time(event.at)
        if self._as_json:
            facts = {**event._asdict(), "due_at": event.due_at and _time(event.due_at)}
            del facts["at"]
            facts["reason"] = event.reason and storable(event.reason)
            return _json_line({"time": time, "level": _LEVELS.get(event.event, "info"), **facts})
        name = event.workflow if event.workspace == DEFAULT_WORKSPACE else f"{event.workspace}/{event.workflow}"
        line = f"{time} {event.event:<9} {name}" + (f" #{event.run}" if event.run else "")
        if event.attempt is not None and event.attempt > 1:
            line += f" (attempt {event.attempt})"
        elif event.due_at is not None and event.event == "started":
            line += f" ({max(event.at - event.due_at, 0) / 1000:.3f}s after its due time)"
        return f"{line}: {one_line(storable(event.reason))}\n" if event.reason else f"{line}\n"

    def _message_line(self, record: logging.LogRecord) -> str:
        time, level = _time(int(record.created * 1000)), record.levelname.lower()
        if self._as_json:
            return _json_line({"time": time, "level": level, "message": record.msg})
        return f"{time} {level:<9} {record.msg}\n"


@lru_cache(maxsize=64)
def _time(instant: int) -> str:
    return datetime.fromtimestamp(instant / 1000).astimezone().isoformat(timespec="milliseconds")


def _json_line(facts: dict[str, object]) -> str:
    return orjson.dumps(facts, option=orjson.OPT_APPEND_NEWLINE).decode()


def _write(data: bytes) -> None:
    # Not through sys.stderr, whose lock a blocked write would still hold when the interpreter exits.
    try:
        while data:
            data = data[os.write(2, data) :]
    except OSError:
        return
