"""A schedule without an id, after an edit of its timing."""

import pytest

from tests.support.holding import Holder
from tickwork.definitions.workflow import Workflow
from tickwork.model.succession import successors
from tickwork.operations.tuning import Tuning, tune_workflow
from tickwork.operations.workflows import get_workflow

ONE, TWO, THREE, FOUR = ({"cron": f"0 {hour} * * *"} for hour in (1, 2, 3, 4))


@pytest.mark.parametrize(
    ("before", "after", "pairs"),
    [
        ([ONE, TWO], [TWO, THREE], {0: 1}),
        ([ONE], [{**ONE, "id": "nightly"}], {0: 0}),
        ([{"cron": "* * * * *"}], [{"every": 90}], {0: 0}),
        ([ONE, {"every": 90}], [{"every": 5, "timezone": "UTC"}, TWO], {0: 1, 1: 0}),
        ([ONE, TWO], [THREE, FOUR], {}),
        ([ONE], [ONE, TWO], {}),
        ([{**ONE, "id": "every-night"}], [TWO], {}),
    ],
)
def test_only_a_pair_that_cannot_be_mistaken_counts(before, after, pairs):
    old, new = (Workflow.from_data({"id": "a", "triggers": each, "steps": [{"text": ""}]}) for each in (before, after))
    found = successors(old.trigger_names, {each.name: each.kind for each in new.triggers})
    assert found == {old.trigger_names[index]: new.trigger_names[heir] for index, heir in pairs.items()}


def test_it_waits_behind_the_run_of_its_old_timing(rig):
    holder = Holder(rig)
    rig.apply('{id: job, triggers: [{cron: "*/2 * * * * *"}], steps: [{task: hold}]}')
    rig.run_for(2, node := holder.node(), attempts=False)
    rig.apply('{id: job, triggers: [{cron: "*/3 * * * * *"}], steps: [{task: hold}]}')
    rig.run_for(1, node, attempts=False)
    first, second = rig.runs()
    assert (first.state, second.reason) == ("running", f"waits behind run {first.id} of the same schedule")
    holder.end(node, first.id)
    assert holder.states() == ["succeeded", "running"]


@pytest.mark.one_database
def test_it_keeps_its_tuning_and_its_zone(rig, monkeypatch):
    for zone, period in (("Asia/Tokyo", "1h"), ("Europe/Paris", "2h"), ("UTC", "3h")):
        monkeypatch.setattr("tickwork.definitions.drafting.machine_zone_name", lambda zone=zone: zone)
        rig.apply(f"{{id: job, triggers: [{{every: {period}}}, {{every: 9h}}], steps: [{{text: x}}]}}")
        if period == "1h":
            tune_workflow(rig.caller, "job", Tuning(every="2s", trigger="every-1h"))
    rig.run_for(2, rig.node())
    assert [run.trigger for run in rig.runs()] == ["every-3h"]
    assert {each.timezone for each in get_workflow(rig.caller, "job").triggers} == {"Asia/Tokyo"}
