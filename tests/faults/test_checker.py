"""The checker on evidence written by hand: a clean case, and one change at a time."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest

from faults.checker import Checker
from faults.evidence import Entry, Evidence, Silence
from faults.processes import ROOT
from faults.workload import Schedule, Workflow

WORKER = 7


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def record(due, state="succeeded", **changes):
    facts = {"id": due, "workflow": "job", "trigger": "s", "state": state, "reason": None, "count": 1, "attempt": 1}
    return facts | {"due_at": iso(due), "last_due_at": None, "finished_at": iso(due + 0.3), **changes}


def entry(event, due, after, attempt=1):
    return Entry(event, "job", "s", due, attempt, due * 1000, 0, 99, WORKER, due + after)


@pytest.fixture
def evidence():
    evidence = Evidence([Workflow("job", [], (Schedule("s"),))], 3, enabling=(99.5, 99.6), disabling=(104.5, 104.6))
    evidence.history = [record(100), record(101), record(102, "missed", reason="down", count=3, last_due_at=iso(104))]
    evidence.ledger = [
        entry(event, due, after) for due in (100, 101) for event, after in (("begin", 0.1), ("end", 0.2))
    ]
    return evidence


def rules(evidence):
    return {violation.rule for violation in Checker(evidence).violations()}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda e: None, set()),
        (lambda e: e.history.pop(), {"lost"}),
        (lambda e: e.history.pop(0), {"lost", "unstored"}),
        (lambda e: e.history.append(record(103, "missed", reason="down")), {"doubled"}),
        (lambda e: e.history.append(record(105, "missed", reason="down")), {"untrue"}),
        (lambda e: e.history[2].update(count=2), {"untrue"}),
        (lambda e: e.history[2].update(reason=None), {"silent"}),
        (lambda e: e.history[0].update(attempt=2), {"attempts"}),
        (lambda e: e.history[0].update(state="running"), {"stuck"}),
        (lambda e: e.ledger.pop(), {"untrue"}),
        (lambda e: e.ledger.append(entry("begin", 100, 0.15)), {"doubled"}),
        (lambda e: e.ledger.append(entry("alive", 101, 1)), {"outlived"}),
        (lambda e: e.killed_workers.update({WORKER: 98}), {"outlived"}),
        (lambda e: e.cancelled.update({100: 0}), {"attempts"}),
        (lambda e: e.started.append(500), {"unstored"}),
        (lambda e: setattr(e, "canary_exists", True), {"data"}),
    ],
)
def test_each_flaw_breaks_its_own_rule(evidence, change, expected):
    change(evidence)
    assert rules(evidence) == expected


def test_a_start_is_early_unless_the_databases_clock_had_been_there(evidence):
    evidence.ledger[2] = entry("begin", 101, -0.1)
    assert rules(evidence) == {"early"}
    evidence.clock_steps += [(100.6, 0.3), (100.8, 0)]
    assert rules(evidence) == set()


def test_only_a_silent_workers_last_attempt_may_run_beside_the_schedules_next(evidence):
    evidence.history[0].update(finished_at=iso(102))
    evidence.ledger[1] = entry("end", 100, 1.5)
    assert rules(evidence) == {"side by side"}
    evidence.silences.append(Silence(WORKER, 100.1, 104))
    assert rules(evidence) == set()
    evidence.workflows = [Workflow("job", [], (Schedule("s"),), retries=1)]
    assert rules(evidence) == {"side by side"}


def test_the_checker_shares_no_code_with_tickwork():
    script = "import sys, faults.checker, faults.workload; sys.exit('tickwork' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0
