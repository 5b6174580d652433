from sqlalchemy import BigInteger, Boolean, Column, Integer, Table, Text, UniqueConstraint, false

from tickwork.store.tables.base import Id, Instant, belongs_to, metadata, numbered_table, partial_index

workflows = numbered_table(
    "workflows",
    belongs_to("workspace_id", "workspaces"),
    # What users call the workflow's id.
    Column("name", Text, nullable=False),
    Column("title", Text),
    Column("owner_kind", Text, nullable=False),
    # The file's path, or the app's name.
    Column("owner", Text, nullable=False),
    Column("version_id", Id),
    Column("enabled", Boolean, nullable=False),
    Column("paused_by", Text),
    Column("paused_at", Instant),
    # A dormant workflow has nothing to do or nobody to do it, so its schedules have no due times.
    Column("dormant", Boolean, nullable=False, server_default=false()),
    Column("retired_at", Instant),
    Column("lane", Text, nullable=False),
    Column("priority", Integer, nullable=False),
    Column("concurrency", Text),
    Column("expect_success_within", BigInteger),
    Column("created_at", Instant, nullable=False),
    Column("updated_at", Instant, nullable=False),
    UniqueConstraint("workspace_id", "name"),
)

# Never changed once written: a run keeps the version that it began with, and nodes cache them.
versions = numbered_table(
    "versions",
    belongs_to("workflow_id", "workflows"),
    Column("number", Integer, nullable=False),
    Column("definition", Text, nullable=False),
    Column("overrides", Text),
    Column("folder", Text),
    # Read these two through store.host_access.VERSION_IS_TRUSTED.
    Column("trusted", Boolean, nullable=False),
    Column("trust_is_lent", Boolean, nullable=False, server_default=false()),
    Column("retries", Integer, nullable=False),
    Column("retry_delay", BigInteger, nullable=False),
    Column("author", Text, nullable=False),
    Column("created_at", Instant, nullable=False),
    UniqueConstraint("workflow_id", "number"),
)

# The Python tasks that a version calls.
needed_handlers = Table(
    "needed_handlers",
    metadata,
    belongs_to("version_id", "versions", primary_key=True),
    Column("task", Text, primary_key=True),
)

triggers = numbered_table(
    "triggers",
    belongs_to("workflow_id", "workflows"),
    Column("name", Text, nullable=False),
    Column("kind", Text, nullable=False),
    # Part of the workflow's definition, as opposed to a schedule that a program added under a key.
    Column("declared", Boolean, nullable=False),
    Column("variables", Text),
    Column("timing", Text),
    # The zone of the machine that first saved it, for as long as the schedule names none.
    Column("default_zone", Text),
    Column("calendar", Text),
    Column("overlap", Text),
    Column("catchup", Text),
    Column("max_waiting", Integer),
    Column("max_runs", BigInteger),
    Column("runs_left", BigInteger),
    # The first due time that is not yet accounted for, and when a scheduler next looks at it.
    Column("next_due_at", Instant),
    Column("wake_at", Instant),
    # When the position was last moved. A time in the future means that the clock has stepped back.
    Column("moved_at", Instant),
    Column("gap_run_id", Id),
    Column("gap_cause", Text),
    Column("paused_by", Text),
    Column("problem", Text),
    Column("retired_at", Instant),
    # When the present timing took effect.
    Column("timed_at", Instant, nullable=False),
    Column("created_at", Instant, nullable=False),
    UniqueConstraint("workflow_id", "name"),
    partial_index("triggers_declared", "workflow_id", "name", where="declared"),
    partial_index("triggers_wake", "wake_at", where="wake_at IS NOT NULL"),
)
