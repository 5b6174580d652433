"""A database of each released schema opens whole. scripts/write_released_database.py writes them."""

import shutil
from collections import Counter
from contextlib import closing

import pysqlite3.dbapi2 as driver
import pytest

from tests.support.accounts import PASSWORD
from tests.support.databases import RELEASED, contents, empty_url  # noqa: F401
from tests.support.rig import Rig
from tickwork.operations.accounts import sign_in
from tickwork.operations.backups import back_up, copy_database, restore
from tickwork.operations.files import get_file
from tickwork.operations.variable_sets import get_variable_set
from tickwork.operations.workflows import get_workflow, resume_workflow, workflow_ids
from tickwork.store.migrations import known_revisions
from tickwork.store.tables import whole_schema

# ruff: noqa: F811

# What a migration has dropped or rewritten on purpose, as "table.column". Each needs a test of its own.
MIGRATED = set()


@pytest.fixture(params=RELEASED, ids=lambda file: file.stem)
def released(request, tmp_path):
    with closing(Rig(f"sqlite:///{shutil.copy(request.param, tmp_path)}", tmp_path, key="released")) as rig:
        rig.file = request.param
        yield rig


def columns_in(file):
    """Every value of each column, read without Tickwork."""
    listing = """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND t.name NOT IN ('sqlite_sequence', 'tickwork_schema', 'tickwork_backup')"""
    with closing(driver.connect(f"{file.as_uri()}?mode=ro", uri=True)) as connection:
        return {
            f"{table}.{column}": Counter(connection.execute(f'SELECT "{column}" FROM "{table}"'))
            for table, column in connection.execute(listing).fetchall()
        }


def test_each_schema_is_kept_and_the_last_is_todays():
    advice = "a released schema takes a new migration; then run scripts/write_released_database.py"
    assert [file.stem for file in RELEASED] == known_revisions(), advice
    todays = {str(column) for table in whole_schema().sorted_tables for column in table.c}
    assert columns_in(RELEASED[-1]).keys() == todays, advice


def test_no_value_is_lost_by_opening_it(released):
    opened = columns_in(released.database.backend.file)
    for column, values in columns_in(released.file).items():
        assert column in MIGRATED or (values and values <= opened[column]), column


def test_a_copy_has_every_value_and_goes_on_working(released, empty_url, tmp_path):
    with closing(Rig(empty_url, tmp_path, key="released")) as rig:
        assert copy_database(released.caller, rig.installation).key_problem is None
        before, after = contents(released.database), contents(rig.database)
        assert before.pop("audit_log") < after.pop("audit_log")
        assert after == before
        for name in workflow_ids(rig.caller):
            assert get_workflow(rig.caller, name).definition["id"] == name
        assert {rig.run(run.id).state for run in rig.runs()} >= {"succeeded", "failed", "waiting"}
        assert rig.installation.vault.connections_of(1).get("billing").secret == "an example secret"
        invoice = get_variable_set(rig.caller, "report", "sample").variables["invoice"]
        assert get_file(rig.caller, invoice["file"]) == bytes(range(256))
        assert sign_in(rig.installation, "ana@example.com", PASSWORD, "home")
        resume_workflow(rig.caller, "shop")
        rig.clock.advance(3600)
        run_id = rig.start("report")
        rig.node().settle()
        assert (rig.run(run_id).state, rig.output(run_id)) == ("succeeded", "done\n")


def test_it_is_restored_and_backed_up_again_whole(released, empty_url, tmp_path):
    with closing(Rig(empty_url, tmp_path, key="released")) as rig:
        assert restore(rig.caller, released.file).rows["runs"] == len(released.runs())
        back_up(rig.caller, tmp_path / "again.db")
        with closing(Rig(f"sqlite:///{tmp_path}/again.db", tmp_path)) as again:
            assert contents(again.database) == contents(rig.database)
