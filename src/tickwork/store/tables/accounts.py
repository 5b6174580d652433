"""People and their credentials. A `digest` is the SHA-256 of a random secret that is itself stored nowhere."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Table, Text, false

from tickwork.store.tables.base import Id, Instant, belongs_to, metadata, numbered_table

users = numbered_table(
    "users",
    # In lower case. Only a confirmed account owns its address: unconfirmed ones may share it.
    Column("email", Text, nullable=False, index=True),
    Column("password_hash", Text, nullable=False),
    # The password was chosen through an installation administrator's link, not through any workspace's.
    Column("confirmed", Boolean, nullable=False, server_default=false()),
    Column("is_administrator", Boolean, nullable=False, server_default=false()),
    Column("language", Text),
    Column("timezone", Text),
    Column("created_at", Instant, nullable=False),
)

members = Table(
    "members",
    metadata,
    belongs_to("workspace_id", "workspaces", primary_key=True),
    belongs_to("user_id", "users", primary_key=True),
    Column("role", Text, nullable=False),
    Index(None, "user_id"),
)

tokens = numbered_table(
    "tokens",
    belongs_to("workspace_id", "workspaces"),
    # None for one that was made on the command line.
    Column("user_id", Id, ForeignKey("users.id", ondelete="CASCADE")),
    Column("digest", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("is_administrator", Boolean, nullable=False),
    Column("created_by", Text, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("expires_at", Instant),
    Column("used_at", Instant),
    # Revoking that one revokes this one. Not by cascade, whose depth SQLite limits.
    Column("maker_token_id", Id, ForeignKey("tokens.id", ondelete="SET NULL"), index=True),
)

sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    belongs_to("user_id", "users"),
    Column("expires_at", Instant, nullable=False),
)

links = Table(
    "links",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("purpose", Text, nullable=False),
    belongs_to("workspace_id", "workspaces"),
    # None for the set-up.
    Column("email", Text),
    Column("language", Text),
    Column("role", Text),
    Column("makes_administrator", Boolean, nullable=False),
    # Made by an installation administrator.
    Column("confirms", Boolean, nullable=False),
    # A link ends with the authority of whoever made it.
    Column("maker_id", Id, ForeignKey("users.id", ondelete="CASCADE")),
    Column("maker_token_id", Id, ForeignKey("tokens.id", ondelete="CASCADE")),
    Column("expires_at", Instant, nullable=False),
)

# Recent attempts that did not turn out right.
sign_in_attempts = numbered_table(
    "sign_in_attempts",
    # A digest of the address, since people sometimes type their password there.
    Column("account", Text, nullable=False, index=True),
    Column("client", Text, nullable=False, index=True),
    Column("at", Instant, nullable=False, index=True),
)

known_clients = Table(
    "known_clients",
    metadata,
    Column("account", Text, primary_key=True),
    Column("client", Text, primary_key=True),
    Column("at", Instant, nullable=False),
)
