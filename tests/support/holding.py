"""Runs that go on until the test lets them end: a workflow's step is `task: hold`."""

import asyncio

from tests.support.waiting import wait_until
from tickwork.steps.handlers import Handler, HandlerSet


class Holder:
    def __init__(self, rig):
        self._rig = rig
        self._endings = {}
        self.calls = []

    def node(self, **options):
        handlers = HandlerSet("tests", "default", {"hold": Handler("hold", self._hold, isolate=False)})
        return self._rig.node(handler_sets=[handlers], **options)

    async def _hold(self, run):
        self.calls.append((run.id, run.attempt))
        while (ending := self._endings.pop((run.id, run.attempt), None)) is None:
            await asyncio.sleep(0.005)
        if isinstance(ending, Exception):
            raise ending
        return ending

    def release(self, run_id, ending="done", attempt=1):
        self._endings[run_id, attempt] = ending

    def end(self, node, run_id, ending="done"):
        """Let the run's present attempt end, and the node record that and fill the slot."""
        attempt = self._rig.run(run_id).attempt
        self.release(run_id, ending, attempt)
        self.until(node, lambda: (run := self._rig.run(run_id)).state != "running" or run.attempt > attempt)

    def until(self, node, condition):
        wait_until(lambda: node.settle(attempts=False) or condition())
        node.settle(attempts=False)

    def states(self, workflow=None):
        return [run.state for run in self._rig.runs(workflow)]
