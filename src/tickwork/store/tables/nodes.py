from sqlalchemy import BigInteger, Column, Integer, Table, Text

from tickwork.store.tables.base import Id, Instant, belongs_to, metadata, numbered_table, partial_index

nodes = numbered_table(
    "nodes",
    Column("host", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    # Nodes with the same value can see each other's processes.
    Column("process_space", Text),
    Column("slots", Integer, nullable=False),
    Column("tags", Text, nullable=False),
    # Set on a node that executes one run for `run --wait`, and is no worker for any other.
    Column("only_run_id", Id),
    Column("state", Text, nullable=False),
    Column("beat", BigInteger, nullable=False),
    Column("lease", BigInteger, nullable=False),
    Column("seen_at", Instant, nullable=False),
    # Null on a node that fires no schedules.
    Column("awake_since", Instant),
    Column("started_at", Instant, nullable=False),
    Column("ended_at", Instant),
    partial_index("nodes_live", "id", where="ended_at IS NULL"),
)

# In the place of a workspace's id, for Tickwork's own tasks.
EVERY_WORKSPACE = 0

loaded_handlers = Table(
    "loaded_handlers",
    metadata,
    belongs_to("node_id", "nodes", primary_key=True),
    Column("task", Text, primary_key=True),
    Column("workspace_id", Id, primary_key=True),
)
