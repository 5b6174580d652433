import pytest

from tests.support.holding import Holder
from tests.support.triggers import Polled
from tests.support.web_server import Answer, WebServer
from tickwork.operations import overview, overview_forecast
from tickwork.operations.accounts import create_workspace
from tickwork.operations.caller import local_caller
from tickwork.operations.overview import get_activity, get_overview
from tickwork.operations.overview_forecast import recent_forecast
from tickwork.operations.workflows import pause_workflow

REPORT = "{id: report, title: Report, steps: [{text: '{{ region }}'}]}"


def filled(activity):
    return {index: bucket.states for index, bucket in enumerate(activity.buckets) if bucket.states}


def test_a_failure_needs_attention_however_old_until_the_workflow_succeeds(rig):
    rig.apply(REPORT)
    node, run_id = rig.node(), rig.start("report")
    node.settle()
    rig.clock.advance(5 * 86_400)
    [failing] = get_overview(rig.caller).failing
    assert (failing.title, failing.run, failing.state) == ("Report", run_id, "failed")
    rig.start("report", {"region": "east"})
    node.settle()
    assert get_overview(rig.caller).failing == []


def test_a_wait_needs_attention_after_a_minute_and_a_later_time_is_no_wait(rig):
    rig.apply(REPORT)
    first, _ = rig.start("report"), rig.start("report")
    rig.start("report", at=rig.clock.now() + 3_600_000)
    now = get_overview(rig.caller)
    assert (now.waiting, now.held_up, now.slots, now.has_scheduler) == (2, [], 0, False)
    rig.clock.advance(60)
    [held] = get_overview(rig.caller).held_up
    assert (held.first.id, held.runs, held.first.waits_for) == (first, 2, "worker")


def test_a_wait_has_its_facts(rig):
    rig.apply(
        "{id: one, concurrency: {limit: 1, key: db}, steps: [{task: hold}]}\n---\n{id: two, steps: [{task: hold}]}"
    )
    rig.apply("{id: far, labels: [osaka], steps: [{text: ok}]}", "far.yaml")
    _, limited, crowded, far = map(rig.start, ["one", "one", "two", "far"])
    Holder(rig).node(slots=1)
    assert (rig.run(limited).wait.limit, rig.run(limited).wait.limit_key) == (1, "db")
    assert (rig.run(crowded).wait.busy, rig.run(crowded).wait.slots) == (1, 1)
    assert rig.run(far).wait.labels == ["osaka"]


def test_a_trigger_is_sick_while_its_polls_fail_and_it_is_not_paused(rig):
    with WebServer() as server:
        shop = Polled(rig, server)
        shop.save()
        assert get_overview(rig.caller).sick_triggers == []
        server.route("/orders", Answer(503))
        shop.poll()
    [sick] = get_overview(rig.caller).sick_triggers
    assert (sick.workflow, sick.trigger, sick.state) == ("shop", "orders", "failing")
    assert "503" in sick.error
    pause_workflow(rig.caller, "shop")
    assert get_overview(rig.caller).sick_triggers == []


def test_runs_are_counted_where_they_fell_due_and_by_how_late_they_started(rig):
    rig.apply(REPORT)
    node = rig.node()
    for variables, late, then in (({"region": "old"}, 0, 7200), ({"region": "east"}, 0, 1800), ({}, 20, 60)):
        rig.start("report", variables)
        rig.clock.advance(late)
        node.settle()
        rig.clock.advance(then)
    activity = get_activity(rig.caller, 1)
    assert filled(activity) == {22: {"succeeded": 1}, 46: {"failed": 1}}
    assert (activity.lateness, activity.counted_from) == ([1, 0, 0, 1, 0, 0], None)


def test_too_many_runs_are_counted_in_part_and_it_says_from_when(rig, monkeypatch):
    monkeypatch.setattr(overview, "MAX_TALLIED_RUNS", 2)
    rig.apply(REPORT)
    for _ in range(4):
        rig.start("report")
        rig.clock.advance(60)
    activity = get_activity(rig.caller, 1)
    assert (activity.states, activity.counted_from) == ({"waiting": 2}, rig.runs()[1].due_at)


def test_another_workspace_shows_none_of_it(rig):
    rig.apply(REPORT)
    rig.start("report")
    rig.node().settle()
    rig.start("report")
    create_workspace(rig.caller, "other")
    other = local_caller(rig.installation, "other")
    seen = get_overview(other)
    assert (seen.workflows, seen.failing, seen.waiting, get_activity(other, 1).states) == (0, [], 0, {})


@pytest.mark.one_database
def test_only_a_costly_forecast_is_reused_and_only_for_a_while(rig, monkeypatch):
    monkeypatch.setattr(overview_forecast, "CHEAP_SECONDS", 60)
    assert recent_forecast(rig.caller, 3) is not recent_forecast(rig.caller, 3)
    monkeypatch.setattr(overview_forecast, "CHEAP_SECONDS", 0)
    kept = recent_forecast(rig.caller, 3)
    assert recent_forecast(rig.caller, 3) is kept
    rig.clock.advance(3600)
    assert recent_forecast(rig.caller, 3) is not kept
