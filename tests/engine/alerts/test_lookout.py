"""Delays, blocked schedules and overdue successes: the alerts that the passing of time raises."""

import pytest

from tickwork.engine.alerts.lookout import Lookout
from tickwork.model.runs import RunState
from tickwork.operations.accounts import create_workspace
from tickwork.operations.applying import apply_paths
from tickwork.operations.caller import local_caller
from tickwork.operations.starting import start_run
from tickwork.operations.workflows import pause_workflow, resume_workflow

HOG = "id: hog\nsteps: [{task: hold}]\n---\n"
PEOPLE = "collaborators: [ana@example.com, bo@example.com]\n"


def report(trigger="every: 60s", more=""):
    triggers = f"triggers: [{{{trigger}, notify_delay: ana@example.com}}]\n"
    return f"id: report\n{PEOPLE}{triggers}steps: [{{text: done}}]\n{more}"


def held(trigger, more=""):
    return f"id: job\n{PEOPLE}triggers: [{{{trigger}}}]\nsteps: [{{task: hold}}]\n{more}"


def test_a_run_that_waits_for_a_slot_is_reported_once_over_nodes_and_restarts(desk, rig):
    rig.apply(HOG + report('cron: "1 18 * * *", timezone: Asia/Tokyo'))
    node, other = desk.holder.node(slots=1), rig.node(slots=0)
    rig.start("hog")
    desk.wait(60, node, other, step=20)
    assert desk.kinds() == []
    desk.wait(1, node, other)
    rig.stop(other)
    desk.wait(600, node, rig.node(slots=0), step=300)
    (mail,) = desk.smtp.mails
    assert mail.recipients == ["ana@example.com"]
    assert mail.subject == "[Tickwork] report is delayed: waiting for a free slot"
    link = f"https://tickwork.example.com/runs/{rig.runs('report')[0].id}"
    for part in ("Due: 2027-03-01 18:01:00 (Asia/Tokyo)", "queue: 1", "1 of 1 busy, held by hog (1)", link):
        assert part in mail.body


@pytest.mark.one_database
def test_a_burst_that_clears_within_a_second_sends_nothing(desk, rig):
    rig.apply(HOG + report())
    node = desk.holder.node(slots=1)
    hog = rig.start("hog")
    desk.wait(60, node, step=20)
    desk.wait(0.9, node)
    desk.holder.end(node, hog)
    desk.wait(120, node, step=20, attempts=True)
    assert desk.holder.states("report") == ["succeeded"] * 3
    assert desk.kinds() == []


def test_delays_for_want_of_a_worker_are_grouped(desk, rig):
    rig.apply(report("every: 60s, overlap: allow", "labels: [tokyo]"))
    desk.wait(380, rig.node(), step=20)
    assert desk.subjects() == ["report is delayed: waiting for a worker", "report was delayed 5 more times"]
    assert "Labels needed: tokyo" in desk.smtp.mails[0].body


@pytest.mark.one_database
def test_a_wait_under_a_concurrency_limit_is_no_delay_until_a_slot_is_what_lacks(desk, rig):
    limit = "concurrency: {limit: 1, key: shared}\n"
    rig.apply(limit + HOG + report(more=limit + "labels: [tokyo]"))
    node = desk.holder.node()
    hog = rig.start("hog")
    desk.wait(100, node, step=20)
    assert desk.kinds() == []
    desk.holder.end(node, hog)
    desk.wait(3, node, step=1)
    assert desk.kinds() == ["delay"]


@pytest.mark.one_database
def test_another_workspaces_workflows_are_not_named_and_links_name_the_workspace(desk, rig):
    create_workspace(rig.caller, "other")
    outsider = local_caller(rig.installation, "other")
    rig.write(report())
    apply_paths(outsider, [rig.folder])
    rig.apply("id: secret-hog\nsteps: [{task: hold}]")
    node = desk.holder.node(slots=1)
    start_run(rig.caller, "secret-hog")
    desk.wait(80, node, step=20)
    (mail,) = desk.smtp.mails
    assert "held by other workflows (1)" in mail.body and "secret-hog" not in mail.body
    assert mail.body.endswith("?workspace=other\n")
    assert desk.alerts() == []


@pytest.mark.one_database
def test_waiting_runs_that_nobody_watches_are_never_read(desk, rig, monkeypatch):
    rig.apply("id: job\ntriggers: [{every: 1s, overlap: allow}]\nsteps: [{text: a}]")
    node = rig.node(slots=0)
    monkeypatch.delattr(Lookout, "_check_watches")
    desk.wait(40, node, step=20)
    assert desk.holder.states() == ["waiting"] * 40


@pytest.mark.parametrize("trigger", ["cron: '* * * * *'", "every: 60s"])
def test_a_schedule_that_its_last_run_blocks_for_five_minutes_is_told_and_so_is_the_end(desk, rig, trigger):
    rig.apply(held(trigger))
    node = desk.holder.node()
    desk.wait(400, node, step=20)
    assert desk.kinds() == []
    desk.wait(20, node)
    assert desk.subjects("bo@example.com") == ["job is blocked by its own last run"]
    assert f"Unfinished run: {rig.runs()[0].id}\n" in desk.smtp.mails[0].body
    while running := rig.runs(state=RunState.RUNNING):
        desk.holder.end(node, running[0].id)
    desk.wait(60, node, step=20)
    assert desk.subjects("bo@example.com")[1:] == ["job is no longer blocked"]


@pytest.mark.one_database
@pytest.mark.parametrize(("more", "kinds"), [("", []), ("notify: {on: blocked}", ["blocked", "recovery"])])
def test_one_skipped_tick_is_an_alarm_only_for_those_who_ask(desk, rig, more, kinds):
    rig.apply(held("every: 10m", more))
    node = desk.holder.node()
    desk.wait(1600, node, step=25)
    desk.holder.end(node, rig.runs()[0].id)
    desk.wait(400, node, step=25)
    assert desk.holder.states() == ["succeeded", "skipped", "running"]
    assert desk.kinds() == kinds


def test_an_expected_success_outlives_edits_and_does_not_count_a_pause(desk, rig):
    job = f"id: job\n{PEOPLE}expect_success_within: 1h\nsteps: [{{text: a}}]\n"
    rig.apply(job)
    node = rig.node()
    desk.wait(3000, node)
    desk.run(node)
    desk.wait(3000, node)
    rig.apply(job + "priority: 1")
    assert desk.kinds() == []
    desk.wait(1200, node, step=600)
    assert desk.subjects() == ["job has not succeeded for 1 hour"]
    desk.run(node)
    desk.wait(5, node)
    assert desk.kinds() == ["overdue", "recovery"]
    pause_workflow(rig.caller, "job")
    desk.wait(7200, node)
    resume_workflow(rig.caller, "job")
    desk.wait(3000, node)
    assert len(desk.kinds()) == 2
    desk.wait(600, node)
    assert desk.kinds()[2:] == ["overdue"]
