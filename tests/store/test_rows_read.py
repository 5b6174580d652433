"""The hot queries read a few rows, however many there are. The databases themselves do the counting."""

from contextlib import contextmanager
from functools import partial

import pytest
from sqlalchemy import text

from benchmarks.history import build_history, workflow_name
from tickwork.model.runs import RunState
from tickwork.operations.editing import create_workflow
from tickwork.operations.runs import cancel_run, get_output, list_runs
from tickwork.operations.starting import start_runs
from tickwork.operations.workflows import get_workflow

# Of each kind. A query that goes through any one kind is far over the bound.
CROWD = 3000
MOST_ROWS = 1000
# SQLite counts instructions, and takes at least this many to pass over a row.
INSTRUCTIONS_A_ROW = 4
DAY_MS = 86_400_000
# To read a table this small from end to end is a fair choice. A query that has no index to go by still does so.
AS_IF_LARGE = "; ".join(f"SET LOCAL enable_{way} = off" for way in ("seqscan", "hashjoin", "mergejoin"))
POSTGRESQL_ROWS = text(
    "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class"
    " WHERE relnamespace = current_schema()::regnamespace"
)


class Meter:
    def __init__(self, database, monkeypatch):
        self._rows = 0
        self._count = self._on_sqlite if database.backend.file else self._on_postgresql
        monkeypatch.setattr(database, "read", partial(self._metered, database.read, True))
        monkeypatch.setattr(database, "write", partial(self._metered, database.write, False))
        # The meter opens a transaction of its own around reads.
        monkeypatch.setattr(database, "snapshot", database.read)

    def rows_read_by(self, work):
        self._rows = 0
        work()
        return self._rows

    @contextmanager
    def _metered(self, begin, reading, *arguments, **options):
        with begin(*arguments, **options) as tx, self._count(tx, reading):
            yield tx

    @contextmanager
    def _on_sqlite(self, tx, reading):
        def note():
            self._rows += 1

        connection = tx.connection.connection.driver_connection
        connection.set_progress_handler(note, INSTRUCTIONS_A_ROW)
        yield
        connection.set_progress_handler(None, 0)

    @contextmanager
    def _on_postgresql(self, tx, reading):
        # The counters are emptied between transactions.
        if reading:
            tx.execute(text(f"BEGIN; {AS_IF_LARGE}"))
        before = tx.execute(POSTGRESQL_ROWS).scalar()
        yield
        self._rows += tx.execute(POSTGRESQL_ROWS).scalar() - before
        if reading:
            tx.execute(text("COMMIT"))


def add(rig, name, **keys):
    create_workflow(rig.caller, {"id": name, "steps": [{"text": "x"}], **keys})


def crowd(rig):
    """History, and runs that wait for each thing that a run can wait for. Only the history is in the statistics."""
    build_history(rig.caller, workflows=5, run_count=3 * CROWD)
    add(rig, "limited", concurrency=1, labels=["absent"])
    add(rig, "idle")
    add(rig, "elsewhere", labels=["absent"])
    add(rig, "later", triggers=[{"id": f"t{number}", "every": "1d"} for number in range(CROWD)])
    start_runs(rig.caller, "later", [None] * CROWD, at=rig.clock.now() + DAY_MS)
    start_runs(rig.caller, "elsewhere", [None] * CROWD)
    return start_runs(rig.caller, "limited", [None] * CROWD)[0]


# Tickwork gathers no statistics on SQLite.
@pytest.mark.one_database  # The databases are chosen below.
@pytest.mark.parametrize(
    ("database_url", "analysed"),
    [("sqlite", False), ("postgresql", False), ("postgresql", True)],
    indirect=["database_url"],
)
def test_the_hot_queries_read_few_rows_in_a_crowd(rig, monkeypatch, analysed):
    # The node comes first, so that it has prepared its statements on empty tables.
    add(rig, "early", triggers=[{"every": 1, "max_runs": 8}], concurrency=1)
    rig.run_for(8, node := rig.node())
    holder = crowd(rig)
    add(rig, "tick", triggers=[{"every": 1}], concurrency=1)
    if analysed:
        with rig.database.write() as tx:
            tx.execute(text("ANALYZE"))
    node.settle()
    meter, busiest = Meter(rig.database, monkeypatch), workflow_name(0)
    runs = partial(list_runs, rig.caller, limit=5)
    work = {
        "an idle turn": node.step,
        "firing, claiming and finishing": lambda: rig.run_for(1, node),
        "a start with a key": lambda: rig.start("tick", key="once"),
        "parking": lambda: rig.start("limited"),
        "promoting": lambda: cancel_run(rig.caller, holder),
        "a run": lambda: rig.run(10),
        "its output": lambda: get_output(rig.caller, 10),
        "a workflow": lambda: get_workflow(rig.caller, busiest),
        "a workflow that has never run": lambda: get_workflow(rig.caller, "idle"),
        "runs from a cursor": lambda: runs("100"),
        "a workflow's runs": lambda: runs(workflow=busiest),
        "a workflow's runs from a cursor": lambda: runs("100", workflow=busiest),
        "a trigger's runs": lambda: runs(workflow=busiest, trigger="daily"),
        "a workflow's successes": lambda: runs(workflow=busiest, state=RunState.SUCCEEDED),
        "a workflow's failures": lambda: runs(workflow=busiest, state=RunState.FAILED),
        "failed runs": lambda: runs(state=RunState.FAILED),
        "running runs": lambda: runs(state=RunState.RUNNING),
    }
    read = {name: meter.rows_read_by(each) for name, each in work.items()}
    assert [run.state for run in rig.runs("tick")] == ["succeeded", "waiting"]
    assert {name: rows for name, rows in read.items() if rows > MOST_ROWS} == {}
    # The meter does see a query that goes through the crowd.
    assert meter.rows_read_by(lambda: runs(state=RunState.WAITING, workflow=busiest)) > CROWD
