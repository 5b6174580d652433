import pytest

from tickwork.schedules.blackouts import Blackout
from tickwork.schedules.calendars import Calendar
from tickwork.schedules.preview import preview
from tickwork.schedules.timing import Timing
from tickwork.schedules.wording import describe
from tickwork.schedules.zones import parse_instant


def look(after, count=2, lang="en", **timing):
    return preview(Timing(**timing), parse_instant(after, "UTC"), count, lang)


def marks(times):
    return [f"{time.label}: {mark.text}" for time in times for mark in time.marks]


@pytest.mark.parametrize(
    ("timing", "sentences"),
    [
        ({"cron": "0 10 25 * *"}, ["At 10:00 on the 25th of every month", "毎月25日の10:00", "每月25日10:00"]),
        ({"cron": "0 9,18 * * *"}, ["Every day at 09:00 and 18:00", "毎日09:00と18:00", "每天09:00和18:00"]),
        ({"cron": "@yearly"}, ["At 00:00 on the 1st of January", "毎年1月1日の00:00", "每年1月1日00:00"]),
        ({"every": 5_400_000}, ["Every 1 hour 30 minutes", "1時間30分ごと", "每1小时30分钟"]),
        (
            {"cron": "*/20 9-17 * * 1,2,3,4,5"},
            [
                "Every 20 minutes from 09:00 to 17:40, every Monday to Friday",
                "毎週月曜日から金曜日の09:00から17:40まで20分ごと",
                "每周一至周五，09:00至17:40每20分钟",
            ],
        ),
        (
            {"cron": "0 9 * * *", "business_day": -1},
            ["At 09:00 on the last working day of every month", "毎月最終営業日の09:00", "每月最后一个工作日09:00"],
        ),
    ],
)
def test_a_timing_is_described_in_three_languages(timing, sentences):
    assert [describe(Timing(**timing), lang) for lang in ("en", "ja", "zh")] == sentences


def test_the_words_tell_or_from_and():
    assert describe(Timing(cron="0 0 13 * 5")).endswith("and also every Friday")
    assert describe(Timing(cron="0 0 13 * 5", day_match="all")).endswith("if it is Friday")


def test_daylight_saving_is_marked():
    assert marks(look("2027-03-14", cron="30 2 * * *", timezone="America/New_York").times) == [
        "2027-03-14 Sun 03:00: moved from 02:30, which the clocks skip"
    ]
    assert marks(look("2027-11-07", cron="30 1 * * *", timezone="America/New_York").times) == [
        "2027-11-07 Sun 01:30: the clocks show this time twice; only the first counts"
    ]


def test_a_holiday_move_names_the_day_it_left():
    coming = look("2027-05-01", lang="ja", cron="0 9 5 * *", calendar=Calendar.builtin("JP"), on_holiday="next")
    assert marks(coming.times)[0] == "2027-05-06 木 09:00: 2027-05-05（こどもの日）から移動"


def test_a_stretch_of_skipped_times_is_one_entry():
    coming = look("2027-01-02", cron="* * * * * *", blackouts=(Blackout.parse("SAT-SUN", "UTC"),))
    assert marks(coming.skipped) == ["2027-01-02 Sat 00:00:01: skipped: inside a blackout, 172799 times in a row"]
    assert [time.label for time in coming.times] == ["2027-01-04 Mon 00:00:00", "2027-01-04 Mon 00:00:01"]


def test_an_unpublished_year_is_marked():
    coming = look("2060-06-10", cron="@daily", calendar=Calendar.builtin("CN"))
    assert [mark.kind for mark in coming.times[0].marks] == ["unpublished"]


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("0 0 13 * FRI", "either one"),
        ("0 0 */10,15 * MON", "must match both"),
        ("*/7 * * * *", "*/7 starts again each hour"),
        ("0 0 31 * *", "without a 31st"),
        ("* 9 * * *", "every minute"),
    ],
)
def test_a_classic_surprise_gets_a_note(cron, words):
    (note,) = look("2027-01-01", cron=cron).notes
    assert words in note


@pytest.mark.parametrize("cron", ["*/5 * * * *", "0 0 31 1,3 *", "0 0 L * *", "0 9 * * MON-FRI"])
def test_an_ordinary_cron_gets_no_note(cron):
    assert look("2027-01-01", cron=cron).notes == ()
