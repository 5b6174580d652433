"""The first schema."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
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
        ["ready_at"],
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
        ["overlap_gate", "stage", "due_at"],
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
        ["workspace_id", "state", "id"],
        unique=False,
        sqlite_where=sa.text("state NOT IN ('waiting', 'running', 'succeeded')"),
        postgresql_where=sa.text("state NOT IN ('waiting', 'running', 'succeeded')"),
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
        "connections",
        sa.Column("id", Id, nullable=False),
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=True),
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
        sa.Column("workspace_id", Id, nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["node_id"], ["nodes.id"], name=op.f("loaded_handlers_node_id_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("node_id", "workspace_id", "task", name=op.f("loaded_handlers_pk")),
    )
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
        "needed_handlers",
        sa.Column("version_id", Id, nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("needed_handlers_version_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "task", name=op.f("needed_handlers_pk")),
    )
    default_workspace = sa.text("INSERT INTO workspaces (name, created_at) VALUES ('default', :now)")
    op.execute(default_workspace.bindparams(sa.bindparam("now", int(time.time() * 1000), sa.BigInteger)))
