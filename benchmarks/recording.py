"""How soon after a window's edge every channel has been switched, and how long a steady cycle takes.

A real node calls stand-in recorders, which answer MediaMTX's API from another process.

Run: python -m benchmarks.recording [--db URL]
"""

import argparse
import asyncio
import json
import multiprocessing
import statistics
import tempfile
import time
from datetime import UTC, datetime
from functools import partial

from tickwork.assembly import build_node
from tickwork.engine.options import NodeOptions
from tickwork.model.settings import Settings
from tickwork.operations.caller import local_caller
from tickwork.operations.connections import save_connection
from tickwork.operations.installation import Installation
from tickwork.operations.runs import list_runs
from tickwork.recording.plans import save_plan
from tickwork.recording.recorders import save_recorder
from tickwork.recording.settings import PlanSettings, RecorderSettings
from tickwork.recording.switching import CHECK_AFTER_MS

OPENS = datetime(2027, 3, 1, 9, 0, tzinfo=UTC).timestamp()
CLOSES = OPENS + 60
STEADY_CYCLES = 10
GIVE_UP_SECONDS = 60


class ShiftedClock:
    """Runs at the real rate, from wherever it is put."""

    monotonic = staticmethod(time.monotonic)

    def jump_to(self, seconds):
        self.shift = seconds - time.time()

    def now(self):
        return int((time.time() + self.shift) * 1000)


def serve_recorders(count, streams, pipe):
    """Sends the ports, and then the time whenever all channels have come on or gone off."""
    recording = set()
    paths = json.dumps({"items": [{"name": stream, "ready": True} for stream in streams]})

    def act(recorder, method, target, body):
        channel = recorder, target.rpartition("/")[2]
        if method == "GET":
            return paths if target.startswith("/v3/paths/list") else json.dumps({"record": channel in recording})
        before = len(recording)
        (recording.add if json.loads(body)["record"] else recording.discard)(channel)
        if len(recording) != before and len(recording) in (0, count * len(streams)):
            pipe.send(time.time())
        return '{"status":"ok"}'

    async def talk(recorder, reader, writer):
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                length = head.lower().partition("content-length:")[2].split()
                answer = act(recorder, *head.split()[:2], await reader.readexactly(int(length[0]) if length else 0))
                writer.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(answer)}\r\n\r\n{answer}".encode())
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def serve():
        servers = [await asyncio.start_server(partial(talk, number), "127.0.0.1", 0) for number in range(count)]
        pipe.send([server.sockets[0].getsockname()[1] for server in servers])
        await asyncio.Event().wait()

    asyncio.run(serve())


def time_edge(name, edge, clock, pipe):
    clock.jump_to(edge - 2.5)
    used = time.process_time()
    if not pipe.poll(GIVE_UP_SECONDS):
        raise SystemExit(f"not every channel was switched {name}")
    late = pipe.recv() + clock.shift - edge
    print(f"all {name} {late:.2f} s after the edge ({time.process_time() - used:.2f} s of the node's CPU)")


def time_steady_cycles(caller):
    # By then every cycle also checks its share of the channels.
    time.sleep(CHECK_AFTER_MS / 1000 + 2)
    used = time.process_time()
    time.sleep(STEADY_CYCLES)
    used = (time.process_time() - used) / STEADY_CYCLES
    runs = list_runs(caller, limit=STEADY_CYCLES, workflow="video-project").items
    spans = [(run.finished_at - run.started_at).total_seconds() * 1000 for run in runs if run.finished_at]
    print(f"steady cycle: median {statistics.median(spans):.0f} ms, longest {max(spans):.0f} ms", end=" ")
    print(f"({used * 1000:.0f} ms of the node's CPU a second)")


def measure(url, ports, streams, pipe):
    clock = ShiftedClock()
    clock.jump_to(OPENS - 30)
    installation = Installation(Settings(db=url), clock)
    caller = local_caller(installation)
    for port in ports:
        save_connection(caller, f"nvr-{port}", url=f"http://127.0.0.1:{port}")
        save_recorder(caller, f"nvr-{port}", RecorderSettings(kind="mediamtx"))
    channels = [{"recorder": f"nvr-{port}", "stream": stream} for port in ports for stream in streams]
    save_plan(caller, "benchmark", PlanSettings(hours="MON 09:00-09:01", timezone="UTC", channels=channels))
    print(f"{len(channels):,} channels on {len(ports)} recorders")
    node = build_node(installation, NodeOptions())
    node.start()
    try:
        time_edge("on", OPENS, clock, pipe)
        time_steady_cycles(caller)
        time_edge("off", CLOSES, clock, pipe)
    finally:
        node.drain()
        node.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", help="an empty database; by default a temporary SQLite file")
    parser.add_argument("--channels", type=int, default=2000)
    parser.add_argument("--recorders", type=int, default=20)
    arguments = parser.parse_args()
    streams = [f"camera-{number}" for number in range(arguments.channels // arguments.recorders)]
    ours, theirs = multiprocessing.Pipe()
    recorders = multiprocessing.Process(
        target=serve_recorders, args=(arguments.recorders, streams, theirs), daemon=True
    )
    recorders.start()
    with tempfile.TemporaryDirectory() as folder:
        measure(arguments.db or f"sqlite:///{folder}/tickwork.db", ours.recv(), streams, ours)


if __name__ == "__main__":
    main()
