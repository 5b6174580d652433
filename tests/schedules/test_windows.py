import random

import pytest

from tickwork.schedules.blackouts import Blackout
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.windows import parse_windows
from tickwork.schedules.zones import parse_instant

ZONE = "America/New_York"


def at(text):
    return parse_instant(text, ZONE)


@pytest.mark.parametrize(
    "text",
    [
        *("mon - fri 22:00 – 6:00", "月〜金　２２：００～０６：００", "周一至周五 22:00-06:00"),
        *("MON, TUE 22:00-06:00, WED-FRI 22:00-06:00", "MON-FRI 22:00-24:00\r\nTUE-SAT 00:00-06:00"),
        ["MON-THU 22:00-06:00", "Friday 22:00-06:00"],
        "0" * 22 + ("1" * 8 + "0" * 16) * 5 + "0" * 26,
    ],
)
def test_every_spelling_gives_the_same_windows(text):
    assert str(parse_windows(text)) == "MON-FRI 22:00-06:00"


def test_any_week_survives_its_text():
    rng = random.Random(1)
    for _ in range(50):
        windows = parse_windows("".join(rng.choice("01") * 6 for _ in range(28)))
        assert parse_windows(str(windows)) == windows


def test_a_night_runs_over_the_end_of_the_week():
    night = parse_windows("SUN 22:00-06:00")
    assert night.contains(at("2027-01-04 05:59"), ZONE)
    assert not night.contains(at("2027-01-04 06:00"), ZONE)
    assert night.next_change(at("2027-01-03 23:00"), ZONE) == at("2027-01-04 06:00")


def test_windows_follow_the_clock_when_it_changes():
    assert parse_windows("SUN 01:00-02:30").next_change(at("2027-03-14 01:10"), ZONE) == at("2027-03-14 03:00")
    again = parse_windows("SUN 01:00-01:30").next_change(at("2027-11-07 01:40-04:00"), ZONE)
    assert again == at("2027-11-07 01:00-05:00")


@pytest.mark.parametrize(
    ("text", "why"),
    [("FUN 1:00-2:00", "FUN"), ("MON 9:00-25:00", "25:00"), ("MON 9:00-9:00", "whole day"), ("0101", "168")],
)
def test_a_bad_window_says_why(text, why):
    with pytest.raises(ScheduleError, match=why):
        parse_windows(text)


@pytest.mark.parametrize(
    "text",
    [
        *("2027-12-29..2028-01-03", "2027-12-29/2028-01-03", "2027年12月29日〜2028年1月3日"),
        *("2027/12/29 0:00 to 2028/1/4 0:00", ("2027-12-29", "2028-01-03")),
    ],
)
def test_a_dated_blackout_takes_in_its_last_day(text):
    blackout = Blackout.parse(text, ZONE)
    assert (blackout.start, blackout.end) == (at("2027-12-29"), at("2028-01-04"))
    assert Blackout.parse(str(blackout), ZONE) == blackout


@pytest.mark.parametrize("text", ["2027-02-01..2027-01-01", "2027-02-01 10:00", ""])
def test_a_blackout_of_no_length_is_refused(text):
    with pytest.raises(ScheduleError, match="blackout"):
        Blackout.parse(text, ZONE)
