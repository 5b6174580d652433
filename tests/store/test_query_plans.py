"""The hot queries read a bounded number of rows, whatever lies beside them in the tables."""

from contextlib import contextmanager

import pytest
from sqlalchemy import text

from tickwork.model.runs import RunState
from tickwork.operations.runs import get_run, list_runs
from tickwork.operations.starting import start_runs
from tickwork.operations.workflows import list_workflows
from tickwork.store.database import Database

CROWD = 5000
WORKFLOWS = """
id: job
concurrency: 5
triggers: [{id: a, every: 1s}, {id: b, cron: "* * * * * *"}]
steps: [{text: done}]
---
id: old
triggers: [{id: rare, cron: 0 0 1 1 *}]
steps: [{text: done}]
---
id: parked
concurrency: 1
labels: [absent]
steps: [{text: done}]
---
id: elsewhere
labels: [absent]
steps: [{text: done}]
"""
# Rows on PostgreSQL. SQLite counts instructions, of which reading a row takes at least three.
BOUNDS = {"postgresql": CROWD // 5, "sqlite": CROWD * 3}
ROWS_READ = """
SELECT coalesce(sum(pg_stat_get_xact_tuples_returned(oid)), 0) FROM pg_class WHERE relnamespace = 'public'::regnamespace
"""


@pytest.fixture
def crowded(rig):
    """History, runs parked in a gate, runs for an absent worker and delayed runs; and a node that began before them."""
    rig.apply(WORKFLOWS)
    node = rig.node(slots=500)
    rig.run_for(8, node)
    start_runs(rig.caller, "old", [None] * CROWD)
    node.settle()
    start_runs(rig.caller, "parked", [None] * CROWD)
    start_runs(rig.caller, "elsewhere", [None] * CROWD)
    start_runs(rig.caller, "old", [None] * CROWD, at=rig.clock.now() + 86_400_000)
    node.settle()
    rig.run_for(1, node)
    return node


@pytest.fixture
def work(rig, monkeypatch):
    """What each transaction of the test cost."""
    costs, opened = [], Database._open

    @contextmanager
    def counting(self, clock, *, writing, **options):
        with opened(self, clock, writing=writing, **options) as tx:
            if self.backend.file:
                driver, steps = tx.connection.connection.driver_connection, []
                driver.set_progress_handler(lambda: steps.append(100), 100)
                yield tx
                driver.set_progress_handler(None, 0)
                costs.append(sum(steps))
                return
            # The counters can be read only inside the transaction that moves them.
            if not writing:
                tx.execute(text("BEGIN"))
            before = tx.execute(text(ROWS_READ)).scalar()
            yield tx
            costs.append(tx.execute(text(ROWS_READ)).scalar() - before)
            if not writing:
                tx.execute(text("COMMIT"))

    monkeypatch.setattr(Database, "_open", counting)
    return costs


def bound(rig):
    return BOUNDS[rig.database.backend.engine.name]


def test_the_measure_sees_a_scan(rig, crowded, work):
    with rig.database.read() as tx:
        tx.execute(text("SELECT count(*) FROM runs WHERE reason = 'absent'")).all()
    assert work[-1] > 2 * bound(rig)


def test_firing_claiming_and_finishing_read_only_their_own_rows(rig, crowded, work):
    start_runs(rig.caller, "job", [None] * 8)
    rig.run_for(3, crowded)
    assert 0 < max(work) < bound(rig)
    assert {run.state for run in rig.runs("job")} == {"succeeded"}


def test_lists_of_history_read_only_their_page(rig, crowded, work):
    if rig.database.backend.file is None:
        # As autovacuum would have by now. Until then, the index entries of dead rows count as read.
        with rig.database.backend.engine.connect() as connection:
            connection.execute(text("VACUUM ANALYZE"))
    for wanted in (
        {"workflow": "job"},
        {"workflow": "job", "trigger": "a"},
        {"workflow": "old", "trigger": "rare"},
        {"workflow": "job", "state": RunState.SUCCEEDED},
        {"workflow": "old", "state": RunState.FAILED},
        {"state": RunState.LOST},
        {"state": RunState.RUNNING},
        {},
    ):
        list_runs(rig.caller, limit=20, **wanted)
        assert work[-1] < bound(rig), wanted
    get_run(rig.caller, 1)
    assert work[-1] < bound(rig)
    list_workflows(rig.caller, search="job")
    assert work[-1] < bound(rig)
