"""Runs the application beside a node, in a thread."""

import asyncio
import logging
import socket
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI
from pydantic.warnings import UnsupportedFieldAttributeWarning

from tickwork.model.errors import SetupError
from tickwork.server.pacing import Paced
from tickwork.server.protocol import BoundedProtocol

# Well above what sign-ins, or a few callers' slow requests, can hold. They are made as they are needed.
HANDLER_THREADS = 100
# How long a busy handler may keep the interpreter from the node. Python's own 5 ms adds up over a turn.
SWITCH_SECONDS = 0.001
CLOSING_SECONDS = 5


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.settled = threading.Event()
        """It serves, or never will."""

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        current_default_thread_limiter().total_tokens = HANDLER_THREADS
        await super().startup(sockets)
        self.settled.set()

    def run_on(self, listener: socket.socket) -> None:
        try:
            asyncio.run(self.serve([listener]))
        finally:
            self.settled.set()


@contextmanager
def serving(app: FastAPI, listener: socket.socket) -> Iterator[None]:
    # Its warnings are about other people's broken requests, with which anyone could fill the log.
    logging.getLogger("uvicorn").setLevel(logging.ERROR)
    # FastAPI silences this for its own fields, but not for a model that is built on first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    sys.setswitchinterval(SWITCH_SECONDS)
    config = uvicorn.Config(
        Paced(app),
        http=BoundedProtocol,
        log_config=None,
        # Addresses hold secrets: those of webhooks, invitations and the set-up link.
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=CLOSING_SECONDS,
    )
    server = _Server(config)
    thread = threading.Thread(target=server.run_on, args=[listener], name="tickwork-web", daemon=True)
    thread.start()
    server.settled.wait()
    if not server.started:
        raise SetupError("the web server could not start")
    try:
        yield
    finally:
        app.state.closing.set()
        server.should_exit = True
        thread.join(CLOSING_SECONDS + 1)
