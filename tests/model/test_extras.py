import shlex
import sys

import pytest

from tickwork.model import extras
from tickwork.model.extras import install_command, missing_extra

GIT = {"url": "https://git.example/tickwork.git", "vcs_info": {"vcs": "git", "commit_id": "abc123"}}
FROM_GIT = "tickwork[s3] @ git+https://git.example/tickwork.git@abc123"
PIP = [sys.executable, "-m", "pip", "install"]


@pytest.fixture(autouse=True)
def _with_pip(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: True)


def words(origin, environment):
    return shlex.split(install_command("s3", origin, environment).removeprefix("Run: "))


def test_the_command_names_where_this_copy_came_from(tmp_path):
    (wheel := tmp_path / "my files" / "tickwork.whl").parent.mkdir()
    wheel.touch()
    editable = {"url": tmp_path.as_uri(), "dir_info": {"editable": True}}
    assert words(GIT, tmp_path) == [*PIP, FROM_GIT]
    assert words({**GIT, "url": "file:///srv/t"}, tmp_path) == [
        *PIP,
        "tickwork[s3] @ git+file://localhost/srv/t@abc123",
    ]
    assert words({"url": wheel.as_uri()}, tmp_path) == [*PIP, f"{wheel}[s3]"]
    assert words({"url": "https://files.example/t.whl"}, tmp_path) == [
        *PIP,
        "tickwork[s3] @ https://files.example/t.whl",
    ]
    assert words(editable, tmp_path) == [*PIP, "--editable", f"{tmp_path}[s3]"]


@pytest.mark.parametrize("origin", [{}, {"url": "file:///gone/tickwork.whl"}])
def test_the_bare_name_is_never_asked_of_an_index(origin, tmp_path):
    expected = f"In a copy of Tickwork's source, run: {shlex.join([*PIP, '.[s3]'])}"
    assert install_command("s3", origin, tmp_path) == expected


def test_an_environment_without_pip_is_uvs(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert words(GIT, tmp_path) == ["uv", "pip", "install", "--python", sys.executable, FROM_GIT]


def test_a_uv_tool_keeps_what_it_has(tmp_path):
    (tmp_path / "uv-receipt.toml").write_text("""
        [tool]
        python = "3.13"
        requirements = [
            { name = "tickwork", extras = ["chat"], git = "https://git.example/tickwork.git" },
            { name = "pandas", extras = ["excel"], specifier = ">=2" },
            { name = "shop", editable = "/srv/shop" },
            { name = "jobs", git = "https://git.example/jobs.git?rev=v2" },
        ]
    """)
    assert words(GIT, tmp_path) == [
        *("uv", "tool", "install", "--python", "3.13", FROM_GIT.replace("[s3]", "[chat,s3]")),
        *("--with", "pandas[excel]>=2", "--with-editable", "/srv/shop"),
        *("--with", "jobs @ git+https://git.example/jobs.git@v2"),
    ]


def test_the_error_says_what_needs_which_extra():
    assert str(missing_extra("s3", "an S3 folder")).startswith('an S3 folder needs the "s3" extra. ')
