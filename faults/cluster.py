"""Three nodes on a database of their own. Leaving the `with` block ends and removes everything."""

import json
import subprocess
import sys
from contextlib import ExitStack

from faults.databases import KillablePostgresql, SqliteFile
from faults.processes import Clock, Node, clean_env
from faults.proxy import Proxy
from tests.support.postgresql import find_programs
from tests.support.waiting import wait_until

NODES = 3


class Cluster(ExitStack):
    def open(self, database, folder, lease, broken=(), may_mount=True, **settings):
        self.folder = folder
        self.postgresql = self.sqlite = None
        self.proxies = {}
        self.nodes = []
        settings |= {"lease": lease, "key": "only for the fault harness", "keep_runs_per_trigger": 10**9}
        if database == "postgresql":
            self.postgresql = KillablePostgresql(find_programs() or sys.exit("PostgreSQL is not installed"), True)
            self.callback(self.postgresql.remove)
        else:
            self.sqlite = SqliteFile(folder / "disk", may_mount)
            self.callback(self.sqlite.remove)
        url = self.sqlite.url if self.sqlite else self.postgresql.url()
        self._env = clean_env(folder, db=url, **settings)
        for number in range(NODES):
            log = folder / f"node-{number}.log"
            if self.postgresql:
                self.callback((proxy := Proxy(self.postgresql.port)).close)
                env = self._env | {"TICKWORK_DB": url.replace(f":{self.postgresql.port}/", f":{proxy.port}/")}
                node = Node(log, env, Clock(folder / f"clock-{number}"), remote=number == 0, broken=broken)
                self.proxies[node] = proxy
            else:
                # SQLite serves one machine, which has one clock.
                node = Node(log, self._env, Clock(folder / "clock"), broken=broken)
            self.nodes.append(node)
            self.callback(node.kill)
        return self

    def start(self):
        for node in self.nodes:
            node.start()
        self.sign_in()
        self.wait_until_up()

    def sign_in(self):
        self.bearer = {"Authorization": f"Bearer {self.tickwork('token', 'create', 'faults')}"}

    def wait_until_up(self):
        wait_until(lambda: all([node.is_up() for node in self.nodes]), 90)  # noqa: C419 (each is looked after)

    def tickwork(self, *arguments):
        command = [sys.executable, "-m", "tickwork", *map(str, arguments)]
        finished = subprocess.run(command, env=self._env, capture_output=True, text=True, timeout=600)
        if finished.returncode:
            raise RuntimeError(f"tickwork {arguments[0]} failed: {finished.stderr}")
        return finished.stdout.strip()

    def get(self, path):
        return wait_until(lambda: self.nodes[-1].ask("GET", f"/api/v1{path}", headers=self.bearer, timeout=30))

    def history(self):
        return json.loads(self.tickwork("runs", "--all", "--json"))
