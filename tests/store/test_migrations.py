import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from tickwork.model.errors import SetupError
from tickwork.store.database import Database
from tickwork.store.migrations import VERSION_TABLE
from tickwork.store.tables import whole_schema


def test_the_migrations_replayed_equal_the_tables(rig):
    with rig.database.read() as tx:
        options = {"version_table": VERSION_TABLE, "compare_type": True}
        assert compare_metadata(MigrationContext.configure(tx.connection, opts=options), whole_schema()) == []


def test_a_newer_schema_is_refused(rig):
    with rig.database.write() as tx:
        tx.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    newer = Database(rig.url)
    with pytest.raises(SetupError, match=r"schema 9999.*newer.*upgrade Tickwork"), newer.read():
        pass
    newer.close()


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_processes_can_start_together_on_an_empty_database(request, tmp_path, kind):
    url = f"sqlite:///{tmp_path}/new/folder/tickwork.db"
    if kind == "postgresql":
        server = request.getfixturevalue("postgresql")
        server.execute("CREATE DATABASE empty")
        url = server.url("empty")
    program = (
        "import sys, alembic.command\n"
        "from tickwork.store.database import Database\n"
        "from tickwork.store.workspaces import all_workspaces\n"
        "print(flush=True); input()\n"
        "with Database(sys.argv[1]).read() as tx: print([each.name for each in all_workspaces(tx)])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    processes = [subprocess.Popen([sys.executable, "-c", program, url], **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write("\n")
    assert [process.communicate()[0] for process in processes] == ["['default']\n"] * 3


def test_the_tables_load_no_dialect():
    script = "import sys, tickwork.store.tables.runs; assert 'sqlalchemy.dialects.postgresql' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
