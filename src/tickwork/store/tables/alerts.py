from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text

from tickwork.store.tables.base import Id, Instant, belongs_to, metadata, numbered_table, partial_index

# One row for a workflow's trouble of one kind, however often it repeats. See `Incident`.
incidents = Table(
    "incidents",
    metadata,
    belongs_to("workflow_id", "workflows", primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("audience", Text, primary_key=True),
    Column("facts", Text, nullable=False),
    Column("opened_at", Instant, nullable=False),
    Column("changed_at", Instant, nullable=False),
    Column("told_at", Instant, nullable=False),
    Column("ongoing", Boolean, nullable=False),
    Column("told_ongoing", Boolean, nullable=False),
    Column("total", BigInteger, nullable=False),
    Column("untold", BigInteger, nullable=False),
    Column("digests", Integer, nullable=False),
    Column("flips", Integer, nullable=False),
    Column("wake_at", Instant),
    partial_index("incidents_wake", "wake_at", where="wake_at IS NOT NULL"),
    Index(None, "kind"),
)

alerts = numbered_table(
    "alerts",
    belongs_to("workspace_id", "workspaces"),
    belongs_to("workflow_id", "workflows"),
    Column("kind", Text, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("facts", Text, nullable=False),
    Index(None, "workspace_id", "id"),
    Index(None, "workflow_id", "id"),
    Index(None, "created_at"),
)

# An alert on its way to one recipient.
deliveries = numbered_table(
    "deliveries",
    belongs_to("alert_id", "alerts"),
    Column("channel", Text, nullable=False),
    Column("recipient", Text, nullable=False),
    Column("trusted", Boolean, nullable=False),
    Column("state", Text, nullable=False),
    Column("tries", Integer, nullable=False, server_default="0"),
    # The next try, or the end of a sender's lease. Null once there will be no other.
    Column("next_at", Instant),
    Column("sent_at", Instant),
    Column("error", Text),
    Index(None, "alert_id"),
    partial_index("deliveries_due", "channel", "next_at", where="next_at IS NOT NULL"),
)

# They outlive their alerts.
notice_keys = Table(
    "notice_keys",
    metadata,
    belongs_to("workflow_id", "workflows", primary_key=True),
    Column("key", Text, primary_key=True),
)

# Runs and skipped due times that may become an alert. Whoever deletes the row reports it, so that happens once.
watched_runs = Table(
    "watched_runs",
    metadata,
    Column("run_id", Id, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("check_at", Instant, nullable=False),
    Index(None, "check_at"),
)

# Where `expect_success_within` counts from. The run itself may have been pruned.
success_marks = Table(
    "success_marks",
    metadata,
    belongs_to("workflow_id", "workflows", primary_key=True),
    Column("at", Instant, nullable=False),
)
