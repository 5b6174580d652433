from sqlalchemy import Boolean, Column, Index, Integer, Table, Text, UniqueConstraint, false

from tickwork.store.tables.base import Instant, belongs_to, metadata, numbered_table


def sealed_column(name: str, *, nullable: bool = False) -> Column[str]:
    """Holds what the vault has sealed. Rotating the key finds every such column."""
    return Column(name, Text, nullable=nullable, info={"sealed": True})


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
    # The names of what is sealed, as JSON, so that a list needs no key.
    Column("fields", Text, nullable=False),
    sealed_column("sealed"),
    Column("updated_at", Instant, nullable=False),
    Column("updated_by", Text, nullable=False),
    UniqueConstraint("workspace_id", "name"),
)

# OAuth sign-ins that wait for the provider's answer.
consents = Table(
    "consents",
    metadata,
    Column("digest", Text, primary_key=True),
    belongs_to("workspace_id", "workspaces"),
    Column("who", Text, nullable=False),
    sealed_column("sealed"),
    Column("expires_at", Instant, nullable=False),
)

# One row: where the web server last listened.
served_address = Table(
    "served_address",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("url", Text, nullable=False),
)
