import pytest

from tickwork.model.errors import SetupError
from tickwork.model.kinds import Kinds
from tickwork.sources.registry import SOURCES
from tickwork.steps.base import Step
from tickwork.steps.registry import STEPS


@pytest.fixture
def kinds(tmp_path, monkeypatch):
    (tmp_path / "beeper.py").write_text(
        "from tickwork.steps.base import Step\nclass Beep(Step):\n    kind = 'beep'\n    beep: int\n"
    )
    package = tmp_path / "beeper-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: beeper\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[tickwork.steps]\nbeep = beeper:Beep\ntext = beeper:Beep\nboop = beeper:Beep\ngone = no_such_module:X\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    return Kinds(Step, "tickwork.steps", STEPS.built_in)


def test_another_package_adds_a_kind_but_replaces_none(kinds):
    assert kinds["beep"](beep=3).beep == 3
    assert kinds["text"] is STEPS["text"]
    assert "absent" not in kinds


@pytest.mark.parametrize(("kind", "message"), [("gone", "no_such_module"), ("boop", 'whose kind is "boop"')])
def test_a_broken_kind_says_what_is_wrong(kinds, kind, message):
    with pytest.raises(SetupError, match=message):
        kinds[kind]


@pytest.mark.parametrize("kind", [*STEPS.built_in, *SOURCES.built_in])
def test_every_built_in_kind_loads(kind):
    assert (STEPS if kind in STEPS.built_in else SOURCES)[kind].kind == kind
