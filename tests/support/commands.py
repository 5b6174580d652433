"""The `tickwork` command as its users run it: in this process for speed, or as a real one."""

import json
import os
import subprocess
import sys
from typing import NamedTuple

from tests.support.waiting import wait_until
from tickwork.cli.main import main


class Finished(NamedTuple):
    code: int
    out: str
    err: str


class Command:
    def __init__(self, url, folder, capture):
        self.url = url
        self.folder = folder
        self._capture = capture
        self._processes = []

    def __call__(self, *arguments):
        self._capture.readouterr()
        code = main([*map(str, arguments), "--db", self.url])
        return Finished(code, *self._capture.readouterr())

    def json(self, *arguments):
        finished = self(*arguments, "--json")
        assert finished.code == 0, finished.err
        return json.loads(finished.out)

    def spawn(self, *arguments, env=None):
        """A real process, with both its streams in `.log()`. It is killed when the test ends."""
        path = self.folder / f"process-{len(self._processes)}.log"
        with path.open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "tickwork", *map(str, arguments)],
                env={**os.environ, "TICKWORK_DB": self.url, **(env or {})},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        process.log = path.read_text
        self._processes.append(process)
        return process

    def up(self, *arguments, env=None):
        """`serve` or `worker`, once it says that it is up. Each `serve` takes a free port of its own."""
        process = self.spawn(*arguments, env={"TICKWORK_PORT": "0", **(env or {})})
        wait_until(lambda: "up on" in process.log() or process.poll() is not None)
        assert process.poll() is None, process.log()
        return process

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
