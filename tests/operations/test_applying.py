"""Workflow files into the store: ownership, pruning, and following them."""

import shutil

import pytest

from tickwork.definitions import reading
from tickwork.model.errors import InvalidInputError
from tickwork.operations.applying import apply_paths
from tickwork.operations.following import FileFollower
from tickwork.operations.workflows import get_workflow, list_workflows


def workflow(name, text="done", more=""):
    return f"id: {name}\ntriggers: [{{every: 1s}}]\nsteps: [{{text: {text}}}]\n{more}"


def stored(rig):
    return [each.id for each in list_workflows(rig.caller).items]


def test_one_bad_workflow_changes_nothing_and_is_named_with_its_line(rig):
    rig.write(workflow("good"), "a.yaml")
    with pytest.raises(InvalidInputError, match=r"b\.yaml:4: .*Atlantis"):
        rig.apply("id: bad\ntriggers:\n  - cron: 0 9 * * *\n    calendar: Atlantis\nsteps: [{text: x}]", "b.yaml")
    assert stored(rig) == []


def test_a_dry_run_says_what_would_change_and_changes_nothing(rig):
    rig.apply(workflow("kept") + "---\n" + workflow("gone"))
    changes = rig.apply(workflow("kept", "edited") + "---\n" + workflow("new"), prune=True, dry_run=True)
    assert changes == {"kept": "updated", "new": "created", "gone": "retired"}
    assert (stored(rig), get_workflow(rig.caller, "kept").version) == (["gone", "kept"], 1)


def test_pruning_retires_only_this_folders_workflows_and_keeps_their_history(rig, tmp_path):
    (neighbour := tmp_path / "workflows-2").mkdir()
    (neighbour / "n.yaml").write_text(workflow("neighbour"))
    apply_paths(rig.caller, [neighbour])
    rig.apply(workflow("kept") + "---\n" + workflow("gone"))
    rig.run_for(1, node := rig.node())
    waiting = rig.start("gone")
    assert rig.apply(workflow("kept")) == {"kept": "unchanged"}
    assert rig.apply(workflow("kept"), prune=True) == {"kept": "unchanged", "gone": "retired"}
    rig.run_for(2, node)
    assert stored(rig) == ["kept", "neighbour"]
    assert [run.state for run in rig.runs("gone")] == ["succeeded", "cancelled"]
    assert rig.run(waiting).reason == "the workflow was retired"


def test_a_retired_workflow_that_returns_starts_from_now_with_its_history(rig):
    both = workflow("kept") + "---\n" + workflow("back")
    rig.apply(both)
    rig.run_for(1, node := rig.node())
    rig.apply(workflow("kept"), prune=True)
    rig.run_for(3, node)
    assert rig.apply(both)["back"] == "created"
    rig.run_for(1, node)
    assert rig.history("back") == [("succeeded", 1, 1), ("succeeded", 5, 1)]


def test_pruning_refuses_an_empty_source(rig):
    rig.apply(workflow("job"))
    with pytest.raises(InvalidInputError, match="no workflows"):
        rig.apply("# nothing yet\n", prune=True)
    assert stored(rig) == ["job"]


def test_another_folder_cannot_redefine_a_workflow_unless_it_takes_it_over(rig, tmp_path):
    rig.apply(workflow("job"))
    copy = shutil.copytree(rig.folder, tmp_path / "copy")
    with pytest.raises(InvalidInputError, match=r"belongs to the file .*workflows\.yaml.*--take-over"):
        apply_paths(rig.caller, [copy])
    apply_paths(rig.caller, [copy], take_over=True)
    assert get_workflow(rig.caller, "job").owner == str(copy / "workflows.yaml")


def test_a_schedule_keeps_the_zone_of_the_machine_that_first_saved_it(rig, monkeypatch):
    for zone, title in (("Asia/Tokyo", "First"), ("Europe/Paris", "Second")):
        monkeypatch.setattr("tickwork.definitions.drafting.machine_zone_name", lambda zone=zone: zone)
        rig.apply(f"id: job\ntitle: {title}\ntriggers: [{{cron: 0 9 * * *}}]\nsteps: [{{text: x}}]")
    assert get_workflow(rig.caller, "job").triggers[0].timezone == "Asia/Tokyo"


def follow(follower):
    """Once to see the change, and once to see that it has settled."""
    follower.step(), follower.step()


def test_following_applies_changes_retires_the_removed_and_keeps_the_broken_running(rig, caplog):
    for name in ("changed", "removed", "broken", "moved"):
        rig.write(workflow(name), f"{name}.yaml")
    (follower := FileFollower(rig.caller, [rig.folder])).apply_first()
    node = rig.node()
    rig.write(workflow("changed", "new text"), "changed.yaml")
    rig.write("id: [broken\n", "broken.yaml")
    (rig.folder / "removed.yaml").unlink()
    (rig.folder / "moved.yaml").rename(rig.folder / "elsewhere.yml")
    follow(follower)
    rig.write(workflow("added"), "added.yaml")
    follow(follower)
    rig.run_for(1, node)
    results = {run.workflow: run.result for run in rig.runs()}
    assert results == {"changed": "new text", "broken": "done", "moved": "done", "added": "done"}
    assert caplog.text.count("broken.yaml:") == 1


def test_following_retires_the_last_file_but_nothing_for_a_folder_that_is_missing_or_starts_empty(rig):
    rig.write(workflow("job"))
    (follower := FileFollower(rig.caller, [rig.folder])).apply_first()
    away = rig.folder.rename(rig.folder.with_name("away"))
    follow(follower)
    rig.folder.mkdir()
    FileFollower(rig.caller, [rig.folder]).apply_first()
    assert stored(rig) == ["job"]
    shutil.copy(away / "workflows.yaml", rig.folder)
    follow(follower)
    (rig.folder / "workflows.yaml").unlink()
    follow(follower)
    assert stored(rig) == []


def test_following_reads_only_what_changed_and_still_sees_an_id_that_stands_twice(rig, monkeypatch, caplog):
    rig.write(workflow("a") + "---\n" + workflow("b"), "both.yaml")
    rig.write(workflow("c"), "c.yaml")
    (follower := FileFollower(rig.caller, [rig.folder])).apply_first()
    read = []
    monkeypatch.setattr(reading, "read_file", lambda path, real=reading.read_file: read.append(path.name) or real(path))
    rig.write(workflow("c", "edited"), "c.yaml")
    follow(follower)
    assert (read, stored(rig)) == (["c.yaml"], ["a", "b", "c"])
    rig.write(workflow("b", "a stray copy"), "copy.yaml")
    follow(follower)
    assert 'the id "b" is also used at' in caplog.text
    (rig.folder / "copy.yaml").unlink()
    follow(follower)
    assert {each.id: each.version for each in list_workflows(rig.caller).items} == {"a": 1, "b": 1, "c": 2}


def test_serving_starts_despite_a_broken_file_unless_there_is_nothing_to_run(rig):
    rig.write("id: job\nstpes: []\n")
    with pytest.raises(InvalidInputError, match=r"workflows\.yaml:2: .*steps"):
        FileFollower(rig.caller, [rig.folder]).apply_first()
    rig.apply(workflow("job"))
    rig.write("id: job\nstpes: []\n")
    FileFollower(rig.caller, [rig.folder]).apply_first()
    assert stored(rig) == ["job"]
