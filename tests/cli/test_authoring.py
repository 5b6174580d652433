import json

import pytest

from tickwork.cli.authoring import unfollowed_folder_hint

pytestmark = pytest.mark.one_database


def test_the_starter_workflows_run(tickwork, tmp_path):
    folder = tmp_path / "new folder" / "jobs"
    assert f"tickwork serve '{folder}'" in tickwork("init", folder).err
    assert tickwork("apply", folder).code == 0
    assert tickwork("run", "hello", "--var", "name=Ana", "--wait").out.startswith("Hello, Ana. It is ")
    assert tickwork("run", "disk-space", "--wait").out.startswith("/ has ")
    assert json.loads((folder / "workflow.schema.json").read_bytes()) == json.loads(tickwork("schema").out)


def test_init_overwrites_nothing(tickwork, tmp_path):
    (mine := tmp_path / "hello.yaml").write_text("mine")
    (tmp_path / "disk-space.yaml").symlink_to(tmp_path / "elsewhere")
    assert f"Kept {mine}" in tickwork("init", tmp_path).err
    assert tickwork("init", mine) == (2, "", f"cannot write into the folder {mine}: it is a file\n")
    assert (mine.read_text(), (tmp_path / "elsewhere").exists()) == ("mine", False)


def test_the_hint_names_the_folder_from_beside_it_and_from_inside_it(tickwork, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "compose.yaml").write_text("services: {}\n")
    assert unfollowed_folder_hint() is None
    tickwork("init")
    assert unfollowed_folder_hint().endswith("tickwork serve workflows")
    monkeypatch.chdir("workflows")
    assert unfollowed_folder_hint().endswith("tickwork serve .")


def test_serve_without_a_path_says_how_to_run_the_folder(tickwork):
    tickwork("init", tickwork.folder)
    assert "start with: tickwork serve ." in tickwork.up("serve").log()
    assert tickwork.json("list") == []
