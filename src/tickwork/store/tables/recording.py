from sqlalchemy import Boolean, Column, Index, Integer, Table, Text, UniqueConstraint, false, true

from tickwork.store.tables.base import Instant, belongs_to, metadata, numbered_table

recorders = numbered_table(
    "recorders",
    belongs_to("workspace_id", "workspaces"),
    # Also the name of its connection.
    Column("name", Text, nullable=False),
    Column("settings", Text, nullable=False),
    # The connection's URL as someone with host access saw it. No other may be a private address.
    Column("trusted_url", Text),
    Column("trust_is_lent", Boolean, nullable=False),
    Column("problem", Text),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("retry_at", Instant),
    UniqueConstraint("workspace_id", "name"),
)

recording_plans = numbered_table(
    "recording_plans",
    belongs_to("workspace_id", "workspaces"),
    Column("name", Text, nullable=False),
    Column("enabled", Boolean, nullable=False),
    Column("timezone", Text, nullable=False),
    Column("windows", Text, nullable=False),
    Column("updated_at", Instant, nullable=False),
    UniqueConstraint("workspace_id", "name"),
)

# A channel outlives its last plan until it has been stopped.
channels = numbered_table(
    "channels",
    belongs_to("recorder_id", "recorders"),
    Column("stream", Text, nullable=False),
    # What the recorder is being asked for, written before the call, and whether it has agreed.
    Column("asked_on", Boolean, nullable=False, server_default=false()),
    Column("confirmed", Boolean, nullable=False, server_default=true()),
    # When to ask again. Null when it is off and nothing is owed.
    Column("ask_at", Instant),
    # One batch at a time calls about a channel, so that a stop cannot overtake a start.
    Column("held_until", Instant),
    Column("actual", Text, nullable=False, server_default="unknown"),
    Column("error", Text),
    Column("checked_at", Instant),
    UniqueConstraint("recorder_id", "stream"),
)

planned_channels = Table(
    "planned_channels",
    metadata,
    belongs_to("plan_id", "recording_plans", primary_key=True),
    belongs_to("channel_id", "channels", primary_key=True),
    Index(None, "channel_id", "plan_id"),
)
