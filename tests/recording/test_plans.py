from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.recording import add_plan, add_recorder, channels
from tickwork.model.errors import ConflictError, ForbiddenError, InvalidInputError
from tickwork.recording.channels import import_channels
from tickwork.recording.plans import list_plans
from tickwork.recording.recorders import delete_recorder

EXAMPLE = Path(__file__).parents[2] / "examples/cameras/channels.csv"


@pytest.fixture(autouse=True)
def _recorder(rig):
    add_recorder(rig, "nvr", "https://recorder.invalid", kind="mediamtx")


def streams(rig):
    return sorted(each.stream for each in channels(rig))


@pytest.mark.one_database
def test_hours_and_windows_are_two_spellings_of_a_week(rig):
    nights = add_plan(rig, "夜間", "MON-FRI 22:00-06:00", "Asia/Tokyo")
    assert nights.hours == "0" * 22 + ("1" * 8 + "0" * 16) * 5 + "0" * 26
    assert (nights.open, nights.next_change_at.isoformat()) == (False, "2027-03-01T22:00:00+09:00")
    assert add_plan(rig, "same", nights.hours).windows == "MON-FRI 22:00-06:00"
    assert add_plan(rig, "part", "MON 00:30-01:01").hours == "11" + "0" * 166


@pytest.mark.one_database
@pytest.mark.parametrize(
    ("hours", "zone", "stream", "why"),
    [
        ("1" * 167, "UTC", "a", "168"),
        ("MON", "Mars/Base", "a", "Mars"),
        ("MON", "UTC", "a/../../global", "between slashes"),
        ("MON", "UTC", "all_others", "many paths"),
        ("MON", "UTC", "a?b", "no path for MediaMTX"),
    ],
)
def test_a_wrong_plan_is_refused_whole(rig, hours, zone, stream, why):
    with pytest.raises(InvalidInputError, match=why):
        add_plan(rig, "plan", hours, zone, nvr=["good", stream])
    assert (list_plans(rig.caller), channels(rig)) == ([], [])


def test_an_import_reads_what_spreadsheets_save_and_is_all_or_nothing(rig):
    add_plan(rig, "plan", "MON", nvr=["old"])
    sheet = "カメラ一覧\r\n\r\n場所;ストリーム;レコーダー\r\n正門; 007 ;nvr\r\n;;\r\n裏;b;nvr\r\n裏;b;nvr\r\n"
    with pytest.raises(InvalidInputError, match="cp932"):
        import_channels(rig.caller, "plan", sheet.encode("cp932"))
    with pytest.raises(InvalidInputError, match='line 8: there is no recorder "nvt"'):
        import_channels(rig.caller, "plan", f"{sheet}x;c;nvt".encode("utf-8-sig"))
    assert streams(rig) == ["old"]
    assert import_channels(rig.caller, "plan", sheet.encode("cp932"), encoding="cp932").added == 2
    assert import_channels(rig.caller, "plan", sheet.encode(), replace=True).removed == 1
    assert streams(rig) == ["007", "b"]


def test_a_recorder_in_use_is_removed_only_by_force_and_with_host_access(rig):
    add_plan(rig, "plan", "MON", nvr=["a"])
    with pytest.raises(ConflictError, match="1 channels"):
        delete_recorder(rig.caller, "nvr")
    with pytest.raises(ForbiddenError):
        delete_recorder(replace(rig.caller, is_administrator=False), "nvr", force=True)
    delete_recorder(rig.caller, "nvr", force=True)
    assert list_plans(rig.caller)[0].channels == 0


@pytest.mark.one_database
def test_the_command_line_manages_recorders_plans_and_channels(rig, tickwork):
    start = ["--start", 'put /rec/{{ stream }} {"on": true}']
    assert "both start and stop" in tickwork("recording", "recorder", "set", "nvr", "--kind", "http", *start).err
    recorder = tickwork.json("recording", "recorder", "set", "nvr", "--kind", "http", *start, "--stop", "/{{ stream }}")
    assert recorder["start"] == {"method": "PUT", "path": "/rec/{{ stream }}", "json": {"on": True}}
    assert "MON-SUN" in tickwork("recording", "plan", "set", "always", "--hours", "MON-FRI", "--hours", "SAT,SUN").out
    assert tickwork.json("recording", "channel", "import", "always", EXAMPLE)["added"] == 3
    assert tickwork.json("recording", "channel", "add", "always", "nvr", "roof", "lobby")["added"] == 1
    assert tickwork.json("recording", "channel", "remove", "always", "nvr", "lobby")["channels"] == 3
    assert {each["wanted"] for each in tickwork.json("recording", "channel", "list")} == {"recording"}
    assert "disabled" in tickwork("recording", "plan", "set", "always", "--disable").out
    assert "recording" not in tickwork("recording", "channel", "list", "--plan", "always").out
    assert [
        tickwork("recording", *words).code for words in (("plan", "remove", "always"), ("recorder", "remove", "nvr"))
    ] == [0, 0]
    assert tickwork.json("recording", "recorder", "list") == tickwork.json("recording", "plan", "list") == []


def test_a_recorders_connection_is_used_by_the_built_in_task(rig, tickwork):
    add_recorder(rig, "annex", "http://127.0.0.1:9")
    assert "will fail: video-project" in tickwork("connection", "remove", "annex").err
