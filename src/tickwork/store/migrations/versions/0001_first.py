"""The first schema."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "known_clients",
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("client", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("account", "client", name=op.f("known_clients_pk")),
    )
    op.create_table(
        "nodes",
        sa.Column("id", Id, nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("pid", sa.Integer(), nullable=False),
        sa.Column("process_space", sa.Text(), nullable=True),
        sa.Column("slots", sa.Integer(), nullable=False),
        sa.Column("tags", sa.Text(), nullable=False),
        sa.Column("only_run_id", Id, nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("beat", sa.BigInteger(), nullable=False),
        sa.Column("lease", sa.BigInteger(), nullable=False),
        sa.Column("seen_at", sa.BigInteger(), nullable=False),
        sa.Column("awake_since", sa.BigInteger(), nullable=True),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("ended_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("nodes_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "nodes_live",
        "nodes",
        ["id"],
        unique=False,
        sqlite_where=sa.text("ended_at IS NULL"),
        postgresql_where=sa.text("ended_at IS NULL"),
    )
    op.create_table(
        "runs",
        sa.Column("id", Id, nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("workflow_id", Id, nullable=False),
        sa.Column("version_id", Id, nullable=False),
        sa.Column("trigger_id", Id, nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("stage", sa.SmallInteger(), nullable=True),
        sa.Column("lane", sa.Text(), server_default="", nullable=False),
        sa.Column("rank", sa.Integer(), server_default="0", nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("ready_at", sa.BigInteger(), nullable=True),
        sa.Column("overlap_gate", Id, nullable=True),
        sa.Column("limit_gate", sa.Text(), nullable=True),
        sa.Column("capacity", sa.Integer(), nullable=True),
        sa.Column("attempt", sa.Integer(), server_default="0", nullable=False),
        sa.Column("node_id", Id, nullable=True),
        sa.Column("stop", sa.Text(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=True),
        sa.Column("finished_at", sa.BigInteger(), nullable=True),
        sa.Column("count", sa.BigInteger(), server_default="1", nullable=False),
        sa.Column("last_due_at", sa.BigInteger(), nullable=True),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("started_by", sa.Text(), nullable=True),
        sa.Column("variables", sa.Text(), nullable=True),
        sa.Column("event", sa.Text(), nullable=True),
        sa.Column("result", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("runs_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "runs_delayed",
        "runs",
        ["stage", "ready_at"],
        unique=False,
        sqlite_where=sa.text("stage = 2"),
        postgresql_where=sa.text("stage = 2"),
    )
    op.create_index(
        "runs_limit_gate",
        "runs",
        ["limit_gate", "stage", "rank", "due_at", "id"],
        unique=False,
        sqlite_where=sa.text("limit_gate IS NOT NULL AND stage IS NOT NULL"),
        postgresql_where=sa.text("limit_gate IS NOT NULL AND stage IS NOT NULL"),
    )
    op.create_index(
        "runs_of_trigger",
        "runs",
        ["trigger_id", "due_at"],
        unique=False,
        sqlite_where=sa.text("trigger_id IS NOT NULL"),
        postgresql_where=sa.text("trigger_id IS NOT NULL"),
    )
    op.create_index("runs_of_workflow", "runs", ["workflow_id", "id"], unique=False)
    op.create_index("runs_of_workspace", "runs", ["workspace_id", "id"], unique=False)
    op.create_index(
        "runs_overlap_gate",
        "runs",
        ["overlap_gate", "stage", "rank", "due_at"],
        unique=False,
        sqlite_where=sa.text("overlap_gate IS NOT NULL AND stage IS NOT NULL"),
        postgresql_where=sa.text("overlap_gate IS NOT NULL AND stage IS NOT NULL"),
    )
    op.create_index(
        "runs_queue",
        "runs",
        ["stage", "lane", "rank", "due_at", "id"],
        unique=False,
        sqlite_where=sa.text("stage IS NOT NULL"),
        postgresql_where=sa.text("stage IS NOT NULL"),
    )
    op.create_index(
        "runs_stopping",
        "runs",
        ["node_id"],
        unique=False,
        sqlite_where=sa.text("stop IS NOT NULL"),
        postgresql_where=sa.text("stop IS NOT NULL"),
    )
    op.create_index(
        "runs_unusual",
        "runs",
        ["workspace_id", "state", "id", "workflow_id"],
        unique=False,
        sqlite_where=sa.text("state NOT IN ('waiting', 'running', 'succeeded')"),
        postgresql_where=sa.text("state NOT IN ('waiting', 'running', 'succeeded')"),
    )
    op.create_table(
        "served_address",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("served_address_pk")),
    )
    op.create_table(
        "sign_in_attempts",
        sa.Column("id", Id, nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("client", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("sign_in_attempts_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("sign_in_attempts_account"), "sign_in_attempts", ["account"], unique=False)
    op.create_index(op.f("sign_in_attempts_at"), "sign_in_attempts", ["at"], unique=False)
    op.create_index(op.f("sign_in_attempts_client"), "sign_in_attempts", ["client"], unique=False)
    op.create_table(
        "tallies",
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("shard", sa.Integer(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "name", "shard", name=op.f("tallies_pk")),
    )
    op.create_table(
        "task_log_lines",
        sa.Column("id", Id, nullable=False),
        sa.Column("workflow_id", Id, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("writer", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("task_log_lines_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("task_log_lines_workflow_id_id"), "task_log_lines", ["workflow_id", "id"], unique=False)
    op.create_table(
        "users",
        sa.Column("id", Id, nullable=False),
        sa.Column("email", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("confirmed", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("is_administrator", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("language", sa.Text(), nullable=True),
        sa.Column("timezone", sa.Text(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("users_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("users_email"), "users", ["email"], unique=False)
    op.create_table(
        "watched_runs",
        sa.Column("run_id", Id, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("check_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("run_id", "kind", name=op.f("watched_runs_pk")),
    )
    op.create_index(op.f("watched_runs_check_at"), "watched_runs", ["check_at"], unique=False)
    op.create_table(
        "watches",
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("held_until", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("origin", name=op.f("watches_pk")),
    )
    op.create_table(
        "workspaces",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("plan", sa.Text(), nullable=True),
        sa.Column("app_trigger_cap", sa.Integer(), nullable=True),
        sa.Column("host_access", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("workspaces_pk")),
        sa.UniqueConstraint("name", name=op.f("workspaces_name_unique")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "attempts",
        sa.Column("run_id", Id, nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("node_id", Id, nullable=True),
        sa.Column("started_at", sa.BigInteger(), nullable=True),
        sa.Column("finished_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("attempts_run_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "attempt", name=op.f("attempts_pk")),
    )
    op.create_table(
        "audit_log",
        sa.Column("id", Id, nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("audit_log_workspace_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("audit_log_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("audit_log_workspace_id_id"), "audit_log", ["workspace_id", "id"], unique=False)
    op.create_table(
        "calendars",
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("calendars_workspace_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("workspace_id", "name", name=op.f("calendars_pk")),
    )
    op.create_table(
        "connections",
        sa.Column("id", Id, nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=True),
        sa.Column("fields", sa.Text(), nullable=False),
        sa.Column("sealed", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("connections_workspace_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("connections_pk")),
        sa.UniqueConstraint("workspace_id", "name", name=op.f("connections_workspace_id_name_unique")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "consents",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("sealed", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("consents_workspace_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name=op.f("consents_pk")),
    )
    op.create_table(
        "files",
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("stored_at", sa.BigInteger(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("files_workspace_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("workspace_id", "digest", name=op.f("files_pk")),
    )
    op.create_table(
        "loaded_handlers",
        sa.Column("node_id", Id, nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.ForeignKeyConstraint(["node_id"], ["nodes.id"], name=op.f("loaded_handlers_node_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("node_id", "task", "workspace_id", name=op.f("loaded_handlers_pk")),
    )
    op.create_table(
        "members",
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("members_user_id_fk"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("members_workspace_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("workspace_id", "user_id", name=op.f("members_pk")),
    )
    op.create_index(op.f("members_user_id"), "members", ["user_id"], unique=False)
    op.create_table(
        "output",
        sa.Column("run_id", Id, nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("ends_at", sa.BigInteger(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("output_run_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "attempt", "position", name=op.f("output_pk")),
    )
    op.create_table(
        "recorders",
        sa.Column("id", Id, nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("trusted_url", sa.Text(), nullable=True),
        sa.Column("trust_is_lent", sa.Boolean(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("retry_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("recorders_workspace_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("recorders_pk")),
        sa.UniqueConstraint("workspace_id", "name", name=op.f("recorders_workspace_id_name_unique")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "recording_plans",
        sa.Column("id", Id, nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("windows", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("recording_plans_workspace_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("recording_plans_pk")),
        sa.UniqueConstraint("workspace_id", "name", name=op.f("recording_plans_workspace_id_name_unique")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "run_files",
        sa.Column("run_id", Id, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("run_files_run_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "digest", name=op.f("run_files_pk")),
    )
    op.create_index(op.f("run_files_workspace_id_digest"), "run_files", ["workspace_id", "digest"], unique=False)
    op.create_table(
        "sessions",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("sessions_user_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("digest", name=op.f("sessions_pk")),
    )
    op.create_table(
        "step_records",
        sa.Column("run_id", Id, nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("finished_at", sa.BigInteger(), nullable=True),
        sa.Column("batches", sa.Integer(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("result", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("step_records_run_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "step", "batch", name=op.f("step_records_pk")),
    )
    op.create_table(
        "tokens",
        sa.Column("id", Id, nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("user_id", Id, nullable=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("is_administrator", sa.Boolean(), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=True),
        sa.Column("used_at", sa.BigInteger(), nullable=True),
        sa.Column("maker_token_id", Id, nullable=True),
        sa.ForeignKeyConstraint(
            ["maker_token_id"], ["tokens.id"], name=op.f("tokens_maker_token_id_fk"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("tokens_user_id_fk"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("tokens_workspace_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("tokens_pk")),
        sa.UniqueConstraint("digest", name=op.f("tokens_digest_unique")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("tokens_maker_token_id"), "tokens", ["maker_token_id"], unique=False)
    op.create_table(
        "workflows",
        sa.Column("id", Id, nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("owner_kind", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("version_id", Id, nullable=True),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("paused_by", sa.Text(), nullable=True),
        sa.Column("paused_at", sa.BigInteger(), nullable=True),
        sa.Column("dormant", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("retired_at", sa.BigInteger(), nullable=True),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("concurrency", sa.Text(), nullable=True),
        sa.Column("expect_success_within", sa.BigInteger(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("workflows_workspace_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("workflows_pk")),
        sa.UniqueConstraint("workspace_id", "name", name=op.f("workflows_workspace_id_name_unique")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "alerts",
        sa.Column("id", Id, nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("workflow_id", Id, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("facts", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflows.id"], name=op.f("alerts_workflow_id_fk"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("alerts_workspace_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("alerts_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("alerts_created_at"), "alerts", ["created_at"], unique=False)
    op.create_index(op.f("alerts_workflow_id_id"), "alerts", ["workflow_id", "id"], unique=False)
    op.create_index(op.f("alerts_workspace_id_id"), "alerts", ["workspace_id", "id"], unique=False)
    op.create_table(
        "channels",
        sa.Column("id", Id, nullable=False),
        sa.Column("recorder_id", Id, nullable=False),
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("asked_on", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("confirmed", sa.Boolean(), server_default=sa.true(), nullable=False),
        sa.Column("ask_at", sa.BigInteger(), nullable=True),
        sa.Column("held_until", sa.BigInteger(), nullable=True),
        sa.Column("actual", sa.Text(), server_default="unknown", nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("checked_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["recorder_id"], ["recorders.id"], name=op.f("channels_recorder_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("channels_pk")),
        sa.UniqueConstraint("recorder_id", "stream", name=op.f("channels_recorder_id_stream_unique")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "incidents",
        sa.Column("workflow_id", Id, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("audience", sa.Text(), nullable=False),
        sa.Column("facts", sa.Text(), nullable=False),
        sa.Column("opened_at", sa.BigInteger(), nullable=False),
        sa.Column("changed_at", sa.BigInteger(), nullable=False),
        sa.Column("told_at", sa.BigInteger(), nullable=False),
        sa.Column("ongoing", sa.Boolean(), nullable=False),
        sa.Column("told_ongoing", sa.Boolean(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("untold", sa.BigInteger(), nullable=False),
        sa.Column("digests", sa.Integer(), nullable=False),
        sa.Column("flips", sa.Integer(), nullable=False),
        sa.Column("wake_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflows.id"], name=op.f("incidents_workflow_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("workflow_id", "kind", "audience", name=op.f("incidents_pk")),
    )
    op.create_index(op.f("incidents_kind"), "incidents", ["kind"], unique=False)
    op.create_index(
        "incidents_wake",
        "incidents",
        ["wake_at"],
        unique=False,
        sqlite_where=sa.text("wake_at IS NOT NULL"),
        postgresql_where=sa.text("wake_at IS NOT NULL"),
    )
    op.create_table(
        "links",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("email", sa.Text(), nullable=True),
        sa.Column("language", sa.Text(), nullable=True),
        sa.Column("role", sa.Text(), nullable=True),
        sa.Column("makes_administrator", sa.Boolean(), nullable=False),
        sa.Column("confirms", sa.Boolean(), nullable=False),
        sa.Column("maker_id", Id, nullable=True),
        sa.Column("maker_token_id", Id, nullable=True),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["maker_id"], ["users.id"], name=op.f("links_maker_id_fk"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["maker_token_id"], ["tokens.id"], name=op.f("links_maker_token_id_fk"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("links_workspace_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name=op.f("links_pk")),
    )
    op.create_table(
        "notice_keys",
        sa.Column("workflow_id", Id, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflows.id"], name=op.f("notice_keys_workflow_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("workflow_id", "key", name=op.f("notice_keys_pk")),
    )
    op.create_table(
        "run_keys",
        sa.Column("workflow_id", Id, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("run_id", Id, nullable=True),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflows.id"], name=op.f("run_keys_workflow_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("workflow_id", "key", name=op.f("run_keys_pk")),
    )
    op.create_table(
        "success_marks",
        sa.Column("workflow_id", Id, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflows.id"], name=op.f("success_marks_workflow_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("workflow_id", name=op.f("success_marks_pk")),
    )
    op.create_table(
        "task_rows",
        sa.Column("workflow_id", Id, nullable=False),
        sa.Column("follows_handler", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("first_counter", sa.Integer(), nullable=True),
        sa.Column("told_no_handler", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("lender", sa.Text(), nullable=True),
        sa.Column("lent_definition", sa.Text(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=True),
        sa.Column("updated_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflows.id"], name=op.f("task_rows_workflow_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("workflow_id", name=op.f("task_rows_pk")),
    )
    op.create_table(
        "triggers",
        sa.Column("id", Id, nullable=False),
        sa.Column("workflow_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("declared", sa.Boolean(), nullable=False),
        sa.Column("variables", sa.Text(), nullable=True),
        sa.Column("timing", sa.Text(), nullable=True),
        sa.Column("default_zone", sa.Text(), nullable=True),
        sa.Column("calendar", sa.Text(), nullable=True),
        sa.Column("overlap", sa.Text(), nullable=True),
        sa.Column("catchup", sa.Text(), nullable=True),
        sa.Column("max_waiting", sa.Integer(), nullable=True),
        sa.Column("max_runs", sa.BigInteger(), nullable=True),
        sa.Column("runs_left", sa.BigInteger(), nullable=True),
        sa.Column("next_due_at", sa.BigInteger(), nullable=True),
        sa.Column("wake_at", sa.BigInteger(), nullable=True),
        sa.Column("moved_at", sa.BigInteger(), nullable=True),
        sa.Column("gap_run_id", Id, nullable=True),
        sa.Column("gap_cause", sa.Text(), nullable=True),
        sa.Column("paused_by", sa.Text(), nullable=True),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("retired_at", sa.BigInteger(), nullable=True),
        sa.Column("timed_at", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflows.id"], name=op.f("triggers_workflow_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("triggers_pk")),
        sa.UniqueConstraint("workflow_id", "name", name=op.f("triggers_workflow_id_name_unique")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "triggers_declared",
        "triggers",
        ["workflow_id", "name"],
        unique=False,
        sqlite_where=sa.text("declared"),
        postgresql_where=sa.text("declared"),
    )
    op.create_index(
        "triggers_wake",
        "triggers",
        ["wake_at"],
        unique=False,
        sqlite_where=sa.text("wake_at IS NOT NULL"),
        postgresql_where=sa.text("wake_at IS NOT NULL"),
    )
    op.create_table(
        "variable_sets",
        sa.Column("workflow_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("variables", sa.Text(), nullable=True),
        sa.Column("event", sa.Text(), nullable=True),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflows.id"], name=op.f("variable_sets_workflow_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("workflow_id", "name", name=op.f("variable_sets_pk")),
    )
    op.create_table(
        "versions",
        sa.Column("id", Id, nullable=False),
        sa.Column("workflow_id", Id, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.Column("overrides", sa.Text(), nullable=True),
        sa.Column("folder", sa.Text(), nullable=True),
        sa.Column("trusted", sa.Boolean(), nullable=False),
        sa.Column("trust_is_lent", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("retries", sa.Integer(), nullable=False),
        sa.Column("retry_delay", sa.BigInteger(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflows.id"], name=op.f("versions_workflow_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("versions_pk")),
        sa.UniqueConstraint("workflow_id", "number", name=op.f("versions_workflow_id_number_unique")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "boots",
        sa.Column("trigger_id", Id, nullable=False),
        sa.Column("boot", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trigger_id"], ["triggers.id"], name=op.f("boots_trigger_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("trigger_id", "boot", name=op.f("boots_pk")),
    )
    op.create_table(
        "deliveries",
        sa.Column("id", Id, nullable=False),
        sa.Column("alert_id", Id, nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("recipient", sa.Text(), nullable=False),
        sa.Column("trusted", sa.Boolean(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("tries", sa.Integer(), server_default="0", nullable=False),
        sa.Column("next_at", sa.BigInteger(), nullable=True),
        sa.Column("sent_at", sa.BigInteger(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["alert_id"], ["alerts.id"], name=op.f("deliveries_alert_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("deliveries_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("deliveries_alert_id"), "deliveries", ["alert_id"], unique=False)
    op.create_index(
        "deliveries_due",
        "deliveries",
        ["channel", "next_at"],
        unique=False,
        sqlite_where=sa.text("next_at IS NOT NULL"),
        postgresql_where=sa.text("next_at IS NOT NULL"),
    )
    op.create_table(
        "held_deliveries",
        sa.Column("id", Id, nullable=False),
        sa.Column("trigger_id", Id, nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["trigger_id"], ["triggers.id"], name=op.f("held_deliveries_trigger_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("held_deliveries_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("held_deliveries_trigger_id_id"), "held_deliveries", ["trigger_id", "id"], unique=False)
    op.create_table(
        "needed_handlers",
        sa.Column("version_id", Id, nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("needed_handlers_version_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "task", name=op.f("needed_handlers_pk")),
    )
    op.create_table(
        "planned_channels",
        sa.Column("plan_id", Id, nullable=False),
        sa.Column("channel_id", Id, nullable=False),
        sa.ForeignKeyConstraint(
            ["channel_id"], ["channels.id"], name=op.f("planned_channels_channel_id_fk"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["plan_id"], ["recording_plans.id"], name=op.f("planned_channels_plan_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("plan_id", "channel_id", name=op.f("planned_channels_pk")),
    )
    op.create_index(
        op.f("planned_channels_channel_id_plan_id"), "planned_channels", ["channel_id", "plan_id"], unique=False
    )
    op.create_table(
        "polls",
        sa.Column("trigger_id", Id, nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("watchable", sa.Boolean(), nullable=False),
        sa.Column("start_from", sa.Text(), nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=True),
        sa.Column("poll_at", sa.BigInteger(), nullable=False),
        sa.Column("moved_at", sa.BigInteger(), nullable=False),
        sa.Column("token", sa.Text(), nullable=True),
        sa.Column("asked", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("not_before", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("backlog", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("last_good_at", sa.BigInteger(), nullable=True),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.Column("last_error_at", sa.BigInteger(), nullable=True),
        sa.Column("day", sa.Integer(), server_default="0", nullable=False),
        sa.Column("day_began_at", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("cursor", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["trigger_id"], ["triggers.id"], name=op.f("polls_trigger_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("trigger_id", name=op.f("polls_pk")),
    )
    op.create_index(op.f("polls_poll_at"), "polls", ["poll_at"], unique=False)
    op.create_index(
        "polls_watchable",
        "polls",
        ["origin"],
        unique=False,
        sqlite_where=sa.text("watchable"),
        postgresql_where=sa.text("watchable"),
    )
    op.create_table(
        "pruned_history",
        sa.Column("trigger_id", Id, nullable=False),
        sa.Column("due_until", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["trigger_id"], ["triggers.id"], name=op.f("pruned_history_trigger_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("trigger_id", name=op.f("pruned_history_pk")),
    )
    op.create_table(
        "seen_keys",
        sa.Column("trigger_id", Id, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["trigger_id"], ["triggers.id"], name=op.f("seen_keys_trigger_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("trigger_id", "key", name=op.f("seen_keys_pk")),
    )
    op.create_table(
        "variable_set_files",
        sa.Column("workflow_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id", "name"],
            ["variable_sets.workflow_id", "variable_sets.name"],
            name=op.f("variable_set_files_workflow_id_fk"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("workflow_id", "name", "digest", name=op.f("variable_set_files_pk")),
    )
    op.create_index(
        op.f("variable_set_files_workspace_id_digest"), "variable_set_files", ["workspace_id", "digest"], unique=False
    )
    op.create_table(
        "webhooks",
        sa.Column("trigger_id", Id, nullable=False),
        sa.Column("digest", sa.Text(), nullable=True),
        sa.Column("sealed", sa.Text(), nullable=True),
        sa.Column("held", sa.Integer(), server_default="0", nullable=False),
        sa.Column("last_good_at", sa.BigInteger(), nullable=True),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.Column("last_error_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["trigger_id"], ["triggers.id"], name=op.f("webhooks_trigger_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("trigger_id", name=op.f("webhooks_pk")),
        sa.UniqueConstraint("digest", name=op.f("webhooks_digest_unique")),
    )
    op.create_index(
        "webhooks_holding",
        "webhooks",
        ["trigger_id"],
        unique=False,
        sqlite_where=sa.text("held > 0"),
        postgresql_where=sa.text("held > 0"),
    )
    default_workspace = sa.text("INSERT INTO workspaces (name, created_at) VALUES ('default', :now)")
    op.execute(default_workspace.bindparams(sa.bindparam("now", int(time.time() * 1000), sa.BigInteger)))
