"""A database of each released schema opens whole. scripts/write_released_database.py writes them."""

import shutil
from contextlib import closing
from pathlib import Path

import pysqlite3.dbapi2 as driver
import pytest

from tests.support.accounts import PASSWORD
from tests.support.databases import contents, empty_url  # noqa: F401
from tests.support.rig import Rig
from tickwork.operations.accounts import sign_in
from tickwork.operations.backups import back_up, copy_database, restore
from tickwork.operations.files import get_file
from tickwork.operations.variable_sets import get_variable_set
from tickwork.operations.workflows import get_workflow, resume_workflow, workflow_ids
from tickwork.store.migrations import known_revisions

# ruff: noqa: F811

FILES = sorted((Path(__file__).parent / "released").glob("*.db"))


@pytest.fixture(params=FILES, ids=lambda file: file.stem)
def released(request, tmp_path):
    with closing(Rig(f"sqlite:///{shutil.copy(request.param, tmp_path)}", tmp_path, key="released")) as rig:
        rig.file = request.param
        yield rig


def test_the_first_schema_is_kept():
    assert FILES[0].stem == known_revisions()[0]


def test_no_row_is_lost_by_opening_it(released):
    with closing(driver.connect(f"{released.file.as_uri()}?mode=ro", uri=True)) as original:
        names = {name for (name,) in original.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        for table, rows in contents(released.database).items():
            if table in names:
                assert len(rows) == original.execute(f'SELECT count(*) FROM "{table}"').fetchone()[0] > 0, table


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
