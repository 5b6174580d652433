"""Write the first migration again from the tables. Until the first release, that is how the schema changes."""

import subprocess
import sys

from alembic.autogenerate import produce_migrations, render_python_code
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from tickwork.store.migrations import FOLDER
from tickwork.store.tables import whole_schema

TEMPLATE = '''"""The first schema."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
{operations}
    default_workspace = sa.text("INSERT INTO workspaces (name, created_at) VALUES ('default', :now)")
    op.execute(default_workspace.bindparams(sa.bindparam("now", int(time.time() * 1000), sa.BigInteger)))
'''


def main():
    with create_engine("sqlite://").connect() as connection:
        script = produce_migrations(MigrationContext.configure(connection), whole_schema())
    code = render_python_code(script.upgrade_ops).replace("sa.BigInteger().with_variant(sa.Integer(), 'sqlite')", "Id")
    # Alembic has written truth values in SQLite's spelling.
    code = code.replace("sa.Boolean(), server_default=sa.text('0')", "sa.Boolean(), server_default=sa.false()")
    code = code.replace("sa.Boolean(), server_default=sa.text('1')", "sa.Boolean(), server_default=sa.true()")
    operations = "\n".join(line for line in code.splitlines() if "###" not in line)
    path = FOLDER / "versions" / "0001_first.py"
    formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(path)]
    source = subprocess.check_output(formatter, input=TEMPLATE.format(operations=operations), text=True)
    draft = path.with_suffix(".draft")
    draft.write_text(source)
    draft.replace(path)


if __name__ == "__main__":
    main()
