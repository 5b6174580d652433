"""Steps each of a node's services in a thread of its own, so that a slow one delays nothing else."""

import logging
import threading
from collections.abc import Sequence

from tickwork.engine.options import Service
from tickwork.model.errors import StoreUnavailableError

RETRY_SECONDS = 2.0
STOP_WAIT_SECONDS = 5.0

log = logging.getLogger("tickwork")


class ServiceThreads:
    def __init__(self, services: Sequence[Service]) -> None:
        self._services = services
        self._stopped = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        for service in self._services:
            name = f"tickwork-{type(service).__name__.lower()}"
            self._threads.append(threading.Thread(target=self._loop, args=(service,), name=name, daemon=True))
            self._threads[-1].start()

    def stop(self) -> None:
        self._stopped.set()
        for thread in self._threads:
            thread.join(STOP_WAIT_SECONDS)
        for service in self._services:
            service.close()

    def _loop(self, service: Service) -> None:
        pause, trouble = 0.0, None
        while not self._stopped.wait(pause):
            try:
                pause, trouble = service.step(), None
            except StoreUnavailableError:
                # The node's own loop reports outages.
                pause = RETRY_SECONDS
            except Exception as error:
                if repr(error) != trouble:
                    log.exception("%s failed; trying again", type(service).__name__)
                pause, trouble = RETRY_SECONDS, repr(error)
