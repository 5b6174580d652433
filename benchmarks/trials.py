"""Runs one measurement in a new process, on a new folder or a new database with default durability."""

import importlib
import itertools
import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from typing import NamedTuple

from tests.support.postgresql import Postgresql, find_programs


class Trial(NamedTuple):
    label: str
    function: str
    """`module.function` below benchmarks.contenders. It takes a folder or a URL, then the arguments."""
    arguments: tuple = ()
    postgresql: bool = False


class Trials(ExitStack):
    _server = None
    _numbers = itertools.count()

    def measure(self, trial):
        with ExitStack() as stack:
            place = self._database(stack) if trial.postgresql else stack.enter_context(tempfile.TemporaryDirectory())
            command = [sys.executable, "-m", __name__, trial.function, json.dumps([place, *trial.arguments])]
            return json.loads(subprocess.check_output(command, timeout=900).splitlines()[-1])

    def _database(self, stack):
        if self._server is None:
            self._server = Postgresql(find_programs() or sys.exit("PostgreSQL is not installed"), durable=True)
            self.callback(self._server.remove)
        name = f"trial_{next(self._numbers)}"
        self._server.execute(f"CREATE DATABASE {name}")
        stack.callback(self._server.execute, f"DROP DATABASE {name} WITH (FORCE)")
        return self._server.url(name)


if __name__ == "__main__":
    module, _, name = sys.argv[1].partition(".")
    function = getattr(importlib.import_module(f"benchmarks.contenders.{module}"), name)
    print(json.dumps(function(*json.loads(sys.argv[2]))), flush=True)
    # A peer that is still busy is not waited for.
    os._exit(0)
