from sqlalchemy import Boolean, Column, Index, Integer, Text, UniqueConstraint, false

from tickwork.store.tables.base import Instant, belongs_to, numbered_table

workspaces = numbered_table(
    "workspaces",
    Column("name", Text, nullable=False, unique=True),
    Column("plan", Text),
    Column("app_trigger_cap", Integer),
    # Whether every editor may author what reaches into the host.
    Column("host_access", Boolean, nullable=False, server_default=false()),
    Column("created_at", Instant, nullable=False),
)

audit_log = numbered_table(
    "audit_log",
    belongs_to("workspace_id", "workspaces"),
    Column("at", Instant, nullable=False),
    Column("who", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("detail", Text),
    Index(None, "workspace_id", "id"),
)

connections = numbered_table(
    "connections",
    belongs_to("workspace_id", "workspaces"),
    Column("name", Text, nullable=False),
    Column("url", Text),
    Column("sealed", Text, nullable=False),
    Column("updated_at", Instant, nullable=False),
    Column("updated_by", Text, nullable=False),
    UniqueConstraint("workspace_id", "name"),
)
