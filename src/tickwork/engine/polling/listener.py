"""Listens, on one node at a time, to the sources that announce news, and has their triggers polled at once."""

import logging
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from tickwork.engine.options import NodeOptions, Service
from tickwork.engine.polling.fetching import Fetching, app_trigger_of
from tickwork.engine.programs import Program, Programs
from tickwork.model.errors import StoreUnavailableError, TickworkError
from tickwork.store.database import Database
from tickwork.store.polls import announce_news
from tickwork.store.watches import WATCH_LEASE_MS, Watched, hold_watches, wanted_watches

STEP_SECONDS = 3.0
RENEWAL_SECONDS = WATCH_LEASE_MS / 1000 / 3
AFTER_BREAK_SECONDS = 30.0
# The server announces nothing. It may be another one some day.
AFTER_REFUSAL_SECONDS = 3600.0

log = logging.getLogger("tickwork")


class Listener(Service):
    def __init__(self, database: Database, options: NodeOptions, start_polls: Callable[[], object]) -> None:
        self._database = database
        self._options = options
        self._start_polls = start_polls
        self._programs = Programs()
        self._token = secrets.token_hex(8)
        self._wanted: list[Watched] = []
        self._renewed = 0.0
        self._stops: dict[Watched, threading.Event] = {}

    def step(self) -> float:
        with self._database.read() as tx:
            wanted = wanted_watches(tx)
        now = self._database.clock.monotonic()
        if set(wanted) != set(self._wanted) or (wanted and now - self._renewed >= RENEWAL_SECONDS):
            self._hold(wanted)
            self._wanted, self._renewed = wanted, now
        return STEP_SECONDS

    def close(self) -> None:
        for stop in self._stops.values():
            stop.set()
        if self._stops:
            with suppress(StoreUnavailableError):
                self._hold([])

    def _hold(self, wanted: list[Watched]) -> None:
        origins = self._database.transact(lambda tx: hold_watches(tx, self._token, [each.origin for each in wanted]))
        held = {each for each in wanted if each.origin in origins}
        for watched in self._stops.keys() - held:
            self._stops.pop(watched).set()
        for watched in held - self._stops.keys():
            with self._database.read() as tx:
                program = self._programs.load(tx, [watched.version_id])[watched.version_id]
            stop = self._stops[watched] = threading.Event()
            threading.Thread(
                target=self._listen, args=(watched, program, stop), name="tickwork-watch", daemon=True
            ).start()

    def _listen(self, watched: Watched, program: Program, stop: threading.Event) -> None:
        def changed() -> None:
            if not stop.is_set():
                self._database.transact(partial(announce_news, origin=watched.origin))
                self._start_polls()

        pause, version = 0.0, program.version
        while not stop.wait(pause):
            fetching = Fetching(self._options.connections_of(watched.workspace_id))
            try:
                with fetching.guarded():
                    context = fetching.look(self._database.clock.now(), bool(version.trusted), version.folder)
                    app_trigger_of(program, watched.name).source.watch(context, changed, stop.is_set)
                pause = AFTER_REFUSAL_SECONDS
            except TickworkError as error:
                # Polls go on meanwhile, and they report a server that is really down.
                log.debug("%s/%s: the watch broke: %s", program.name, watched.name, error)
                pause = AFTER_BREAK_SECONDS
