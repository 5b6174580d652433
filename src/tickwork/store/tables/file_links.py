from sqlalchemy import Column, ForeignKeyConstraint, Index, Table, Text

from tickwork.store.tables.base import Id, belongs_to, metadata

# A file is kept for as long as a row of these tables names it.
run_files = Table(
    "run_files",
    metadata,
    belongs_to("run_id", "runs", primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("workspace_id", Id, nullable=False),
    Index(None, "workspace_id", "digest"),
)

variable_set_files = Table(
    "variable_set_files",
    metadata,
    Column("workflow_id", Id, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("workspace_id", Id, nullable=False),
    ForeignKeyConstraint(
        ["workflow_id", "name"], ["variable_sets.workflow_id", "variable_sets.name"], ondelete="CASCADE"
    ),
    Index(None, "workspace_id", "digest"),
)
