"""Every reason for starting or not starting, as `why` tells it."""

from string import Formatter

import pytest

from tests.support.holding import Holder
from tests.support.scheduling import found, go_to, live_through, workflow
from tests.support.triggers import Polled
from tests.support.web_server import WebServer
from tickwork.engine.janitor import Janitor
from tickwork.model.errors import InvalidInputError
from tickwork.model.runs import Cause, Gap, RunState
from tickwork.operations.finding import find_trigger, find_workflow
from tickwork.operations.why import why
from tickwork.operations.why_phrases import PHRASES
from tickwork.operations.workflows import pause_workflow, resume_workflow
from tickwork.store.queue import add_gaps

one_database = pytest.mark.one_database
DAILY = 'cron: "0 10 * * *", timezone: UTC'


def test_a_minute_finds_the_run_within_it_and_another_time_is_not_due(rig):
    rig.apply(workflow('cron: "30 0 10 * * *", timezone: UTC'))
    live_through(rig, rig.node(), "2027-03-01 10:00:30")
    text = "Run 1, due at 2027-03-01 10:00:30, started at 2027-03-01 10:00:30 and succeeded."
    assert (
        found(rig, "10:00") == found(rig, "2027-03-01") == found(rig, "2027-03-01T19:00+09:00") == {"succeeded": text}
    )
    assert list(found(rig, "10:00:29")) == list(found(rig, "09:30")) == ["not_due", "due_before", "due_after"]
    assert list(found(rig, "2027-02-01 10:00")) == ["not_created"]
    assert list(found(rig, "2027-03-02 10:00")) == ["coming"]


def test_a_pause_names_who_and_a_time_inside_its_stretch_may_still_not_be_due(rig):
    rig.apply(workflow(DAILY))
    pause_workflow(rig.caller, "job")
    go_to(rig, "2027-03-04")
    assert found(rig)["paused"].startswith("Paused by tester")
    unrecorded = found(rig, "2027-03-02 10:00")["pause"]
    resume_workflow(rig.caller, "job")
    assert found(rig, "2027-03-02 10:00") == {
        "pause": unrecorded,
        "stretch": "That is one of 3 in a row, from 2027-03-01 10:00 to 2027-03-03 10:00.",
    }
    assert unrecorded == "2027-03-02 10:00 was skipped: paused by tester."
    assert "not_due" in found(rig, "2027-03-02 15:00")


@one_database
def test_each_holiday_of_a_stretch_has_its_own_name_in_the_readers_language(rig):
    rig.apply(workflow(DAILY + ", calendar: JP, start: 2027-03-20"))
    live_through(rig, rig.node(), "2027-03-20 10:00", "2027-03-21 10:00", "2027-03-22 10:00")
    assert "(Saturday)" in found(rig, "2027-03-20 10:00")["holiday"]
    assert found(rig, "2027-03-21 10:00", lang="ja")["holiday"] == (
        "2027-03-21 10:00 はカレンダー JP の休業日（春分の日）のためスキップです。"
    )


@one_database
def test_a_time_moved_by_a_holiday_is_found_from_both_ends(rig):
    rig.apply(workflow('cron: "0 10 25 4 *", timezone: Asia/Tokyo, calendar: "JP:bank", on_holiday: previous'))
    live_through(rig, rig.node(), "2027-04-23 10:00", zone="Asia/Tokyo")
    moved, ran = why(rig.caller, "job", "2027-04-25 10:00").findings
    assert (moved.kind, moved.parameters["due"], ran.kind) == (
        "moved_by_holiday",
        "2027-04-23T10:00:00+09:00",
        "succeeded",
    )
    assert "moved from 2027-04-25" in found(rig, "2027-04-23 10:00")["holiday_mark"]


@one_database
def test_times_that_the_clocks_skip_or_repeat(rig):
    rig.apply(workflow('cron: "30 1,2 * * *", timezone: America/New_York, catchup: none'))
    live_through(rig, rig.node(), "2027-03-14 03:00", zone="America/New_York")
    assert list(found(rig, "2027-03-14 02:30")) == ["clock_gap", "succeeded", "daylight_saving_mark"]
    assert list(found(rig, "2027-11-07 01:30"))[:3] == ["clock_repeat", "coming", "daylight_saving_mark"]


def test_the_last_run_still_going_and_what_waits_now(rig):
    holder = Holder(rig)
    rig.apply(workflow("every: 10s, timezone: UTC", step="task: hold"))
    rig.run_for(20, holder.node(slots=1), attempts=False)
    assert found(rig, "09:00:20")["overlap"].endswith("the schedule's last run, run 1, was still going.")
    rig.start("job")
    assert list(found(rig)) == ["running", "waits_slot", "asked_for", "overlap", "coming"]


def test_no_worker_with_the_label_now_and_afterwards(rig):
    rig.apply(workflow(DAILY, more="labels: [tokyo]"))
    node = rig.node()
    assert found(rig)["no_worker"].startswith("No worker with the label tokyo is up")
    live_through(rig, node, "2027-03-01 10:00")
    assert "no worker with the label tokyo is up" in found(rig, "10:00")["waits_worker"]
    assert "标签 tokyo" in found(rig, "10:00", lang="zh")["waits_worker"]
    go_to(rig, "2027-03-01 10:30")
    rig.node(labels=["tokyo"]).settle()
    assert found(rig, "10:00")["late_worker"].startswith("It started 30m late: no worker with the label tokyo")
    assert "late_worker" in found(rig, "10:30")


@one_database
def test_downtime_while_it_lasts_and_afterwards_and_a_late_failure(rig):
    rig.apply(workflow(DAILY, step='text: "{{ absent }}"'))
    go_to(rig, "2027-03-02 11:00")
    assert list(found(rig, "2027-03-01 10:00")) == ["not_reached", "no_scheduler"]
    rig.node().settle()
    assert list(found(rig, "2027-03-01 10:00")) == ["downtime"]
    assert list(found(rig, "10:00")) == ["failed", "late_scheduler"]


def test_it_goes_by_the_definition_of_the_time(rig):
    for day, text in enumerate(
        [
            workflow(DAILY + ", id: daily"),
            workflow(DAILY + ", id: daily", more="enabled: false"),
            workflow(DAILY.replace("10", "11") + ", id: daily"),
            workflow(DAILY, "another"),
        ],
        1,
    ):
        go_to(rig, f"2027-03-0{day} 09:00")
        rig.apply(text, prune=True)
    assert "at 10:00" in found(rig, "2027-03-01 11:00")["not_due"]
    assert list(found(rig, "2027-03-01 10:00")) == ["edit"]
    assert list(found(rig, "2027-03-02 10:00")) == ["disabled"]
    assert "at 11:00" in found(rig, "2027-03-03 10:00")["not_due"]
    assert found(rig, "2027-03-04 11:00") == {"retired": "The workflow was retired by tester at 2027-03-04 09:00."}


@one_database
def test_pruned_history_is_not_taken_for_a_run_that_never_was(rig):
    rig.configure(keep_runs=60)
    rig.apply(workflow(DAILY))
    live_through(rig, node := rig.node(), "2027-03-01 10:00", "2027-03-01 12:00")
    while rig.service(node, Janitor).step() < 1:
        pass
    assert list(found(rig, "10:00")) == ["pruned"]


@one_database
def test_an_item_that_was_filtered_out_or_never_came(rig):
    rig.apply(workflow("id: hook, webhook: {}"))
    with rig.database.write() as tx:
        job = find_workflow(tx, rig.caller, "job")
        gap = Gap(RunState.SKIPPED, Cause.FILTER, "left out by the filter: amount > 5", tx.now, tx.now)
        stretch = gap._replace(first_due_at=tx.now + 7_200_000, last_due_at=tx.now + 14_400_000, size=9)
        add_gaps(tx, [(job.route, find_trigger(tx, job, "hook").id, each) for each in (gap, stretch)])
    go_to(rig, "2027-03-02")
    assert "was left out by the filter: amount > 5" in found(rig, "2027-03-01T09:00Z")["filter"]
    assert "All 9 items" in found(rig, "2027-03-01T12:00Z")["filter_stretch"]
    assert list(found(rig, "2027-03-01T10:00Z")) == ["no_item"]
    assert "awaits_item" in found(rig)


@one_database
def test_what_a_real_poll_filtered_out_is_told_beside_what_it_started(rig):
    with WebServer() as server:
        shop = Polled(rig, server)
        shop.save(filter="total > 100")
        shop.add("small", total=5)
        shop.add("large", total=500)
        shop.poll()
    answer = found(rig, "2027-03-01T09:01Z", "shop", timezone="UTC")
    # Within one poll, runs are stored before the records of what was left out, whichever item came first.
    assert list(answer) == ["waits_worker", "filter"]
    assert answer["filter"] == "An item arrived at 2027-03-01 09:01 and was left out by the filter: total > 100."
    for lang in ("ja", "zh"):
        assert "（total > 100）" in found(rig, "2027-03-01T09:01Z", "shop", lang=lang)["filter"]


@one_database
def test_a_day_of_a_one_second_schedule_is_cut_short_and_bad_input_is_named(rig):
    rig.apply(workflow("every: 1s"))
    kinds = [finding.kind for finding in why(rig.caller, "job", "2027-03-09").findings]
    assert (kinds.count("coming"), kinds[-1]) == (10, "more")
    for options in ({"at": "25:61"}, {"at": "\0"}, {"lang": "fr"}, {"timezone": "Mars"}):
        with pytest.raises(InvalidInputError) as refusal:
            why(rig.caller, "job", **options)
        assert refusal.value.field == next(iter(options))


def test_japanese_and_chinese_say_the_same_things():
    for kind, (_, *translations) in PHRASES.items():
        japanese, chinese = ({name for _, name, _, _ in Formatter().parse(text) if name} for text in translations)
        assert japanese == chinese, kind
