from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text, false

from tickwork.store.tables.base import Instant, belongs_to, metadata, numbered_table, partial_index
from tickwork.store.tables.workspaces import sealed_column

# One row for each app trigger: its position, its lease and its health.
polls = Table(
    "polls",
    metadata,
    belongs_to("trigger_id", "triggers", primary_key=True),
    # A digest of the workspace, the kind of source and where its items come from.
    Column("origin", Text, nullable=False),
    Column("watchable", Boolean, nullable=False),
    Column("start_from", Text, nullable=False),
    Column("since", Instant),
    # When the next poll is due. While one is under way, that is when its lease ends.
    Column("poll_at", Instant, nullable=False),
    Column("moved_at", Instant, nullable=False),
    Column("token", Text),
    # Another poll is wanted as soon as the one under way has ended.
    Column("asked", Boolean, nullable=False, server_default=false()),
    # What Retry-After asked for, or the trigger's start.
    Column("not_before", Instant, nullable=False, server_default="0"),
    Column("backlog", BigInteger, nullable=False, server_default="0"),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("last_good_at", Instant),
    Column("last_error", Text),
    Column("last_error_at", Instant),
    # Days on which the source was read to its end. Seen keys age by these, so a pause or an outage forgets none.
    Column("day", Integer, nullable=False, server_default="0"),
    Column("day_began_at", Instant, nullable=False, server_default="0"),
    Column("cursor", Text),
    Index(None, "poll_at"),
    partial_index("polls_watchable", "origin", where="watchable"),
)

# Which node listens for an origin's news.
watches = Table(
    "watches",
    metadata,
    Column("origin", Text, primary_key=True),
    Column("token", Text, nullable=False),
    Column("held_until", Instant, nullable=False),
)

seen_keys = Table(
    "seen_keys",
    metadata,
    belongs_to("trigger_id", "triggers", primary_key=True),
    Column("key", Text, primary_key=True),
    # When the key was last met, to within a week: by its poll's `day`, or for a webhook in days since the epoch.
    Column("day", Integer, nullable=False),
)

webhooks = Table(
    "webhooks",
    metadata,
    belongs_to("trigger_id", "triggers", primary_key=True),
    # The secret part of its address, made when an editor first asks for it. It is found by its SHA-256.
    Column("digest", Text, unique=True),
    sealed_column("sealed", nullable=True),
    Column("held", Integer, nullable=False, server_default="0"),
    Column("last_good_at", Instant),
    Column("last_error", Text),
    Column("last_error_at", Instant),
    partial_index("webhooks_holding", "trigger_id", where="held > 0"),
)

# Deliveries that wait for a pause to end.
held_deliveries = numbered_table(
    "held_deliveries",
    belongs_to("trigger_id", "triggers"),
    Column("event", Text, nullable=False),
    Index(None, "trigger_id", "id"),
)
