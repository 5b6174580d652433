from sqlalchemy import Column, Table, Text

from tickwork.store.tables.base import Instant, belongs_to, metadata

variable_sets = Table(
    "variable_sets",
    metadata,
    belongs_to("workflow_id", "workflows", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("variables", Text),
    # A saved item stays one, so that it behaves as it would from its trigger.
    Column("event", Text),
    Column("updated_at", Instant, nullable=False),
    Column("updated_by", Text, nullable=False),
)
