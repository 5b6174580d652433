import json
import os
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from tickwork.cli.next import next_times
from tickwork.schedules.errors import ScheduleError

app = typer.Typer()
app.command()(next_times)


def run(expression, *options, after="2019-06-13"):
    arguments = [expression, "--tz", "Asia/Tokyo", "--after", after, *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_only_the_times_go_to_standard_output():
    result = run("0 10 25 * *", "--lang", "ja")
    lines = result.stdout.splitlines()
    assert lines[:3] == ["2019-06-25 火 10:00", "2019-07-25 木 10:00", "2019-08-25 日 10:00"]
    assert lines[9:] == ["2020-03-25 水 10:00"]
    assert result.stderr == "毎月25日の10:00 (Asia/Tokyo)\n"


def test_lists_ranges_and_steps_combine():
    lines = run("30 13-14,16-17 5-29/5,31 1,3,5,7,8,10,12 *").stdout.splitlines()
    days = ["05 Fri", "10 Wed", "15 Mon"]
    assert lines == [f"2019-07-{day} {hour}:30" for day in days for hour in (13, 14, 16, 17)][:10]


@pytest.mark.parametrize(
    ("expression", "clocks"),
    [
        ("*/20 9-17 * * MON,TUE,WED,THU,FRI", ["17:20", "17:40", "09:00"]),
        ("5-59/10 * * * *", ["17:05", "17:15", "17:25"]),
        ("5,6,13 * * * *", ["17:05", "17:06", "17:13"]),
        ("*/30 * * * * *", ["17:00:30", "17:01:00", "17:01:30"]),
    ],
)
def test_minutes_and_seconds_mean_what_they_say(expression, clocks):
    assert run(expression, "-n", "3", after="2019-06-13 17:00").stdout.split()[2::3] == clocks


def test_json_is_a_list_of_times_in_the_zone():
    options = ["--calendar", "JP:bank", "--on-holiday", "previous", "--json", "-n", "1"]
    result = run("0 10 25 * *", *options, after="2027-04-01")
    assert json.loads(result.stdout) == ["2027-04-23T10:00:00+09:00"]
    assert "moved from 2027-04-25 (Sunday)" in result.stderr


def test_business_day_and_day_match_are_options():
    assert run("0 9 * * *", "--business-day", "-1", "-n", "1").stdout == "2019-06-28 Fri 09:00\n"
    assert run("0 9 13 * FRI", "--day-match", "all", "-n", "1").stdout == "2019-09-13 Fri 09:00\n"


@pytest.mark.parametrize(("option", "value"), [("--lang", "fr"), ("-n", "0"), ("--on-holiday", "later")])
def test_a_bad_option_names_its_value(option, value):
    with pytest.raises(ScheduleError, match=value):
        run("@daily", option, value)


def test_the_machine_zone_is_the_default_and_nothing_heavy_is_loaded():
    code = (
        "import sys; from tickwork.cli.main import main; main(['next', '@daily', '--after=2027-01-01', '-n1', "
        "'--json']); print({'holidays', 'icalendar', 'pydantic', 'sqlalchemy'} & set(sys.modules))"
    )
    env = os.environ | {"TZ": "Asia/Kolkata"}
    result = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=True)
    assert result.stdout == '["2027-01-02T00:00:00+05:30"]\nset()\n'
