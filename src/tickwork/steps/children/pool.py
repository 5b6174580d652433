"""The worker's warm children. Each runs one call at a time, and is replaced after a crash, a timeout or a cancel."""

import asyncio
import json
import os
from collections import defaultdict
from collections.abc import Callable, Coroutine, Mapping

from tickwork.model.database_urls import anchored
from tickwork.model.errors import StepError
from tickwork.model.values import Json
from tickwork.steps.base import Host, StepContext
from tickwork.steps.children import protocol
from tickwork.steps.children.child import Child, Recipe
from tickwork.steps.children.locator import import_path
from tickwork.steps.processes.guardian import Guardian, LeaseGuardian
from tickwork.steps.processes.signals import describe_exit

IDLE_SECONDS = 75.0
"""Longer than a minute, so that a schedule of every minute finds its child warm."""
_SPARE_CHILDREN = 8
"""Beyond the slots, so that a few folders or apps can take turns and stay warm."""


class Pool:
    """A host resource. The worker's slots bound the number of calls; the pool never makes one wait."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._loop = asyncio.get_running_loop()
        self._guardian = host.resource(Guardian)
        self._idle: defaultdict[Recipe, list[Child]] = defaultdict(list)
        """Longest idle first. Calls take from the end, so that spare children grow old and retire."""
        self._living: set[Child] = set()
        self._folders: dict[str | None, Recipe] = {}
        self._leaving: set[asyncio.Task[None]] = set()
        self._sweep: asyncio.TimerHandle | None = None

    def recipe_for_folder(self, folder: str | None) -> Recipe:
        """Each folder has children of its own, because two may hold modules of the same name."""
        if folder not in self._folders:
            cwd = os.path.abspath(folder) if folder else None  # noqa: PTH100 (a link may be pointed at a new release)
            setup: protocol.Setup = {"database": anchored(self._host.settings.db)}
            self._folders[folder] = Recipe(import_path(), cwd, {**setup, "folder": cwd} if cwd else setup)
        return self._folders[folder]

    def start_spare(self, recipe: Recipe) -> None:
        """Have one more child load its code, without waiting for it."""
        self._keep(self._start(recipe))

    async def warm(self, recipe: Recipe, count: int) -> None:
        """Have `count` children of this recipe, and wait until they have loaded their code."""
        children = [child for child in self._living if child.recipe is recipe]
        for _ in range(count - len(children)):
            children.append(child := self._start(recipe))
            self._keep(child)
            await asyncio.sleep(0)
        for child in children:
            child.idle_since = self._loop.time()
            await child.ready.wait()

    async def call(
        self,
        recipe: Recipe,
        target: str,
        context: StepContext,
        steps: Mapping[str, Json] | None = None,
        wants_items: bool = False,
    ) -> Json:
        """Call `module:name` with the context's run and portion. Raises StepError."""
        run = context.run
        facts = (run.id, run.key, run.workflow, run.trigger, run.attempt, run.due_at, run.timezone)
        arguments = [*context.portion.values()]
        request = protocol.encode((target, wants_items, (*facts, context.variables, steps), arguments))
        while True:
            idle = self._idle[recipe]
            was_idle = bool(idle)
            child = idle.pop() if was_idle else self._start(recipe)
            try:
                reply = await (self._ask_leased if run.is_exclusive else Child.ask)(child, request, context.write)
            except ConnectionError:
                reply = b""
                if was_idle:
                    # It died unnoticed, before the request reached it.
                    self._dismiss(child, child.end())
                    continue
            except (asyncio.CancelledError, StepError):
                await self._end(child)
                raise
            if not reply:
                await self._end(child)
                assert child.session.status is not None
                raise StepError(f"the Python process died: {describe_exit(child.session.status)}")
            self._take_back(child, reply[1] - protocol.NO_FLAGS)
            if reply[0] == protocol.RESULT:
                return json.loads(reply[2:].decode()) if len(reply) > 2 else None
            if reply[0] == protocol.FAILURE:
                raise StepError(json.loads(reply[2:]))

    async def _ask_leased(self, child: Child, request: bytes, write: Callable[[str], None]) -> bytes:
        with self._host.resource(LeaseGuardian).guarding(child.session.pid):
            try:
                return await child.ask(request, write)
            except asyncio.CancelledError:
                # Still guarded: the lease may end before the child's grace does.
                await child.session.end()
                raise

    def retire_idle(self, before: float) -> None:
        """Retire the children that have been idle since before this time of the loop's clock."""
        for idle in self._idle.values():
            for child in [child for child in idle if child.idle_since <= before]:
                idle.remove(child)
                self._dismiss(child, child.retire())

    async def close(self) -> None:
        if self._sweep:
            self._sweep.cancel()
        self.retire_idle(self._loop.time())
        await asyncio.gather(*self._leaving)

    def _start(self, recipe: Recipe) -> Child:
        spare = [child for idle in self._idle.values() for child in idle if child.recipe is not recipe]
        if spare and len(self._living) >= self._host.slots + _SPARE_CHILDREN:
            self.retire_idle(min(child.idle_since for child in spare))
        try:
            child = Child(self._guardian, recipe, self._exited)
        except OSError as error:
            raise StepError(f"cannot start a Python process: {error}") from None
        self._living.add(child)
        return child

    def _take_back(self, child: Child, flags: int) -> None:
        if flags & protocol.UNREAD_OUTPUT:
            child.output.drain()
        child.write = None
        # A process left in the background would write into the next run's output, and die with its timeout.
        shared = flags & protocol.STARTED_PROCESSES and child.has_company
        if shared or flags & protocol.UNFIT or child.session.status is not None:
            self._dismiss(child, child.retire())
        else:
            self._keep(child)

    def _keep(self, child: Child) -> None:
        child.idle_since = self._loop.time()
        self._idle[child.recipe].append(child)
        if self._sweep is None:
            self._sweep = self._loop.call_later(IDLE_SECONDS, self._sweep_idle)

    def _sweep_idle(self) -> None:
        self.retire_idle(self._loop.time() - IDLE_SECONDS)
        times = [child.idle_since for idle in self._idle.values() for child in idle]
        self._sweep = self._loop.call_at(min(times) + IDLE_SECONDS + 1, self._sweep_idle) if times else None

    def _exited(self, child: Child) -> None:
        if child in self._idle[child.recipe]:
            self._idle[child.recipe].remove(child)
            self._dismiss(child, child.end())

    async def _end(self, child: Child) -> None:
        self._living.discard(child)
        await child.end()

    def _dismiss(self, child: Child, leaving: Coroutine[None, None, None]) -> None:
        self._living.discard(child)
        task = self._loop.create_task(leaving)
        self._leaving.add(task)
        task.add_done_callback(self._leaving.discard)
