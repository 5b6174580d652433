from sqlalchemy import Column, Table, Text

from tickwork.store.tables.base import Instant, belongs_to, metadata

calendars = Table(
    "calendars",
    metadata,
    belongs_to("workspace_id", "workspaces", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("definition", Text, nullable=False),
    # The zone in which its blackouts are read.
    Column("timezone", Text, nullable=False),
    Column("updated_at", Instant, nullable=False),
    Column("updated_by", Text, nullable=False),
)

# The boots that a boot trigger has dealt with, by a run or otherwise. They outlive the runs.
boots = Table(
    "boots",
    metadata,
    belongs_to("trigger_id", "triggers", primary_key=True),
    Column("boot", Text, primary_key=True),
)

# Up to this due time, a trigger's history may have holes.
pruned_history = Table(
    "pruned_history",
    metadata,
    belongs_to("trigger_id", "triggers", primary_key=True),
    Column("due_until", Instant, nullable=False),
)
