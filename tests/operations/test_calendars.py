"""Named calendars, and what editing one does to the schedules that use it."""

import pytest

from tests.support.scheduling import dated, go_to, live_through, workflow
from tickwork.model.errors import ConflictError, InvalidInputError, NotFoundError
from tickwork.operations.backfill import backfill
from tickwork.operations.calendars import get_calendar, list_calendars
from tickwork.operations.calendars_editing import CalendarEdit, edit_calendar, import_calendar, remove_calendar
from tickwork.operations.keyed_schedules import get_schedule, save_schedules
from tickwork.operations.workflows import get_workflow, pause_workflow, reset_workflow, resume_workflow

one_database = pytest.mark.one_database
# 25 March 2027 is a Thursday.
PAYDAY = 'cron: "0 10 25 * *", timezone: UTC, calendar: office, on_holiday: '


def edit(rig, **changes):
    return edit_calendar(rig.caller, "office", CalendarEdit(**changes))


def next_due(rig, name="job"):
    return f"{get_workflow(rig.caller, name).triggers[0].next_due_at:%m-%d %H:%M}"


@one_database
def test_closing_jobs_run_on_the_working_day_before_and_china_works_a_saturday(rig):
    tokyo = 'timezone: Asia/Tokyo, calendar: "JP:bank", on_holiday: previous'
    go_to(rig, "2026-02-13 12:00", "Asia/Tokyo")
    rig.apply(workflow('cron: "0 9 * * *", timezone: Asia/Shanghai, calendar: CN, end: 2026-02-16', "china"))
    node = rig.node()
    live_through(rig, node, "2026-02-14 09:00", "2026-02-15 09:00", "2026-02-16 09:00", zone="Asia/Shanghai")
    assert [(run.state, run.due_at.day, run.count) for run in rig.runs()] == [("succeeded", 14, 1), ("skipped", 15, 2)]
    go_to(rig, "2027-04-01")
    rig.apply(workflow(f'cron: "0 10 25 * *", {tokyo}, max_runs: 1'), "april.yaml")
    live_through(rig, node, "2027-04-23 10:00", "2027-12-01 00:00", zone="Asia/Tokyo")
    rig.apply(workflow(f'cron: "0 17 L * *", {tokyo}', "close"), "december.yaml")
    live_through(rig, node, "2027-12-30 17:00", "2027-12-31 17:00", zone="Asia/Tokyo")
    assert dated(rig) + dated(rig, "close") == [("succeeded", "04-23 10:00"), ("succeeded", "12-30 17:00")]


def test_holidays_and_blackouts_are_recorded_as_skipped(rig):
    edit(rig, closed=["2027-03-01"], blackouts=["TUE 09:00-11:00"], timezone="UTC")
    rig.apply(workflow('cron: "0 10 * * *", timezone: UTC, calendar: office'))
    live_through(rig, rig.node(), "2027-03-01 10:00", "2027-03-02 10:00", "2027-03-03 10:00")
    assert [(run.state, run.cause) for run in rig.runs()] == [
        ("skipped", "holiday"),
        ("skipped", "blackout"),
        ("succeeded", None),
    ]


def test_an_edit_moves_schedules_and_applying_again_keeps_them_there(rig):
    edit(rig)
    rig.apply(workflow(PAYDAY + "previous"))
    [moved] = edit(rig, closed=["2027-03-24..2027-03-25"]).moved
    assert (moved.was_due_at.day, moved.next_due_at.day, moved.overdue) == (25, 23, False)
    rig.apply(workflow(PAYDAY + "previous", more="title: Edited"))
    live_through(rig, rig.node(), "2027-03-23 10:00", "2027-03-25 10:00")
    assert dated(rig) == [("succeeded", "03-23 10:00")]


def test_keyed_schedules_move_too(rig):
    edit(rig)
    rig.apply(workflow("every: 1h"))
    row = {"key": "ana", "cron": "0 10 25 * *", "timezone": "UTC", "calendar": "office", "on_holiday": "next"}
    save_schedules(rig.caller, "job", [row])
    assert edit(rig, closed=["2027-03-25"]).schedules == 1
    assert get_schedule(rig.caller, "job", "ana").next_due_at.day == 26


@one_database
@pytest.mark.parametrize("policy", ["skip", "previous"])
def test_an_edit_does_not_lose_a_time_that_is_just_due(rig, policy):
    edit(rig)
    rig.apply(workflow(PAYDAY + policy))
    go_to(rig, "2027-03-25 09:59:59")
    node = rig.node()
    rig.clock.advance(1.5)
    edit(rig, closed=["2027-08-12"])
    node.settle()
    assert dated(rig) == [("succeeded", "03-25 10:00")]


def test_a_time_that_ran_the_day_before_does_not_run_again_when_the_holiday_is_withdrawn(rig):
    edit(rig, closed=["2027-03-25"])
    rig.apply(workflow(PAYDAY + "previous"))
    node = rig.node()
    live_through(rig, node, "2027-03-24 10:00")
    for change in ({"clear": ["2027-03-25"]}, {"closed": ["2027-08-12"]}) * 2 + ({"closed": ["2027-03-25"]},):
        edit(rig, **change)
        assert next_due(rig) == "04-23 10:00"
    edit(rig, clear=["2027-03-25"])
    live_through(rig, node, "2027-03-25 10:00")
    assert dated(rig) == [("succeeded", "03-24 10:00"), ("skipped", "03-25 10:00")]
    assert "had already run for 2027-03-24" in rig.runs()[1].reason
    assert backfill(rig.caller, "job", "2027-03-01", "2027-03-25").count == 0


@pytest.mark.parametrize("steps", ["open reset", "open disable enable", "disable open enable", "open drop enable"])
def test_starting_from_now_does_not_repeat_a_time_that_ran_the_day_before(rig, steps):
    edit(rig, closed=["2027-03-25"])
    rig.apply(workflow(PAYDAY + "previous"))
    live_through(rig, node := rig.node(), "2027-03-24 10:00")
    actions = {
        "open": lambda: edit(rig, clear=["2027-03-25"]),
        "reset": lambda: reset_workflow(rig.caller, "job"),
        "disable": lambda: rig.apply(workflow(PAYDAY + "previous", more="enabled: false")),
        "drop": lambda: rig.apply(workflow("id: hook, webhook: {}")),
        "enable": lambda: rig.apply(workflow(PAYDAY + "previous")),
    }
    for step in steps.split():
        actions[step]()
    live_through(rig, node, "2027-03-25 10:00")
    assert (dated(rig), next_due(rig)) == ([("succeeded", "03-24 10:00"), ("skipped", "03-25 10:00")], "04-23 10:00")


@one_database
@pytest.mark.parametrize(
    ("trigger", "closed", "ran", "change", "then"),
    [
        (PAYDAY + "next", [], "03-25", {"closed": ["2027-03-25"]}, "04-26 10:00"),
        ('cron: "0 10 * * *", business_day: 2', [], "03-02", {"closed": ["2027-03-01"]}, "04-02 10:00"),
        ('cron: "0 10 * * *", business_day: -1', ["2027-03-31"], "03-30", {"clear": ["2027-03-31"]}, "04-30 10:00"),
        # The other time of that day has not run.
        (PAYDAY.replace("10", "10,15") + "previous", ["2027-03-25"], "03-24", {"open": ["2027-03-25"]}, "03-25 15:00"),
        # A daily job ran for its own day, so the next working day keeps its run.
        ('cron: "0 10 * * *", on_holiday: previous', ["2027-03-02"], "03-01", {"clear": ["2027-03-02"]}, "03-02 10:00"),
        ('cron: "0 10 * * *", on_holiday: next', [], "03-01", {"closed": ["2027-03-01"]}, "03-02 10:00"),
    ],
)
def test_the_position_follows_the_time_that_has_run(rig, trigger, closed, ran, change, then):
    edit(rig, closed=closed)
    rig.apply(workflow(trigger if "office" in trigger else f"{trigger}, timezone: UTC, calendar: office"))
    live_through(rig, rig.node(), f"2027-{ran} 10:00")
    assert dated(rig) == [("succeeded", f"{ran} 10:00")]
    edit(rig, **change)
    assert next_due(rig) == then


@one_database
def test_a_time_that_was_paused_the_day_before_runs_when_the_holiday_is_withdrawn(rig):
    edit(rig, closed=["2027-03-25"])
    rig.apply(workflow(PAYDAY + "previous"))
    pause_workflow(rig.caller, "job")
    go_to(rig, "2027-03-24 12:00")
    resume_workflow(rig.caller, "job")
    edit(rig, clear=["2027-03-25"])
    assert next_due(rig) == "03-25 10:00"


@one_database
@pytest.mark.parametrize(
    ("policy", "closed", "now", "change", "due"),
    [
        ("previous", [], "03-24 15:00", {"closed": ["2027-03-25"]}, "03-24 10:00"),
        ("next", ["2027-03-25"], "03-25 15:00", {"clear": ["2027-03-25"]}, "03-25 10:00"),
    ],
)
def test_a_time_that_an_edit_moves_into_the_past_starts_at_once(rig, policy, closed, now, change, due):
    edit(rig, closed=closed)
    rig.apply(workflow(PAYDAY + policy))
    go_to(rig, f"2027-{now}")
    node = rig.node()
    assert edit(rig, **change).moved[0].overdue
    node.settle()
    live_through(rig, node, "2027-03-26 10:00")
    assert dated(rig) == [("succeeded", due)]


def test_an_edit_that_would_silence_a_schedule_changes_nothing(rig):
    edit(rig, timezone="UTC")
    rig.apply(workflow(PAYDAY + "skip"))
    with pytest.raises(ConflictError, match=r'of "job".*never fires'):
        edit(rig, closed=["2027-03-25"], blackouts=["09:00-11:00"])
    assert (get_calendar(rig.caller, "office").closed, next_due(rig)) == ([], "03-25 10:00")


def test_a_calendar_in_use_cannot_be_removed(rig):
    edit(rig)
    rig.apply(workflow(PAYDAY + "skip"))
    with pytest.raises(ConflictError, match="used by job"):
        remove_calendar(rig.caller, "office")
    rig.apply(workflow("every: 1h"))
    remove_calendar(rig.caller, "office")
    assert list_calendars(rig.caller) == []
    with pytest.raises(NotFoundError):
        remove_calendar(rig.caller, "office")


@one_database
def test_later_edits_overrule_earlier_ones(rig):
    edit(rig, base="jp:BANK", closed=["2027/8/12〜2027/8/13"], blackouts=["2027-05-01", "SAT"], timezone="Asia/Tokyo")
    calendar = edit(rig, open=["2027-08-13"], remove_blackouts=["2027-05-01"])
    assert (calendar.base, calendar.closed[0].day, calendar.open[0].day) == ("JP:bank", 12, 13)
    assert len(calendar.blackouts) == 1
    calendar = import_calendar(rig.caller, "office", "2027-09-01\n", anew=True)
    assert (list(map(str, calendar.closed)), calendar.open, len(calendar.blackouts)) == (["2027-09-01"], [], 1)


@one_database
@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("jp", {}, "built-in calendar JP"),
        ("a b\0", {}, "1-40 letters"),
        ("office", {"base": "Atlantis"}, "unknown calendar"),
        ("office", {"closed": ["01/02/2027"]}, "either way round"),
        ("office", {"closed": ["2027-08-12"], "open": ["2027-08-12"]}, "both closed and open"),
        ("office", {"closed": ["1950-01-01..2100-01-01"]}, "more than 20000 days"),
        ("office", {"remove_blackouts": ["SAT"]}, "has no blackout"),
    ],
)
def test_bad_edits_are_refused(rig, name, changes, message):
    with pytest.raises(InvalidInputError, match=message):
        edit_calendar(rig.caller, name, CalendarEdit(**changes))
    assert list_calendars(rig.caller) == []
