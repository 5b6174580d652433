import asyncio
import errno
import os
from pathlib import Path

import pytest

from tests.support.step_context import PlainContext, run_step
from tickwork.model.errors import StepError
from tickwork.steps.save import SaveStep, safe_name


@pytest.fixture
def context(tmp_path):
    return PlainContext(folder=str(tmp_path))


def save(context, file_name, content, **settings):
    context.variables["it"] = context.add_file(file_name, content)
    return Path(run_step(SaveStep(save={"file": "it", "folder": "in", **settings}), context))


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("請求書 1月.pdf", "請求書 1月.pdf"),
        ("../../x", "_.._x"),
        ("C:\\x\n.pdf", "C__x_.pdf"),
        ("..", "_"),
        (".bashrc", "bashrc"),
        ("-rf", "_-rf"),
        ("NUL.txt", "_NUL.txt"),
        ("a\u202efdp.exe", "a_fdp.exe"),
        ("請" * 300 + ".pdf", "請" * 66 + ".pdf"),
    ],
)
def test_names_are_made_safe(name, safe):
    assert safe_name(name) == safe


@pytest.mark.parametrize("hard_links", [True, False])
def test_nothing_is_overwritten_and_a_retry_leaves_no_copy(context, tmp_path, monkeypatch, hard_links):
    def unsupported(*_):
        raise OSError(errno.EPERM, "no hard links here")

    if not hard_links:
        monkeypatch.setattr(os, "link", unsupported)
    names = [save(context, "a.pdf", content).name for content in (b"one", b"two", b"two", b"one")]
    assert names == ["a.pdf", "a (2).pdf", "a (2).pdf", "a.pdf"]
    saved = {path.name: path.read_bytes() for path in (tmp_path / "in").iterdir()}
    assert saved == {"a.pdf": b"one", "a (2).pdf": b"two"}


def test_a_link_in_the_way_is_not_followed(context, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a").symlink_to(tmp_path / "outside")
    assert save(context, "a", b"x").name == "a (2)"
    assert not (tmp_path / "outside").exists()


@pytest.mark.parametrize(("value", "folder"), [("..", "_"), ("", "_"), ("/x", "_x"), ("~", "~")])
def test_a_value_cannot_leave_the_folder(context, tmp_path, value, folder):
    context.variables["v"] = value
    assert save(context, "a", b"x", folder="{{ v }}/b", name="1-{{ file.name }}") == tmp_path / folder / "b/1-a"


def test_steps_at_once_each_keep_their_file(context):
    context.variables["all"] = [context.add_file("a", bytes([n])) for n in range(8)]

    async def together():
        steps = [SaveStep(save={"file": f"[all[{n}]]", "folder": "in"}) for n in range(8)]
        return await asyncio.gather(*(step.run(context) for step in steps))

    assert [Path(path).read_bytes() for [path] in asyncio.run(together())] == [bytes([n]) for n in range(8)]


def test_failures_name_their_cause(context, tmp_path):
    with pytest.raises(StepError, match=r"it\.name is not a file"):
        save(context, "a", b"x", file="it.name")
    (tmp_path / "in").touch()
    with pytest.raises(StepError, match=r"cannot save a in .*in: File exists"):
        save(context, "a", b"x")
