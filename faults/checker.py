"""Holds the evidence against the seven promises. It imports nothing of Tickwork's, and works out due times itself."""

from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import accumulate, pairwise
from typing import NamedTuple

from faults.evidence import millis

GAPS = ("skipped", "missed")
# A node's reading of PostgreSQL's clock is a little behind.
CLOCK_SLACK_SECONDS = 0.5
GUARDIAN_SECONDS = 2.0
RULES = {
    "doubled": 1,
    "early": 1,
    "lost": 2,
    "untrue": 2,
    "attempts": 3,
    "repeated": 3,
    "side by side": 3,
    "outlived": 4,
    "unstored": 5,
    "stuck": 6,
    "silent": 6,
    "data": 7,
}
"""Each rule's promise."""


class Violation(NamedTuple):
    rule: str
    text: str


class Span(NamedTuple):
    """When an attempt's processes were certainly alive."""

    start: float
    end: float
    run: int
    attempt: int
    workflow: str
    trigger: str
    worker: int


def grouped(things, key):
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return groups


def crowding(spans, limit):
    """Each span that began while `limit` others were under way, with those."""
    under_way = []
    for span in sorted(spans):
        under_way = [other for other in under_way if other.end > span.start]
        if len(under_way) >= limit:
            yield span, list(under_way)
        under_way.append(span)


class Checker:
    def __init__(self, evidence):
        self.evidence = evidence
        self.workflows = {workflow.id: workflow for workflow in evidence.workflows}
        self.runs = {run["id"]: run for run in evidence.history}
        self.entries = grouped(evidence.ledger, lambda entry: entry.run)
        self.spans = [
            Span(min(e.at for e in some), max(e.at for e in some), *token, *some[0][1:3], some[0].worker)
            for token, some in grouped(evidence.ledger, lambda entry: (entry.run, entry.attempt)).items()
        ]
        steps = evidence.clock_steps
        self._step_times = [at for at, _ in steps]
        self._peaks = [0, *accumulate((until + ahead for (_, ahead), (until, _) in pairwise(steps)), max)]

    def violations(self):
        checks = (self.due_times, self.messages, self.beginnings, self.outcomes, self.parts, self.gates, self.stopping)
        return [Violation(*found) for check in checks for found in check()]

    def latest_reading(self, at):
        """The furthest that the database's clock had come by this true time."""
        index = bisect_right(self._step_times, at) - 1
        return max(self._peaks[index], at + self.evidence.clock_steps[index][1])

    def last_moment(self, reading):
        """The last true time at which the database's clock had not passed this reading."""
        until = float("inf")
        for since, ahead in reversed(self.evidence.clock_steps):
            if since + ahead <= reading:
                return min(reading - ahead, until)
            until = since
        return reading

    def due_times(self):
        evidence = self.evidence
        records = grouped(evidence.history, lambda run: (run["workflow"], run["trigger"]))
        possible = range(int(evidence.enabling[0] * 1000), int(self.latest_reading(evidence.disabling[1]) * 1000) + 1)
        for workflow in evidence.workflows:
            for schedule in workflow.schedules:
                name, period, seen = f"{workflow.id}/{schedule.id}", schedule.period, Counter()
                for run in records[workflow.id, schedule.id]:
                    covered = range(millis(run["due_at"]), millis(run["last_due_at"] or run["due_at"]) + 1, period)
                    seen.update(covered)
                    if len(covered) != run["count"]:
                        yield "untrue", f"record {run['id']} counts {run['count']} of {len(covered)} due times"
                    if run["state"] == "skipped" and schedule.overlap == "allow":
                        yield "untrue", f"record {run['id']} is skipped, though {name} allows overlap"
                first = min([int(evidence.enabling[1] * 1000) + 1, *seen])
                last = max([int(evidence.disabling[0] * 1000), *seen])
                for due in range(first + (schedule.phase - first) % period, last + 1, period):
                    if due not in seen:
                        yield "lost", f"{name} has no record of {due}"
                for due, times in seen.items():
                    if times > 1:
                        yield "doubled", f"{name} has {times} records of {due}"
                    if due % period != schedule.phase or due not in possible:
                        yield "untrue", f"{name} was never due at {due}"

    def messages(self):
        evidence = self.evidence
        for workflow, sent in evidence.messages.items():
            mine = [run for run in evidence.history if run["workflow"] == workflow]
            found = grouped(mine, lambda run: run["variables"].get("id"))
            for key in found.keys() - sent.keys():
                yield "untrue", f"{workflow} has a run for {key}, which was never sent"
            for key, message in sent.items():
                runs = found[key]
                if message.is_owed and message.is_readable and not runs:
                    yield "unstored" if workflow == "hooked" else "lost", f"{workflow} has no run for {key}"
                if len(runs) > 1:
                    yield "doubled", f"{workflow} has {len(runs)} runs for {key}"
                for run in runs:
                    if (run["state"] == "skipped") == message.is_readable:
                        yield "untrue", f"{workflow}: {key} is {run['state']}"
                    texts = [run["variables"]["text"]]
                    texts += [evidence.received.get(run["id"])] if run["state"] == "succeeded" else []
                    if set(texts) != {message.text}:
                        yield "data", f"run {run['id']}: {message.text!r} became {texts!r}"
            unreadable = sum(not message.is_readable for message in sent.values())
            if (reported := sum(run["count"] for run in mine if run["state"] == "skipped")) != unreadable:
                yield "silent", f"{workflow} reports {reported} of {unreadable} bad items"
        if evidence.canary_exists:
            yield "data", "a text was run as a command"
        for run_id in set(evidence.started) - self.runs.keys():
            yield "unstored", f"run {run_id} was acknowledged, and is not in the history"

    def beginnings(self):
        begun = [entry for entry in self.evidence.ledger if entry.event == "begin"]
        for token, times in Counter((entry.run, entry.attempt, entry.part) for entry in begun).items():
            if times > 1:
                yield "doubled", f"run, attempt and part {token} began {times} times"
        for entry in begun:
            if (ahead := entry.due / 1000 - self.latest_reading(entry.at)) > 0:
                yield "early", f"run {entry.run} began {ahead:.3f} s early"
            run = self.runs.get(entry.run)
            if run is None or entry.attempt > run["attempt"]:
                yield "unstored", f"attempt {entry.attempt} of run {entry.run} began, and is not in the history"
            elif (run["workflow"], run["trigger"] or "", millis(run["due_at"])) != (*entry[1:3], entry.due):
                yield "untrue", f"run {entry.run} is another in the history than in the ledger"
            if entry.attempt > max(self.evidence.cancelled.get(entry.run, entry.attempt), 0):
                yield "attempts", f"run {entry.run} began attempt {entry.attempt} after its cancel"

    def outcomes(self):
        for run in self.evidence.history:
            workflow, state, name = self.workflows[run["workflow"]], run["state"], f"run {run['id']}"
            if run["attempt"] > 1 + workflow.retries:
                yield "attempts", f"{name} had {run['attempt']} attempts, with {workflow.retries} retries"
            if state in ("waiting", "running"):
                yield "stuck", f"{name} of {workflow.id} is still {state}: {run['reason']}"
            elif state == "succeeded":
                ended = {entry.part for entry in self.entries[run["id"]] if entry.event == "end"}
                if len(ended) != workflow.parts or not workflow.can_succeed:
                    yield "untrue", f"{name} of {workflow.id} succeeded, and its job finished parts {ended}"
            elif not run["reason"]:
                yield "silent", f"{name} is {state}, with no reason"
        for crash in self.evidence.crashes:
            yield "stuck", crash

    def parts(self):
        """A part is finished once its job has ended well and the same attempt has gone on to another."""
        for run_id, entries in self.entries.items():
            begun = [entry for entry in entries if entry.event == "begin"]
            for end in entries:
                if end.event != "end" or end.pid in self.evidence.killed_jobs:
                    continue
                went_on = any(each.attempt == end.attempt and each.part > end.part for each in begun)
                if went_on and any(each.attempt > end.attempt and each.part == end.part for each in begun):
                    yield (
                        "repeated",
                        f"run {run_id} finished part {end.part} in attempt {end.attempt}, and did it again",
                    )

    def gates(self):
        for spans in grouped(self.spans, lambda span: span.run).values():
            for span, others in crowding(spans, 1):
                yield "side by side", f"two attempts of a run: {span} and {others}"
        limited = [span for span in self.spans if self.workflows[span.workflow].gate]
        for gate, spans in grouped(limited, lambda span: self.workflows[span.workflow].gate).items():
            for span, others in crowding(spans, self.workflows[spans[0].workflow].limit):
                yield "side by side", f"over the limit of {gate}: {span} and {others}"
        by_schedule = grouped(self.spans, lambda span: (span.workflow, span.trigger))
        for workflow in self.evidence.workflows:
            for schedule in (each for each in workflow.schedules if each.overlap != "allow"):
                for span, others in crowding(by_schedule[workflow.id, schedule.id], 1):
                    if not any(self._may_be_left_running(each, span.start) for each in (span, *others)):
                        yield "side by side", f"overlap {schedule.overlap}: {span} and {others}"

    def _may_be_left_running(self, span, at):
        """A silent worker carries on with what has no retries left and no limit, while its schedule goes on."""
        workflow, lease = self.workflows[span.workflow], self.evidence.lease
        return (span.attempt > workflow.retries and not workflow.gate) and any(
            each.worker == span.worker and each.start <= at <= each.end + lease for each in self.evidence.silences
        )

    def stopping(self):
        evidence = self.evidence
        for span in self.spans:
            if (late := span.end - evidence.killed_workers.get(span.worker, span.end)) > GUARDIAN_SECONDS:
                yield "outlived", f"{span} went on for {late:.1f} s after its worker was killed"
            run = self.runs.get(span.run)
            if (
                run
                and run["finished_at"]
                and not (run["state"] == "lost" and self._may_be_left_running(span, span.end))
            ):
                late = span.end - self.last_moment(millis(run["finished_at"]) / 1000 + CLOCK_SLACK_SECONDS)
                if late > 0:
                    yield "outlived", f"{span} went on for {late:.1f} s after the run was {run['state']}"
        for pid in evidence.strays:
            yield "outlived", f"process {pid} was alive after every node had stopped"
