"""Builds a database that has been in use for a month: `python -m benchmarks.history URL [--workflows N] [--runs N]`.

A few workflows have most of the runs, a few runs in a hundred failed or were skipped, and one in ten wrote output.
"""

import argparse
import random
from collections.abc import Iterator
from itertools import accumulate, islice

from sqlalchemy import func, insert, select, text

from tickwork.definitions.workflow import Workflow
from tickwork.model.settings import Settings
from tickwork.model.workflows import Owner, OwnerKind
from tickwork.operations.caller import Caller, local_caller
from tickwork.operations.installation import Installation
from tickwork.operations.saving import Submission, save
from tickwork.store.sql import Batch, Prepared
from tickwork.store.tables.runs import output, runs
from tickwork.store.triggers import declared_triggers
from tickwork.store.workflows import workflows_by_name

SPAN_MS = 29 * 86_400_000
WRITTEN_AT_ONCE = 50_000
ZONES = ("Asia/Tokyo", "Europe/Paris", "America/New_York")
# State, share in a thousand, reason, cause.
ENDINGS = (
    ("succeeded", 960, None, None),
    ("failed", 20, "step 1 exited with status 1: could not connect to the billing service", None),
    ("timed_out", 3, "the attempt took longer than 10m", None),
    ("cancelled", 2, "cancelled by operator@example.com", None),
    ("skipped", 15, "the run before it had not finished", "overlap"),
)

_COLUMNS = [
    *("workspace_id", "workflow_id", "version_id", "trigger_id", "state", "reason", "cause", "attempt"),
    *("due_at", "created_at", "started_at", "finished_at", "variables", "result"),
]
_rows = Batch(**{name: runs.c[name].type for name in _COLUMNS})
_ADD_RUNS = Prepared(insert(runs).from_select(_COLUMNS, _rows.select()))


def workflow_name(number: int) -> str:
    """The lower the number, the more runs it has."""
    return f"job-{number:05}"


def build_history(caller: Caller, workflows: int = 1000, run_count: int = 1_000_000, seed: int = 1) -> None:
    """The workflows are daily, belong to the API, and do nothing but make a line of text."""
    database, names = caller.database, [workflow_name(number) for number in range(workflows)]
    submissions = [Submission(_workflow(number), Owner(OwnerKind.API)) for number in range(workflows)]
    with database.write() as tx:
        save(tx, caller, submissions).raise_first()
        stored = workflows_by_name(tx, caller.workspace.id, names)
        triggers = {each.workflow_id: each.id for each in declared_triggers(tx, [each.id for each in stored.values()])}
        sources = [(*stored[name].route[:3], triggers[stored[name].id]) for name in names]
        rows = _runs(sources, run_count, tx.now, random.Random(seed))
        last_id = tx.execute(select(func.max(runs.c.id))).scalar() or 0
    while chunk := list(islice(rows, WRITTEN_AT_ONCE)):
        with database.write() as tx:
            tx.rows(_ADD_RUNS, chunk)
    with database.write() as tx:
        written = "connecting to the billing service\nfetched 120 rows\ndone\n"
        chunks = select(runs.c.id, 1, 0, len(written), func.lower(written))
        chunks = chunks.where(runs.c.id > last_id, runs.c.id % 10 == 0, runs.c.attempt > 0)
        tx.execute(insert(output).from_select(["run_id", "attempt", "position", "ends_at", "text"], chunks))
        if database.backend.file is None:
            # Autovacuum would have done so by now.
            tx.execute(text("ANALYZE"))


def _workflow(number: int) -> Workflow:
    schedule = {"id": "daily", "cron": f"{number % 60} {number % 24} * * *", "timezone": ZONES[number % len(ZONES)]}
    return Workflow.from_data(
        {
            "id": workflow_name(number),
            "title": f"Report number {number}",
            "variables": {"region": "east"},
            "triggers": [schedule],
            "steps": [{"text": "report for {{ region }}"}],
        }
    )


def _runs(sources: list[tuple], count: int, now: int, chance: random.Random) -> Iterator[tuple]:
    chosen = chance.choices(sources, cum_weights=list(accumulate(1 / (3 + n) for n in range(len(sources)))), k=count)
    endings = chance.choices(ENDINGS, [ending[1] for ending in ENDINGS], k=count)
    for number, (source, (state, _, reason, cause)) in enumerate(zip(chosen, endings, strict=True)):
        due_at = now - SPAN_MS + SPAN_MS * number // count
        worked = state != "skipped"
        started_at = due_at + number % 20 if worked else None
        variables = f'{{"customer":{number % 5000}}}' if number % 4 == 0 else None
        result = '"report for east"' if state == "succeeded" else None
        times = due_at, due_at, started_at, due_at + 20 + number % 900
        yield (*source, state, reason, cause, int(worked), *times, variables, result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--workflows", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=1_000_000)
    arguments = parser.parse_args()
    build_history(local_caller(Installation(Settings(db=arguments.url))), arguments.workflows, arguments.runs)


if __name__ == "__main__":
    main()
