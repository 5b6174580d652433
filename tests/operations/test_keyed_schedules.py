from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.apps import app_on, echo, node_for
from tests.support.rig import START
from tickwork import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from tickwork.definitions import drafting
from tickwork.model.roles import Role
from tickwork.operations import keyed_schedules
from tickwork.operations.keyed_schedules import list_schedules, remove_schedule, save_schedules, set_schedule_paused


@pytest.fixture
def app(rig):
    app = app_on(rig)
    app.task(isolate=False, variables={"plan": "free", "user": 0})(echo)
    return app


def test_a_schedule_fires_with_its_variables_and_outlives_a_restart(rig, app):
    app.schedule(echo, "田中 7", every=2, variables={"user": 7})
    rig.run_for(2, node_for(rig, app))
    [run] = rig.runs("echo")
    assert (run.trigger, run.result) == ("田中 7", {"plan": "free", "user": 7})


def test_an_upsert_keeps_the_position_unless_the_timing_changes(rig, app):
    app.schedule(echo, 7, every=10)
    rig.clock.advance(25)
    app.schedule(echo, "7", every=timedelta(seconds=10), variables={"user": 8})
    schedule = app.get_schedule(echo, 7)
    assert (schedule.next_due_at, schedule.variables) == (START + timedelta(seconds=10), {"user": 8})
    app.schedule(echo, 7, cron="30 7 * * *", timezone="Europe/Paris")
    [schedule] = app.list_schedules(echo)
    assert (schedule.next_due_at.isoformat(), schedule.cron) == ("2027-03-02T07:30:00+01:00", "30 7 * * *")


def test_pausing_resuming_and_removing(rig, app):
    node = node_for(rig, app)
    app.schedule(echo, "k", every=1)
    app.pause_schedule(echo, "k")
    app.schedule(echo, "k", every=1, variables={"user": 1})
    rig.run_for(2, node)
    assert app.get_schedule(echo, "k").paused
    app.resume_schedule(echo, "k")
    rig.run_for(1, node)
    assert (app.unschedule(echo, "k"), app.unschedule(echo, "k"), app.get_schedule(echo, "k")) == (True, False, None)
    rig.run_for(2, node)
    assert rig.history("echo") == [("skipped", 1, 2), ("succeeded", 3, 1)]
    with pytest.raises(NotFoundError, match='no schedule with the key "k"'):
        app.pause_schedule(echo, "k")
    app.schedule(echo, "k", every=1)
    assert app.get_schedule(echo, "k").next_due_at == START + timedelta(seconds=6)


def test_many_are_written_in_chunks_and_listed_in_pages(rig, app, monkeypatch):
    monkeypatch.setattr(keyed_schedules, "SCHEDULES_PER_COMMIT", 2)
    rows = [{"key": f"k{n}", "every": 9 - n} for n in range(5)] + [{"key": "k0", "every": 60}]
    assert app.schedule_many(echo, iter(rows)) == 5
    first = list_schedules(rig.caller, "echo", limit=3)
    rest = list_schedules(rig.caller, "echo", first.next, 3)
    assert ([each.every for each in first.items + rest.items], rest.next) == ([60, 8, 7, 6, 5], None)


@pytest.mark.one_database
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"key": "b", "cron": "0 25 * * *"}, 'schedule "b": cron .*hour 25'),
        ({"key": "b", "cron": "@daily", "timezone": "Paris"}, "Europe/Paris"),
        ({"key": "b", "cron": "@daily", "calendar": "Atlantis"}, "Atlantis"),
        ({"key": "b", "corn": "@daily"}, 'did you mean "cron"'),
        ({"key": "b", "cron": "@daily", "every": 5}, "not both"),
        ({"key": "b"}, "needs one of cron, every and at"),
        ({"key": "b", "every": True}, "not a duration"),
        ({"key": "b", "every": 5, "variables": {"x": {1}}}, "not JSON"),
        ({"key": "a\0", "every": 5}, "a key is"),
        ({"key": "k" * 201, "every": 5}, "a key is"),
        ({"every": 5}, "row 2: a key is"),
        ("b", "row 2: expected a dict"),
    ],
)
def test_one_bad_row_stores_none(app, monkeypatch, row, message):
    monkeypatch.setattr(keyed_schedules, "SCHEDULES_PER_COMMIT", 1)
    with pytest.raises(InvalidInputError, match=message):
        app.schedule_many(echo, [{"key": "a", "every": 1}, row])
    assert list(app.list_schedules(echo)) == []


@pytest.mark.one_database
def test_a_key_cannot_reach_a_declared_trigger(rig, app):
    rig.apply("{id: filed, triggers: [{id: nightly, cron: '@daily'}], steps: [{text: hi}]}")
    for task, key in (("filed", "nightly"), ("echo", "schedule")):
        with pytest.raises(ConflictError, match="itself declares"):
            app.schedule(task, key, every=5)
    assert not app.unschedule("filed", "nightly")


@pytest.mark.one_database
def test_each_key_has_its_own_offset_within_a_spread(app):
    app.schedule_many(echo, ({"key": n, "cron": "@daily", "spread": "1h"} for n in range(5)))
    assert len({each.next_due_at for each in app.list_schedules(echo)}) == 5


@pytest.mark.one_database
def test_a_schedule_stays_in_the_zone_of_the_machine_that_first_saved_it(app, monkeypatch):
    for zone, keys in (("Asia/Tokyo", "a"), ("Europe/Paris", "ab")):
        monkeypatch.setattr(drafting, "machine_zone_name", lambda zone=zone: zone)
        app.schedule_many(echo, [{"key": key, "cron": "@daily"} for key in keys])
    assert [each.timezone for each in app.list_schedules(echo)] == ["Asia/Tokyo", "Europe/Paris"]


@pytest.mark.one_database
def test_a_viewer_changes_no_schedule(rig, app):
    app.schedule(echo, "k", every=5)
    viewer = replace(rig.caller, role=Role.VIEWER)
    for change, arguments in ((save_schedules, [[]]), (remove_schedule, ["k"]), (set_schedule_paused, ["k", True])):
        with pytest.raises(ForbiddenError):
            change(viewer, "echo", *arguments)
