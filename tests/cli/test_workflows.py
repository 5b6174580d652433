import pytest

pytestmark = pytest.mark.one_database


def test_apply_says_once_whose_failures_reach_nobody(rig, tickwork):
    keys = {
        "silent": "triggers: [{every: 1h}]",
        "told": "triggers: [{every: 1h}], collaborators: [ana@example.com]",
        "meant": "triggers: [{every: 1h}], notify: {to: []}",
        "by-hand": "triggers: []",
    }
    rig.write("\n---\n".join(f"{{id: {name}, {rest}, steps: [{{text: hi}}]}}" for name, rest in keys.items()))
    assert "Nobody is told of a failure of silent." in tickwork("apply", str(rig.folder)).err
    assert tickwork("apply", str(rig.folder)).err == ""


def test_the_list_says_in_words_that_a_workflow_starts_at_boot(rig, tickwork):
    rig.apply("{id: job, triggers: [{boot: true}], steps: [{text: hi}]}")
    assert tickwork("list").out.rstrip().endswith(" at boot")
