"""Runs three real nodes through a storm of faults, and checks the promises. Exits 1 if one was broken."""

import argparse
import json
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from faults.checker import RULES, grouped
from faults.sabotage import GUARDS
from faults.storm import COMMON, POSTGRESQL, SQLITE
from faults.trial import Trial, run_trial

EXAMPLES_SHOWN = 5


def read_options():
    parser = argparse.ArgumentParser(prog="python -m faults", description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--seed", type=int, default=Trial.seed)
    parser.add_argument("--faults", type=int, default=Trial.faults)
    parser.add_argument("--pace", type=float, default=Trial.pace, help="mean seconds between two faults")
    parser.add_argument("--schedules", type=int, default=Trial.schedules, help="quick jobs due each second")
    parser.add_argument("--lease", type=float, default=Trial.lease, help="the nodes' lease, in seconds")
    parser.add_argument("--only", metavar="FAULT", help="deal this kind alone, such as freeze_past_lease")
    parser.add_argument("--break", dest="broken", choices=GUARDS, action="append", default=[], help="a guard to break")
    parser.add_argument("--no-mount", dest="may_mount", action="store_false", help="a file-size limit, not a tmpfs")
    options = parser.parse_args()
    if options.faults < 0 or options.schedules < 0 or options.pace <= 0 or options.lease < 2:
        parser.error("--faults and --schedules must be 0 or more, --pace more than 0, and --lease at least 2")
    kinds = COMMON | (SQLITE if options.database == "sqlite" else POSTGRESQL)
    if options.only not in (None, *kinds):
        parser.error(f"on {options.database}, --only takes {', '.join(kinds)}")
    return Trial(**vars(options) | {"broken": tuple(options.broken)})


def tally(what, counts):
    print(f"{counts.total():,} {what}: " + ", ".join(f"{count:,} {name}" for name, count in counts.most_common()))


def describe(report):
    evidence = report.evidence
    scheduled = {workflow.id for workflow in evidence.workflows if workflow.schedules}
    due_times = Counter()
    for run in evidence.history:
        if run["workflow"] in scheduled:
            due_times[run["state"]] += run["count"]
    tally("faults", Counter({kind.replace("_", " "): count for kind, count in report.dealt.items()}))
    tally("due times", due_times)
    items, deliveries = evidence.messages["polled"], evidence.messages["hooked"].values()
    print(f"{len(items):,} items, {sum(each.is_owed for each in deliveries):,} acknowledged deliveries, ", end="")
    print(f"{len(evidence.cancelled):,} cancels, {len({entry[3:5] for entry in evidence.ledger}):,} attempts begun")
    found = grouped(report.violations, lambda violation: violation.rule)
    for rule, promise in RULES.items():
        print(f"promise {promise}, {rule}: {len(found[rule]):,}")
        for violation in found[rule][:EXAMPLES_SHOWN]:
            print(f"    {violation.text}")


def main():
    trial, began = read_options(), time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="tickwork-faults-"))
    try:
        report = run_trial(trial, folder)
    except BaseException:
        shutil.rmtree(folder)
        raise
    print(f"{trial.database}, seed {trial.seed}, {time.monotonic() - began:.0f} s")
    describe(report)
    if not report.violations:
        shutil.rmtree(folder)
        return 0 if report.dealt.total() == trial.faults else "The time ran out before every fault had been dealt."
    (folder / "history.json").write_text(json.dumps(report.evidence.history))
    print(f"The ledger, the history and the logs are in {folder}")
    return 1


if __name__ == "__main__":
    sys.exit(main())
