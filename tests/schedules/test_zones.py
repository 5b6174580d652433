from datetime import datetime

import pytest

from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.zones import from_millis, parse_instant, to_millis, zone


@pytest.mark.parametrize("name", ["America/New_York", "america/new york", " AMERICA/NEW_YORK "])
def test_a_zone_is_found_in_any_case(name):
    assert zone(name).key == "America/New_York"


@pytest.mark.parametrize("name", ["Asia/Tokio", "tokyo", "JST", "", "Asia", "../etc/passwd", "UTC+9", "\0", "x" * 9999])
def test_an_unknown_zone_gets_a_hint(name):
    with pytest.raises(ScheduleError, match=r"unknown time zone .* Asia/Tokyo"):
        zone(name)


@pytest.mark.parametrize("name", ["Asia/" * 2000, "a/" * 50, "__init__/Tokyo"], ids=["long", "deep", "module"])
def test_a_name_that_upsets_the_zone_library_is_just_unknown(name):
    with pytest.raises(ScheduleError, match="unknown time zone"):
        zone(name)


def test_milliseconds_keep_a_repeated_hour_apart():
    moment = datetime.fromisoformat("2026-11-01T01:30:00.123-05:00")
    assert from_millis(to_millis(moment), "America/New_York").isoformat() == moment.isoformat()


@pytest.mark.parametrize(
    "text",
    [
        *("2027-04-13T15:30:00+09:00", "2027-04-13t06:30:00.000z", "20270413T153000", "2027-04-13 01:30 -0500"),
        *("2027/4/13 15:30", "２０２７／４／１３　１５：３０", "2027.04.13 3:30 p.m.", "2027-04-13 Tue 15:30"),
        *("2027年4月13日（火） 15時30分", "令和9年4月13日 午後3時半", "2027年4月13日 星期二 下午3点30分"),
        *("Tuesday, April 13th, 2027 at 3:30pm", "Tue, 13 Apr 2027 06:30:00 GMT", "13.04.2027 15:30"),
        *("4/13/2027 15:30", "2027-04-13 火 15:30", "2027-04-13 15:30 UTC+9"),
    ],
)
def test_a_time_is_read_as_people_type_it(text):
    assert from_millis(parse_instant(text, "Asia/Tokyo"), "Asia/Tokyo").isoformat() == "2027-04-13T15:30:00+09:00"


def test_a_date_alone_is_its_first_instant():
    moment = from_millis(parse_instant("2022-09-11", "America/Santiago"), "America/Santiago")
    assert moment.isoformat() == "2022-09-11T01:00:00-03:00"


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("01/02/2027", "2027-01-02 or 2027-02-01"),
        ("27/4/13", "two-digit year"),
        ("2027-02-30", "day is out of range|must be in range"),
        ("2027-02-03 25:00", "hour"),
        ("2027-02-03 10:00 CST", "not a time"),
        ("2026-11-01 01:30", "happens twice"),
        ("2026-03-08 02:30", "does not exist"),
        ("9999-12-31", "outside 1900-9000"),
        ("soon", "write it like"),
    ],
)
def test_an_ambiguous_or_wrong_time_says_why(text, why):
    with pytest.raises(ScheduleError, match=why):
        parse_instant(text, "America/New_York")
