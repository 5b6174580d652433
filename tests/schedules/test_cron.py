import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from tickwork import Cron
from tickwork.schedules.errors import ScheduleError

CASES = [json.loads(line) for line in Path(__file__).with_name("cron_cases.jsonl").read_text().splitlines()]


def firings(cron, moment, count):
    return [moment := cron.next_after(moment) for _ in range(count)]


@pytest.mark.parametrize("case", [case for case in CASES if "next" in case], ids=lambda case: case["kind"])
def test_a_case_fires_at_its_times(case):
    found = firings(Cron(case["expr"], case["tz"]), datetime.fromisoformat(case["after"]), len(case["next"]))
    assert [moment.isoformat() for moment in found] == case["next"]


@pytest.mark.parametrize("case", [case for case in CASES if "error" in case], ids=lambda case: case["expr"])
def test_a_bad_case_names_its_field(case):
    with pytest.raises(ScheduleError) as caught:
        Cron(case["expr"], "UTC")
    assert caught.value.field == case["error"]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("0 25 * * *", 'cron "0 25 * * *": hour 25 is outside 0-23'),
        ("61 0 0 * * *", "second 61 is outside 0-59"),
        ("", "found 0"),
        ("@reboot", "boot trigger"),
        ("@often", "@daily"),
        ("1," * 9999, "longer than 1000"),
    ],
    ids=range(6),
)
def test_an_error_names_the_value(expression, message):
    with pytest.raises(ScheduleError) as caught:
        Cron(expression, "UTC")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "text", ["0,30\t9 * * mon-Fri\n", "０、３０　９　＊　＊　ＭＯＮーｆｒｉ", "0,30 9 ? * monday-friday"]
)
def test_case_spacing_and_width_do_not_matter(text):
    friday = datetime(2027, 1, 1, 9, tzinfo=UTC)
    assert [f"{moment:%d %H:%M}" for moment in firings(Cron(text, "utc"), friday, 2)] == ["01 09:30", "04 09:00"]


def test_day_match_all_needs_both_day_fields():
    cron = Cron("0 0 13 * FRI", ZoneInfo("UTC"), day_match="all")
    assert cron.next_after(datetime(2027, 1, 1, tzinfo=UTC)) == datetime(2027, 8, 13, tzinfo=UTC)


def test_a_naive_datetime_is_refused():
    with pytest.raises(ValueError, match="aware"):
        Cron("@daily", "UTC").next_after(datetime.fromisoformat("2027-01-01"))


def random_field(rng, low, high):
    """Return a field's text and, worked out apart from the parser, its values."""
    values = range(low, high + 1)
    step = rng.randint(1, len(values) // 2)
    first, last = sorted(rng.sample(values, 2))
    some = rng.sample(values, 3)
    return rng.choice(
        [
            ("*", values),
            (f"*/{step}", values[::step]),
            (f"{first}-{last}", range(first, last + 1)),
            (f"{first}-{last}/{step}", range(first, last + 1, step)),
            (",".join(map(str, some)), some),
        ]
    )


def walk(fields, zone, start, minutes):
    """Do as a cron daemon does: wake each minute, and look at the clock."""
    (minute, hour, day, month, weekday), texts = [field[1] for field in fields], [field[0] for field in fields]
    fixed = "*" not in texts[0] + texts[1]
    combine = all if "*" in texts[2] + texts[4] else any

    def matches(wall):
        in_day = wall.minute in minute and wall.hour in hour
        return in_day and wall.month in month and combine([wall.day in day, wall.isoweekday() % 7 in weekday])

    one = timedelta(minutes=1)
    highest = start.astimezone(zone).replace(tzinfo=None)
    for moment in (start + n * one for n in range(1, minutes)):
        wall = moment.astimezone(zone).replace(tzinfo=None)
        walls = [highest + (n + 1) * one for n in range((wall - highest) // one)] if fixed else [wall]
        highest = max(highest, wall)
        if any(map(matches, walls)):
            yield moment


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("UTC", "2028-02-28"),
        ("America/New_York", "2027-03-13"),
        ("America/New_York", "2027-11-06"),
        ("Australia/Lord_Howe", "2026-04-03"),
        ("America/Santiago", "2022-09-10"),
        ("America/Havana", "2024-11-02"),
        ("Europe/Dublin", "2026-10-24"),
        ("Pacific/Apia", "2011-12-29"),
    ],
)
def test_answers_and_counts_equal_a_walk_through_every_minute(zone, day):
    rng = random.Random(zone + day)
    start = datetime.fromisoformat(day).replace(tzinfo=UTC)
    origin = int(start.timestamp()) * 1000
    for _ in range(15):
        fields = [random_field(rng, *bounds) for bounds in ((0, 59), (0, 23), (1, 31), (1, 12), (0, 6))]
        fields[3] = ("*", range(1, 13))
        if rng.random() < 0.6:
            fields[1] = rng.choice([fields[1], ("0-3", range(4))])
            fields[2], fields[4] = ("*", range(32)), ("*", range(7))
        cron = Cron(" ".join(field[0] for field in fields), zone)
        expected = list(walk(fields, ZoneInfo(zone), start, 3600))
        *found, beyond = [moment.astimezone(UTC) for moment in firings(cron, start, len(expected) + 1)]
        assert found == expected, cron
        assert beyond >= start + timedelta(minutes=3600)
        dues = [int(moment.timestamp()) * 1000 for moment in expected]
        for _ in range(20):
            after, until = sorted(origin + rng.randrange(3599) * 60_000 + rng.choice([-1, 0, 1]) + 1 for _ in "ab")
            assert cron.series.count(after, until) == sum(after < due <= until for due in dues), cron
            if later := [due for due in dues if due > after]:
                assert cron.series.next_after(after) == later[0], cron
