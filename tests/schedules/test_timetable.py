import random
from datetime import date

import pytest

from tickwork.schedules.blackouts import Blackout
from tickwork.schedules.calendars import Calendar
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.timetable import Timetable, timetable
from tickwork.schedules.timing import Timing
from tickwork.schedules.zones import from_millis, parse_instant

TOKYO, NEW_YORK = "Asia/Tokyo", "America/New_York"
HOUR, DAY = 3_600_000, 86_400_000
WEEKENDS = Calendar.builtin("weekends")


def at(text, zone=TOKYO):
    return parse_instant(text, zone)


def runs(after, count, **timing):
    table, due = timetable(Timing(timezone=TOKYO, **timing).to_text()), at(after)
    return [f"{from_millis(due := table.next_run_after(due), TOKYO):%m-%d %H:%M}" for _ in range(count)]


def test_equal_timings_have_one_text_without_defaults():
    assert Timing(cron="０　9\t* * mon", timezone="utc").to_text() == '{"cron":"0 9 * * MON"}'


def test_a_timing_survives_its_text():
    blackouts = (Blackout.parse("SUN 22:00-06:00", TOKYO), Blackout.parse("2027-05-01", TOKYO))
    calendar = Calendar("本社", "JP", (date(2027, 8, 13),), (date(2027, 8, 14),), blackouts)
    timing = Timing(every=5, start=0, end=9, offset=1, calendar=calendar, blackouts=blackouts)
    assert Timing.from_text(timing.to_text()) == timing


def test_an_interval_falls_on_multiples_within_inclusive_bounds_plus_its_spread():
    assert list(Timetable(Timing(every=10, start=5, end=25, offset=3)).between(0, 99)) == [8, 18, 28]
    assert Timetable(Timing(every=30_000)).next_after(60_000) == 90_000


def test_a_single_time_is_due_once():
    table = Timetable(Timing(at=500))
    assert (table.next_after(0), table.next_after(500), table.count(0, 900)) == (500, None, 1)


def test_a_closing_job_moves_to_the_working_day_before():
    bank = {"calendar": Calendar.builtin("jp:BANK"), "on_holiday": "previous"}
    assert runs("2027-04-01", 1, cron="0 10 25 * *", **bank) == ["04-23 10:00"]
    assert runs("2027-12-01", 1, cron="0 17 L * *", **bank) == ["12-30 17:00"]
    assert runs("2027-12-01", 1, cron="0 9 1 * *", **bank) == ["12-01 09:00"]
    assert runs("2027-12-02", 2, cron="0 9 1 * *", **bank) == ["12-30 09:00", "02-01 09:00"]


def test_times_moved_onto_one_instant_are_one():
    moving = {"calendar": WEEKENDS, "on_holiday": "next"}
    expected = ["01-08 09:00", "01-11 09:00", "01-12 09:00"]
    assert runs("2027-01-08", 3, cron="0 9 * * *", **moving) == expected
    assert runs("2027-01-08", 3, every=DAY, **moving) == expected


def test_intervals_and_single_times_move_too():
    moving = {"calendar": Calendar.builtin("JP"), "on_holiday": "previous"}
    fortnights = runs("2027-07-01", 3, every=14 * DAY, start=at("2027-07-05 10:00"), **moving)
    assert fortnights == ["07-05 10:00", "07-16 10:00", "08-02 10:00"]
    assert runs("2027-01-01", 1, at=at("2027-05-05 10:00"), **moving) == ["04-30 10:00"]


def test_business_days_count_from_either_end_of_the_month():
    bank = Calendar.builtin("JP:bank")
    assert runs("2027-01-01", 2, cron="0 9 * * *", calendar=bank, business_day=3) == ["01-06 09:00", "02-03 09:00"]
    assert runs("2027-01-01", 2, cron="0 9 * 1,12 *", calendar=bank, business_day=-1) == ["01-29 09:00", "12-30 09:00"]


def test_a_holiday_is_due_but_skipped_with_its_name():
    table = Timetable(Timing(cron="0 9 * * *", timezone=TOKYO, calendar=Calendar.builtin("JP")))
    due = table.next_after(at("2027-01-01"))
    assert table.skip_reason(due) == ("holiday", "2027-01-01 is not a working day in calendar JP (New Year's Day)")
    assert table.next_run_after(due) == at("2027-01-04 09:00")


def test_a_spread_does_not_change_the_day_but_stays_out_of_blackouts():
    friday = {"cron": "30 23 * * THU,FRI", "offset": HOUR, "calendar": WEEKENDS}
    assert runs("2027-01-04", 1, blackouts=(Blackout.parse("FRI 00:00-01:00", TOKYO),), **friday) == ["01-09 00:30"]


def test_a_year_of_seconds_is_counted_and_searched_from_its_end():
    table = Timetable(Timing(cron="* * * * * *", timezone=NEW_YORK, calendar=Calendar.builtin("US")))
    after, until = at("2027-01-03", NEW_YORK), at("2028-01-03", NEW_YORK) - 1
    friday = at("2027-12-31", NEW_YORK)  # New Year's Day, observed
    assert table.count(after, until) == 365 * 86_400 - 1
    assert table.last_due(after, until) == until - 999
    assert table.latest(after, until, 2) == [friday - 2000, friday - 1000]


def test_an_unpublished_year_is_seen_ahead_of_time():
    table = Timetable(Timing(cron="0 9 * * *", timezone=TOKYO, calendar=Calendar.builtin("CN")))
    assert table.unpublished_year(at("2026-01-01"), at("2026-12-31")) is None
    assert table.unpublished_year(at("2060-11-01"), at("2061-02-01")) == 2060


@pytest.mark.parametrize(
    ("timing", "field"),
    [
        ({}, "cron"),
        ({"cron": "@daily", "every": 1}, "cron"),
        ({"every": 0}, "every"),
        ({"at": 10**18}, "at"),
        ({"every": 5, "start": 9, "end": 1}, "end"),
        ({"cron": "@daily", "on_holiday": "next"}, "on_holiday"),
        ({"every": HOUR, "on_holiday": "next", "calendar": WEEKENDS}, "on_holiday"),
        ({"cron": "@monthly", "business_day": 1}, "business_day"),
        ({"cron": "@daily", "business_day": 0}, "business_day"),
        ({"cron": "@daily", "business_day": 24}, "never"),
        ({"cron": "@daily", "start": 1, "end": HOUR}, "never"),
        ({"cron": "@weekly", "calendar": WEEKENDS}, "never"),
        ({"every": 1, "blackouts": (Blackout.parse("MON-SUN", "UTC"),)}, "never"),
        ({"cron": "* 2 8-14 3 */7", "timezone": NEW_YORK}, "never"),
    ],
)
def test_a_wrong_or_hopeless_timing_is_refused(timing, field):
    with pytest.raises(ScheduleError) as caught:
        Timetable(Timing(**timing))
    assert caught.value.field == field


@pytest.mark.parametrize("seed", range(30))
def test_every_question_agrees_with_the_list_of_due_times(seed):
    rng = random.Random(seed)
    origin = at(rng.choice(["2027-03-01", "2027-10-28"]))
    kind = rng.choice([{"cron": "15 */2 * * *"}, {"cron": "30 1,2,9 * * *"}, {"every": 25 * HOUR}, {"every": DAY}])
    timing = Timing(
        **kind,
        timezone=NEW_YORK,
        offset=rng.choice([0, 1234, 5 * HOUR]),
        start=rng.choice([None, origin + DAY]),
        end=rng.choice([None, origin + 17 * DAY]),
        calendar=Calendar.builtin("US"),
        on_holiday=rng.choice(["skip", "previous", "next"]),
        blackouts=rng.choice([(), (Blackout.parse("TUE-SAT 22:00-03:00", NEW_YORK),)]),
    )
    table = Timetable(timing)
    everything = list(table.between(origin, origin + 20 * DAY))
    assert len(everything) > 5
    for _ in range(20):
        after, until = sorted(rng.choice(everything) + rng.choice([-HOUR, -1, 0]) for _ in "ab")
        after = max(after, origin)
        dues = [due for due in everything if after < due <= until]
        kept = [due for due in dues if table.skip_reason(due) is None]
        assert table.count(after, until) == len(dues)
        assert table.last_due(after, until) == (dues[-1] if dues else None)
        assert table.latest(after, until, 7) == kept[-7:]
        assert not kept or table.next_run_after(after) == kept[0]
