"""Deals out faults. The seed fixes their kinds, lengths and order; several may be under way at once."""

import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from faults.evidence import Entry, Silence
from faults.processes import children_of
from faults.workload import LONG_JOBS

# How many of each in a hundred or so. A node's start takes seconds of processor time, so those are fewer.
COMMON = {"freeze_past_lease": 2, "kill_node": 2, "kill_job": 30, "freeze": 15, "step_clock": 12}
SQLITE = {"hold_lock": 20, "hold_lock_past_lease": 1, "fill_disk": 6}
POSTGRESQL = {"cut": 15, "lose_replies": 14, "black_hole": 6, "black_hole_past_lease": 1, "kill_postgresql": 1}
# Past this, a fault that finds no target is given up, and another is dealt.
PATIENCE_SECONDS = 60
# On a busy machine the storm slows down, but ends once it has taken this many times as long as planned.
SLOWEST = 3
AT_ONCE = 6


class NoTargetError(Exception):
    pass


class Storm:
    """Each fault is a method that takes its own random numbers."""

    def __init__(self, cluster, evidence):
        self._cluster = cluster
        self._evidence = evidence
        self._busy = set()
        self._choosing = threading.Lock()
        self._called_off = threading.Event()
        self.dealt = Counter()

    def blow(self, seed, faults, pace, only=None):
        """Every kind comes once before any comes again."""
        choose = random.Random(seed)
        weights = {only: 1} if only else COMMON | (SQLITE if self._cluster.sqlite else POSTGRESQL)
        kinds = chain(weights, iter(lambda: choose.choices(list(weights), list(weights.values()))[0], None))
        deadline = time.monotonic() + PATIENCE_SECONDS + faults * pace * SLOWEST
        under_way = set()
        with ThreadPoolExecutor(AT_ONCE) as threads:
            try:
                while self.dealt.total() < faults and time.monotonic() < deadline:
                    if len(under_way) < min(AT_ONCE, faults - self.dealt.total()):
                        under_way.add(threads.submit(self._deal, next(kinds), random.Random(choose.random())))
                        time.sleep(pace * choose.uniform(0.5, 1.5))
                    else:
                        done, under_way = wait(under_way, return_when=FIRST_COMPLETED)
                        self.dealt.update(filter(None, [each.result() for each in done]))
            finally:
                self._called_off.set()
        self.dealt.update(filter(None, [each.result() for each in under_way]))

    def _deal(self, kind, choose):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and not self._called_off.is_set():
            began = time.time()
            try:
                target = getattr(self, kind)(choose)
            except NoTargetError:
                time.sleep(0.1)
            else:
                with (self._cluster.folder / "faults.log").open("a") as log:
                    print(f"{began:.3f} {time.time():.3f} {kind} {target or ''}", file=log)
                return kind
        return None

    def kill_node(self, choose):
        with self._node(choose, with_long_job=True) as node:
            pid = node.process.pid
            node.kill()
            self._evidence.killed_workers[pid] = time.time()
            deadline = time.monotonic() + 60
            while not node.is_up() and time.monotonic() < deadline and not self._called_off.is_set():
                time.sleep(0.1)
        return pid

    def kill_job(self, choose):
        """Any child of a node but its guardians: a shell, or a Python child, busy or idle."""
        with suppress(OSError):
            node = choose.choice(self._cluster.nodes)
            children = children_of(node.process.pid) if node.address else []
            jobs = [pid for pid in children if b"tickwork-guardian" not in Path(f"/proc/{pid}/cmdline").read_bytes()]
            # One that is still being started has the node's own command line, and may be a guardian.
            if jobs and b"faults.launcher" not in Path(f"/proc/{(pid := choose.choice(jobs))}/cmdline").read_bytes():
                self._evidence.killed_jobs.add(pid)
                os.kill(pid, signal.SIGKILL)
                return pid
        raise NoTargetError

    def freeze(self, choose, past_lease=False):
        with self._silenced(choose, past_lease) as node:
            node.process.send_signal(signal.SIGSTOP)
            try:
                self._last(choose, past_lease)
            finally:
                node.process.send_signal(signal.SIGCONT)
        return node.process.pid

    def freeze_past_lease(self, choose):
        return self.freeze(choose, past_lease=True)

    def step_clock(self, choose):
        with self._holding("clock"):
            if self._cluster.postgresql:
                self.set_clock(choose.choice([-1, 1]) * 10 ** choose.uniform(0, 7), choose.choice(self._cluster.nodes))
            else:
                # Here it is the database's clock too, and schedules wait out a step back.
                self.set_clock(choose.uniform(-1.5, 1.5), self._cluster.nodes[0])

    def set_clock(self, ahead, node):
        before = time.time()
        node.clock.set(ahead)
        if self._cluster.sqlite:
            # Whichever is the kinder to the nodes, since the step lies somewhere between the two.
            is_forward = ahead > self._evidence.clock_steps[-1][1]
            self._evidence.clock_steps.append((before if is_forward else time.time(), ahead))

    def hold_lock(self, choose, past_lease=False):
        with self._holding("database"), self._cluster.sqlite.write_lock():
            self._last(choose, past_lease)

    def hold_lock_past_lease(self, choose):
        self.hold_lock(choose, past_lease=True)

    def fill_disk(self, choose):
        pids = [node.process.pid for node in self._cluster.nodes if node.address]
        with self._holding("database"), self._cluster.sqlite.full_disk(pids):
            self._last(choose, past_lease=choose.random() < 0.1)

    def cut(self, choose):
        if not self._cluster.proxies[choose.choice(self._cluster.nodes)].cut():
            raise NoTargetError

    def lose_replies(self, choose):
        with self._silenced(choose) as node, self._cluster.proxies[node].black_hole(replies_only=True):
            self._last(choose)
            self._cluster.proxies[node].cut()
        return node.process.pid

    def black_hole(self, choose, past_lease=False):
        with self._silenced(choose, past_lease) as node, self._cluster.proxies[node].black_hole():
            self._last(choose, past_lease)
            if choose.random() < 0.5:
                self._cluster.proxies[node].cut()
        return node.process.pid

    def black_hole_past_lease(self, choose):
        return self.black_hole(choose, past_lease=True)

    def kill_postgresql(self, choose):
        with self._holding("database"):
            self._cluster.postgresql.kill()
            self._last(choose, past_lease=choose.random() < 0.25)
            self._cluster.postgresql.start()

    def _last(self, choose, past_lease=False):
        lease = self._evidence.lease
        self._called_off.wait(lease + choose.uniform(1, 2) if past_lease else choose.uniform(0.05, lease / 5))

    @contextmanager
    def _holding(self, target):
        with self._choosing:
            if target in self._busy:
                raise NoTargetError
            self._busy.add(target)
        try:
            yield target
        finally:
            self._busy.remove(target)

    def _node(self, choose, with_long_job=False):
        nodes = [node for node in self._cluster.nodes if node not in self._busy and node.is_up()]
        if with_long_job:
            workers = self._workers_of_long_jobs()
            nodes = [node for node in nodes if node.process.pid in workers] or nodes
        if not nodes:
            raise NoTargetError
        return self._holding(choose.choice(nodes))

    @contextmanager
    def _silenced(self, choose, with_long_job=False):
        with self._node(choose, with_long_job) as node:
            start = time.time()
            yield node
            self._evidence.silences.append(Silence(node.process.pid, start, time.time()))

    def _workers_of_long_jobs(self):
        with (self._cluster.folder / "ledger").open("rb") as ledger:
            ledger.seek(max(ledger.seek(0, os.SEEK_END) - 20_000, 0))
            entries = map(Entry.parse, ledger.read().decode().split("\n")[1:-1])
            return {entry.worker for entry in entries if entry.workflow in LONG_JOBS}
