from sqlalchemy import BigInteger, Column, Integer, Table, Text

from tickwork.store.tables.base import Id, metadata

# Counters that only ever grow, whatever is pruned. No foreign key, for the same reason as on runs.
tallies = Table(
    "tallies",
    metadata,
    Column("workspace_id", Id, primary_key=True),
    Column("name", Text, primary_key=True),
    # Each node adds to rows of its own choosing, so that nodes seldom wait for each other's locks.
    Column("shard", Integer, primary_key=True),
    Column("total", BigInteger, nullable=False),
)
