from sqlalchemy import BigInteger, Column, Index, Integer, LargeBinary, SmallInteger, Table, Text

from tickwork.model.runs import Stage
from tickwork.store.tables.base import Id, Instant, belongs_to, metadata, numbered_table, partial_index

# Written out, because SQLite uses a partial index only for a query that repeats its condition.
IS_UNUSUAL = "state NOT IN ('waiting', 'running', 'succeeded')"

# No foreign keys: checking them would cost more than writing the row. Workflows and triggers are retired, not deleted.
runs = numbered_table(
    "runs",
    Column("workspace_id", Id, nullable=False),
    Column("workflow_id", Id, nullable=False),
    Column("version_id", Id, nullable=False),
    Column("trigger_id", Id),
    Column("state", Text, nullable=False),
    # Null once the run is finished, which takes it out of every index that the engine reads.
    Column("stage", SmallInteger),
    Column("lane", Text, nullable=False, server_default=""),
    # The priority negated, so that the queue's order is ascending throughout.
    Column("rank", Integer, nullable=False, server_default="0"),
    Column("due_at", Instant, nullable=False),
    Column("ready_at", Instant),
    Column("overlap_gate", Id),
    Column("limit_gate", Text),
    Column("capacity", Integer),
    Column("attempt", Integer, nullable=False, server_default="0"),
    Column("node_id", Id),
    # Why the running attempt has been asked to stop.
    Column("stop", Text),
    Column("created_at", Instant, nullable=False),
    Column("started_at", Instant),
    Column("finished_at", Instant),
    Column("count", BigInteger, nullable=False, server_default="1"),
    Column("last_due_at", Instant),
    Column("cause", Text),
    Column("reason", Text),
    Column("started_by", Text),
    Column("variables", Text),
    Column("event", Text),
    Column("result", Text),
    partial_index("runs_queue", "stage", "lane", "rank", "due_at", "id", where="stage IS NOT NULL"),
    partial_index("runs_delayed", "stage", "ready_at", where=f"stage = {Stage.DELAYED}"),
    partial_index("runs_stopping", "node_id", where="stop IS NOT NULL"),
    partial_index(
        "runs_overlap_gate",
        *("overlap_gate", "stage", "rank", "due_at"),
        where="overlap_gate IS NOT NULL AND stage IS NOT NULL",
    ),
    partial_index(
        "runs_limit_gate",
        *("limit_gate", "stage", "rank", "due_at", "id"),
        where="limit_gate IS NOT NULL AND stage IS NOT NULL",
    ),
    Index("runs_of_workspace", "workspace_id", "id"),
    Index("runs_of_workflow", "workflow_id", "id"),
    partial_index("runs_of_trigger", "trigger_id", "due_at", where="trigger_id IS NOT NULL"),
    partial_index("runs_unusual", "workspace_id", "state", "id", "workflow_id", where=IS_UNUSUAL),
)

# The attempts before a run's latest, which stands in the run's own row.
attempts = Table(
    "attempts",
    metadata,
    belongs_to("run_id", "runs", primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("state", Text, nullable=False),
    Column("reason", Text),
    Column("node_id", Id),
    Column("started_at", Instant),
    Column("finished_at", Instant),
)

step_records = Table(
    "step_records",
    metadata,
    belongs_to("run_id", "runs", primary_key=True),
    Column("step", Integer, primary_key=True),
    Column("batch", Integer, primary_key=True),
    Column("attempt", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("started_at", Instant, nullable=False),
    Column("finished_at", Instant),
    Column("batches", Integer),
    Column("reason", Text),
    Column("result", Text),
)

output = Table(
    "output",
    metadata,
    belongs_to("run_id", "runs", primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    Column("ends_at", BigInteger, nullable=False),
    Column("text", Text, nullable=False),
)

# Idempotency keys. They outlive their runs.
run_keys = Table(
    "run_keys",
    metadata,
    belongs_to("workflow_id", "workflows", primary_key=True),
    Column("key", Text, primary_key=True),
    Column("run_id", Id),
)

files = Table(
    "files",
    metadata,
    belongs_to("workspace_id", "workspaces", primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("stored_at", Instant, nullable=False),
    Column("content", LargeBinary, nullable=False),
)
