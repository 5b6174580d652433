"""A real installation under a manual clock, whose nodes a test steps by hand."""

import textwrap
from datetime import datetime
from functools import partial

from tickwork.assembly import build_node
from tickwork.engine.options import NodeOptions
from tickwork.model.clock import ManualClock
from tickwork.model.settings import Settings
from tickwork.operations.applying import apply_paths
from tickwork.operations.caller import local_caller
from tickwork.operations.installation import Installation
from tickwork.operations.paging import walk
from tickwork.operations.runs import get_output, get_run, list_runs
from tickwork.operations.starting import start_run
from tickwork.schedules.zones import to_millis

# A Monday.
START = datetime.fromisoformat("2027-03-01T09:00:00+00:00")


class Rig:
    def __init__(self, url, folder, **settings):
        self.url = url
        self.folder = folder / "workflows"
        self.folder.mkdir(exist_ok=True)
        self.clock = ManualClock(to_millis(START))
        self.nodes = []
        self.configure(**settings)

    def configure(self, **settings):
        """Replace the installation's settings. Call it before making nodes."""
        if hasattr(self, "database"):
            self.database.close()
        self.installation = Installation(Settings(db=self.url, **settings), self.clock)
        self.database = self.installation.database
        self.caller = local_caller(self.installation, who="tester")

    def write(self, text, name="workflows.yaml"):
        (self.folder / name).write_text(textwrap.dedent(text))

    def apply(self, text, name="workflows.yaml", **options):
        self.write(text, name)
        return {each.id: each.change for each in apply_paths(self.caller, [self.folder], **options)}

    def node(self, **options):
        """A node that has taken its first turn. Its services are in `node.options.services`, and are not stepped."""
        node = build_node(self.installation, NodeOptions(**options))
        node.open()
        self.nodes.append(node)
        node.settle(attempts=False)
        return node

    def service(self, node, kind):
        return next(service for service in node.options.services if isinstance(service, kind))

    def run_for(self, seconds, *nodes, step=1, attempts=True):
        """Let time pass with these nodes awake. With `attempts`, every attempt ends in the step that starts it."""
        for _ in range(round(seconds / step)):
            self.clock.advance(step)
            for node in nodes:
                node.settle(attempts)

    def stop(self, node):
        self.nodes.remove(node)
        node.abort()
        node.settle()
        node.close()

    def start(self, workflow, variables=None, **options):
        return start_run(self.caller, workflow, variables, **options).id

    def run(self, run_id):
        return get_run(self.caller, run_id)

    def runs(self, workflow=None, **options):
        """In the order of their due times."""
        found = walk(partial(list_runs, self.caller, workflow=workflow, **options))
        return sorted(found, key=lambda run: (run.due_at.timestamp(), run.id))

    def history(self, workflow=None):
        """State, seconds from the start to the due time, and count."""
        return [(run.state, run.due_at.timestamp() - START.timestamp(), run.count) for run in self.runs(workflow)]

    def output(self, run_id):
        return get_output(self.caller, run_id).text

    def close(self):
        for node in list(self.nodes):
            self.stop(node)
        self.database.close()
