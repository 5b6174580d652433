import json

import pytest

from tests.support.commands import Command

pytestmark = pytest.mark.one_database


@pytest.fixture(autouse=True)
def job(tickwork, tmp_path):
    (tmp_path / "job.yaml").write_text("{id: job, triggers: [{every: 1h}], steps: [{text: hi}]}")
    assert tickwork("apply", tmp_path / "job.yaml").code == 0


def test_backup_restore_resume_and_copy(tickwork, tmp_path, capsys):
    tickwork("run", "job")
    assert "The key is not in it" in tickwork("backup", tmp_path / "backup.db").err
    restored, moved = (Command(f"sqlite:///{tmp_path}/{name}.db", tmp_path, capsys) for name in ("restored", "moved"))
    assert [restored("restore", *words).code for words in ([], ["x", "--resume"], [tmp_path / "missing"])] == [2] * 3
    told = restored("restore", tmp_path / "backup.db").err
    assert "Workflows paused: 1" in told and "default:job, cancelled: 1\n" in told
    assert restored.json("list")[0]["state"] == "paused"
    assert "restore --resume" in restored("doctor").out
    assert restored.json("restore", "--resume") == {"workflows": 1, "runs": 0}
    assert "is empty" in tickwork("db", "copy", moved.url, restored.url).err
    assert tickwork.json("db", "copy", restored.url, moved.url)["key_problem"] is None
    assert moved.json("list")[0]["state"] == "active"


def test_doctor_exits_with_1_for_a_failure_and_not_for_a_warning(tickwork):
    ill = tickwork("doctor", "--json")
    assert ill.code == 1
    assert [each["check"] for each in json.loads(ill.out) if each["status"] == "failed"] == ["scheduler", "workers"]
    tickwork("pause", "job")
    well = tickwork("doctor")
    assert well.code == 0 and "warning  mail" in well.out
