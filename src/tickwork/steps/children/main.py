"""The program of a child: load the user's code, then answer one call at a time until the worker hangs up."""

import faulthandler
import os
import select
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tickwork.steps.children import protocol
from tickwork.steps.children.calling import around, call_items, explain, is_awaitable, result_as_json
from tickwork.steps.children.loading import Loader
from tickwork.steps.children.output import Output
from tickwork.steps.run import Run

_STARTS_A_PROCESS = frozenset({"subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn"})
_MAX_REASON_CHARACTERS = 100_000


class Stopped(BaseException):
    """Raised in a plain function on a timeout or a cancel, so that its `finally` blocks run."""


class Server:
    def __init__(self, channel: int, output_pipe: int) -> None:
        for descriptor in (channel, output_pipe):
            os.set_inheritable(descriptor, False)
        self._channel = channel
        self._requests = open(channel, "rb", closefd=False)  # noqa: SIM115
        # Looking at the pipe from here spares the worker, which is the bottleneck, a read for every call.
        self._unread_output = select.poll()
        self._unread_output.register(output_pipe, select.POLLIN)
        self._output = Output()
        self._setup: protocol.Setup = protocol.decode(self._requests.readline())
        self._loader = Loader.current = Loader(self._setup)
        self._around_run: list[Callable[..., Any]] = []
        self._setup_error: BaseException | None = None
        self._pid = os.getpid()
        self._home = ""
        self._moved = False
        self._flags = 0
        self._loop: Any = None
        self._task: Any = None
        self._stopping = False

    def serve(self) -> None:
        # Python 3.13.0 would show our own `-c` line as the source of whatever the user's code gives to `eval`.
        if linecache := sys.modules.get("linecache"):
            linecache.clearcache()
        self._load()
        self._home = os.getcwd()  # noqa: PTH109 (pathlib is slow to import)
        sys.addaudithook(self._notice)
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
        signal.signal(signal.SIGTERM, self._stop)
        with suppress(Stopped, ConnectionError):
            self._reply(protocol.READY, "")
            for line in self._requests:
                if self._loader.is_stale():
                    self._flags |= protocol.UNFIT
                    self._reply(protocol.STALE, "")
                else:
                    self._reply(*self._answer(*protocol.decode(line)))
                if self._stopping:
                    break
        signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def _load(self) -> None:
        """A failure waits for the first call, which has a run to show it in."""
        sys.argv = self._setup.get("argv", [""])
        try:
            for target in self._setup.get("child_start", ()):
                hook = self._loader.function(target)
                with self._loader.importing():
                    self._finish(hook())
            if module := self._setup.get("module"):
                self._loader.module(module)
            self._around_run = [self._loader.function(target) for target in self._setup.get("around_run", ())]
        except BaseException as error:
            self._setup_error = error
            return
        for target in self._setup.get("preload", ()):
            # One handler that cannot be loaded must not stop the others. Its own call will say why.
            with suppress(BaseException):
                self._loader.function(target)
        self._output.claim_threads(shared=True)

    def _answer(self, target: str, wants_items: bool, facts: list[Any], arguments: list[Any]) -> tuple[int, str]:
        write = self._output.begin_call()
        function = None
        try:
            if self._setup_error:
                raise self._setup_error
            function = self._loader.function(target)
            self._loader.note_files()
            facts.append(write)
            run = Run(*facts)
            value = None
            with around(self._around_run, run):
                value = self._finish(call_items(function, run) if wants_items else function(run, *arguments))
            return protocol.RESULT, "" if value is None else result_as_json(value, wants_items)
        except BaseException as error:
            # A failed import may have left modules half loaded.
            if function is None or not isinstance(error, Exception):
                self._flags |= protocol.UNFIT
            reason = explain(error, write)[:_MAX_REASON_CHARACTERS]
            return protocol.FAILURE, protocol.encode(reason).decode().rstrip()
        finally:
            self._tidy()

    def _finish(self, value: Any) -> Any:
        if not is_awaitable(value):
            return value
        import asyncio

        if self._loop is None or self._loop.is_closed():
            self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)
        self._task = asyncio.ensure_future(value, loop=self._loop)
        try:
            return self._loop.run_until_complete(self._task)
        finally:
            self._task = None

    def _tidy(self) -> None:
        if self._flags & protocol.STARTED_PROCESSES and os.getpid() != self._pid:
            # A fork made by the user's function has come back here, and must not answer for the child.
            os._exit(0)
        if self._moved:
            try:
                os.chdir(self._home)
            except OSError:
                self._flags |= protocol.UNFIT
            self._moved = False
        self._output.claim_threads()
        self._loader.note_files()

    def _reply(self, kind: int, text: str) -> None:
        flags = self._flags | (protocol.UNREAD_OUTPUT if self._unread_output.poll(0) else 0)
        self._flags = 0
        data = b"%c%c%b\n" % (kind, protocol.NO_FLAGS + flags, text.encode())
        while data:
            data = data[os.write(self._channel, data) :]

    def _notice(self, event: str, _: object) -> None:
        if event in _STARTS_A_PROCESS:
            self._flags |= protocol.STARTED_PROCESSES
        elif event == "os.chdir":
            self._moved = True

    def _stop(self, *_: object) -> None:
        self._stopping = True
        self._flags |= protocol.UNFIT
        if self._task is None:
            raise Stopped("the run was stopped here")
        self._loop.call_soon_threadsafe(self._task.cancel)


def main(channel: int, output_pipe: int) -> None:
    faulthandler.enable()
    Server(channel, output_pipe).serve()
