"""Short storms over real nodes."""

import pytest

from faults.storm import COMMON, POSTGRESQL, SQLITE
from faults.trial import Trial, run_trial


@pytest.mark.parametrize(
    ("database", "own_faults"), [("sqlite", SQLITE), ("postgresql", POSTGRESQL)], ids=["sqlite", "postgresql"]
)
def test_every_kind_of_fault_leaves_the_promises_kept(database, own_faults, tmp_path, request):
    if database == "postgresql":
        request.getfixturevalue("postgresql_programs")
    kinds = {*COMMON, *own_faults}
    report = run_trial(Trial(database, faults=len(kinds), pace=0.25, schedules=12), tmp_path)
    assert report.violations == []
    assert set(report.dealt) == kinds
    assert {"quick", "polled"} <= {run["workflow"] for run in report.evidence.history if run["state"] == "succeeded"}


def test_the_checker_notices_broken_guards(tmp_path):
    broken = ("positions", "clock", "retries", "steps", "limits", "guardian", "commits", "templates")
    # The pace leaves some seconds after the kill, in which a long job is still at work.
    trial = Trial("sqlite", faults=1, only="kill_node", pace=3, schedules=12, long_job_ticks=900, broken=broken)
    report = run_trial(trial, tmp_path)
    found = {violation.rule for violation in report.violations}
    assert found >= {"doubled", "lost", "early", "attempts", "repeated", "side by side", "outlived", "unstored", "data"}
