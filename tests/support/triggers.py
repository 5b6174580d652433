"""App triggers on a rig: a JSON API to poll, and a node whose poller a test steps by hand."""

import json

from tests.support.web_server import Answer
from tickwork.definitions.reading import read_paths
from tickwork.engine.options import Watcher
from tickwork.engine.polling.poller import Poller
from tickwork.engine.polling.sweeper import BREATH_SECONDS, Sweeper
from tickwork.operations.app_triggers import get_trigger_health
from tickwork.operations.applying import apply_reading, raise_problems


class Told(Watcher):
    def __init__(self):
        self.troubles, self.run_ids = [], []

    def trigger_troubled(self, tx, workflow_id, trigger_id, problem):
        self.troubles.append(problem)

    def triggers_fired(self, tx, fired):
        self.run_ids += fired.run_ids


class Polled:
    """The workflow `shop`, whose trigger `orders` polls `self.orders`. Runs stay queued."""

    def __init__(self, rig, server):
        self.rig, self.server, self.orders, self.told = rig, server, [], Told()
        self.url = self.serve()
        self.node = rig.node(slots=0, watchers=[self.told])
        self.poller = rig.service(self.node, Poller)

    def serve(self, path="/orders"):
        return self.server.route(path, lambda request: Answer(json=self.orders))

    def definition(self, source=None, **settings):
        return {"id": "orders", "json": {"url": self.url, "key": "id", **(source or {})}, **settings}

    def save(self, source=None, workflow=None, **settings):
        """Apply it, with a first poll."""
        self.apply(self.definition(source, **settings), **(workflow or {}))
        self.poll(after=0)

    def write(self, *triggers, **workflow):
        self.rig.write(json.dumps({"id": "shop", "triggers": triggers, "steps": [{"text": "ok"}], **workflow}))

    def apply(self, *triggers, **workflow):
        """The first polls are left to the node."""
        self.write(*triggers, **workflow)
        rig, paths = self.rig, [self.rig.folder]
        with rig.database.write() as tx:
            raise_problems(apply_reading(tx, rig.caller, read_paths(paths), paths, ()).problems)

    def add(self, *ids, **fields):
        self.orders += [{"id": each, **fields} for each in ids]

    def poll(self, after=60):
        self.rig.clock.advance(after)
        self.poller.settle()

    def started(self, field="id"):
        return [run.variables[field] for run in self.rig.runs("shop") if run.state != "skipped"]

    def skipped(self):
        return [(run.cause, run.count) for run in self.rig.runs("shop") if run.state == "skipped"]

    def health(self):
        return get_trigger_health(self.rig.caller, "shop", "orders")

    def sweep(self):
        sweeper = Sweeper(self.rig.database)
        while sweeper.step() == BREATH_SECONDS:
            pass
