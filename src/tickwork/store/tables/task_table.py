from sqlalchemy import Boolean, Column, Index, Integer, Table, Text, false

from tickwork.store.tables.base import Id, Instant, belongs_to, metadata, numbered_table

# What the task table knows beyond the workflow itself. A row that nobody has touched has none.
task_rows = Table(
    "task_rows",
    metadata,
    belongs_to("workflow_id", "workflows", primary_key=True),
    # Made in the table, so its step and its dormancy follow whatever handler the workers have loaded.
    Column("follows_handler", Boolean, nullable=False, server_default=false()),
    Column("first_counter", Integer),
    Column("told_no_handler", Boolean, nullable=False, server_default=false()),
    # The app whose unscheduled task the row was made for, and the definition to give back when it is deleted.
    Column("lender", Text),
    Column("lent_definition", Text),
    Column("created_at", Instant),
    Column("updated_at", Instant),
)

# No foreign key: a turn writes here, and must not wait for the lock of a workflow that is being saved.
task_log_lines = numbered_table(
    "task_log_lines",
    Column("workflow_id", Id, nullable=False),
    Column("text", Text, nullable=False),
    # The attempt that is still in the middle of this line.
    Column("writer", Text),
    Index(None, "workflow_id", "id"),
)
