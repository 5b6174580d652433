import pytest

from tests.support.commands import Command


@pytest.mark.parametrize("workspace", ["default", "annex"])
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_new_database_and_a_new_workspace_have_the_task_out_of_sight(request, tmp_path, capsys, kind, workspace):
    url = f"sqlite:///{tmp_path}/new.db"
    if kind == "postgresql":
        server = request.getfixturevalue("postgresql")
        server.execute(f"CREATE DATABASE new_{workspace}")
        url = server.url(f"new_{workspace}")
    tickwork, there = Command(url, tmp_path, capsys), ("--workspace", workspace)
    if workspace != "default":
        assert tickwork("workspace", "add", workspace).code == 0
    assert tickwork("pause", "video-project", *there).code == 0
    assert [(row["uniqueId"], row["status"]) for row in tickwork.json("tasks", *there)] == [("video-project", 0)]
    assert tickwork.json("list", *there) == tickwork.json("runs", "video-project", *there) == []
    assert tickwork("export", *there).out == ""
