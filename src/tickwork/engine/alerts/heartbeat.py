"""Pings an outside monitor while this node's scheduler is taking turns, because a dead one sends no mail."""

import logging
import os
import socket

from tickwork.engine.options import Service
from tickwork.model.errors import InvalidInputError, SetupError
from tickwork.network.errors import NetworkError
from tickwork.network.syntax import check_url
from tickwork.store.claims import read_agenda
from tickwork.store.database import Database
from tickwork.store.nodes import unended_nodes

PING_SECONDS = 60.0
RETRY_SECONDS = 10.0
POLL_SECONDS = 1.0
MAX_SILENCE_MS = 10_000
MAX_LATENESS_MS = 60_000

log = logging.getLogger("tickwork")


class Heartbeat(Service):
    def __init__(self, database: Database, url: str) -> None:
        try:
            self._url = check_url(url.strip())
        except InvalidInputError as error:
            raise SetupError(f"TICKWORK_HEARTBEAT_URL (--heartbeat-url): {error}") from None
        self._database = database
        self._last_error: str | None = None

    def step(self) -> float:
        from tickwork.network.http import fetch

        if not self._is_scheduling():
            return POLL_SECONDS
        try:
            fetch("GET", self._url, trusted=True, timeout=RETRY_SECONDS).raise_for_status()
        except NetworkError as error:
            if str(error) != self._last_error:
                log.warning("the heartbeat was not delivered: %s", error)
            self._last_error = str(error)
            return RETRY_SECONDS
        self._last_error = None
        return PING_SECONDS

    def _is_scheduling(self) -> bool:
        here = socket.gethostname(), os.getpid()
        with self._database.read() as tx:
            own = [node for node in unended_nodes(tx) if (node.host, node.pid) == here and node.fires_schedules]
            if not own or tx.now - own[-1].seen_at > MAX_SILENCE_MS:
                return False
            # A node can go on beating while its firing fails.
            wake_at = read_agenda(tx, own[-1].id).next_wake_at
        return wake_at is None or tx.now - wake_at <= MAX_LATENESS_MS
