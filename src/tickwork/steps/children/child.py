"""One child, as the worker sees it."""

import asyncio
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from subprocess import DEVNULL

from tickwork.steps.children import protocol
from tickwork.steps.processes.descriptors import OutputPipe
from tickwork.steps.processes.environment import inherited_env
from tickwork.steps.processes.guardian import Guardian
from tickwork.steps.processes.session import GRACE_SECONDS, Session, living_groups

_BOOT = (
    "import sys; sys.path[:] = sys.argv[3:]; "
    "from tickwork.steps.children.main import main; main(int(sys.argv[1]), int(sys.argv[2]))"
)
_CHUNK_BYTES = 64 * 1024


@dataclass(frozen=True, slots=True, eq=False)
class Recipe:
    """How to start a child. Children are shared only between calls that give the same recipe object."""

    path: Sequence[str]
    cwd: str | None
    setup: protocol.Setup


class Child:
    def __init__(self, guardian: Guardian, recipe: Recipe, on_exit: Callable[["Child"], None]) -> None:
        self.recipe = recipe
        self.idle_since = 0.0
        self.write: Callable[[str], None] | None = None
        """Where output goes. Between calls it is dropped."""
        self._loop = asyncio.get_running_loop()
        self._on_exit = on_exit
        self.ready = asyncio.Event()
        """Set when the code is loaded, or the child has died."""
        self._exited = asyncio.Event()
        self._reply: asyncio.Future[bytes] | None = None
        self._received: list[bytes] = []
        self._unsent = memoryview(b"")
        with ExitStack() as undo:
            self._socket, theirs = socket.socketpair()
            undo.enter_context(self._socket)
            with theirs:
                undo.callback((output := OutputPipe(self._pass_on)).close)
                theirs.setblocking(True)
                descriptors = (theirs.fileno(), output.fileno())
                self.session = Session(
                    guardian,
                    [sys.executable, "-u", "-c", _BOOT, *map(str, descriptors), *recipe.path],
                    inherited_env(),
                    self._exit,
                    cwd=recipe.cwd,
                    stdin=DEVNULL,
                    stdout=output.writing_end,
                    stderr=output.writing_end,
                    pass_fds=descriptors,
                )
            undo.pop_all()
        self.output = output
        output.listen()
        self._socket.setblocking(False)
        self._loop.add_reader(self._socket.fileno(), self._receive)
        self._send(protocol.encode(recipe.setup))

    def ask(self, request: bytes, write: Callable[[str], None]) -> asyncio.Future[bytes]:
        """The reply is empty if the child dies first. Raises ConnectionError if it had died already."""
        self._send(request)
        self.write = write
        self._reply = reply = self._loop.create_future()
        return reply

    @property
    def has_company(self) -> bool:
        """Whether a process that the child started still runs."""
        return len(living_groups({self.session.pid})) > 1

    async def end(self) -> None:
        """Stop the child and all that it started."""
        self._hang_up()
        try:
            await self.session.end()
        finally:
            self.output.close()
            self.write = None

    async def retire(self) -> None:
        """Let an idle child run its exit handlers. As after a shell step, what it put in the background lives on."""
        self._hang_up()
        overdue = self._loop.call_later(GRACE_SECONDS, self.session.kill_leader)
        await self._exited.wait()
        overdue.cancel()
        self.session.release()
        self.output.close()

    def _hang_up(self) -> None:
        self._loop.remove_reader(self._socket.fileno())
        self._loop.remove_writer(self._socket.fileno())
        self._socket.close()

    def _pass_on(self, text: str) -> None:
        if self.write:
            self.write(text)

    def _send(self, data: bytes) -> None:
        if self._unsent:
            self._unsent = memoryview(bytes(self._unsent) + data)
            return
        try:
            sent = self._socket.send(data)
        except BlockingIOError:
            sent = 0
        if sent < len(data):
            self._unsent = memoryview(data)[sent:]
            self._loop.add_writer(self._socket.fileno(), self._send_more)

    def _send_more(self) -> None:
        try:
            self._unsent = self._unsent[self._socket.send(self._unsent) :]
        except BlockingIOError:
            return
        except ConnectionError:
            self._unsent = memoryview(b"")
        if not self._unsent:
            self._loop.remove_writer(self._socket.fileno())

    def _receive(self) -> bool:
        try:
            data = self._socket.recv(_CHUNK_BYTES)
        except BlockingIOError:
            return False
        except ConnectionError:
            data = b""
        if not data:
            # The exit follows, and brings the status.
            self._loop.remove_reader(self._socket.fileno())
            return False
        self._received.append(data)
        if data.endswith(b"\n"):
            for line in b"".join(self._received)[:-1].split(b"\n"):
                if line[0] == protocol.READY:
                    self.ready.set()
                else:
                    self._resolve(line)
            self._received.clear()
        return True

    def _resolve(self, line: bytes) -> None:
        if self._reply is not None and not self._reply.done():
            self._reply.set_result(line)

    def _exit(self) -> None:
        while self._socket.fileno() != -1 and self._receive():
            pass
        self._resolve(b"")
        self.ready.set()
        self._exited.set()
        self._on_exit(self)
