"""Calendars, why, backfill and forecast, as they are typed."""

import pytest

from tests.support.scheduling import workflow

pytestmark = pytest.mark.one_database

ICS = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDTSTART;VALUE=DATE:20270422\nSUMMARY:Off\nEND:VEVENT\nEND:VCALENDAR\n"


def test_a_calendar_from_japanese_excel_and_ics_is_found_by_next(tickwork, tmp_path):
    (sheet := tmp_path / "days.csv").write_bytes("日付,区分\r\n2027/4/23,休業\r\n".encode("cp932"))
    (ics := tmp_path / "days.ics").write_text(ICS)
    refused = tickwork("calendar", "import", "本社", sheet)
    assert (refused.code, "--encoding" in refused.err) == (2, True)
    assert tickwork("calendar", "import", "本社", sheet, "--encoding", "rot13").code == 2
    assert tickwork("calendar", "import", "本社", sheet, "--encoding", "cp932", "--base", "JP:bank").code == 0
    assert tickwork("calendar", "import", "本社", ics).code == 0
    assert "2027-04-22..2027-04-23" in tickwork("calendar", "show", "本社").out
    assert "JP:bank" in tickwork("calendar", "list").out
    asked = ("next", "0 10 25 * *", "--tz", "Asia/Tokyo", "--after", "2027-04-01", "-n", 1, "--on-holiday", "previous")
    assert tickwork(*asked, "--calendar", "本社").out == "2027-04-21 Wed 10:00\n"
    assert "also has 本社" in tickwork(*asked, "--calendar", "支社").err
    assert tickwork.json("calendar", "set", "本社", "--replace", "--open", "2027-04-25")["closed"] == []
    assert tickwork(*asked, "--calendar", "本社").out == "2027-04-25 Sun 10:00\n"
    assert (tickwork("calendar", "remove", "本社").code, tickwork.json("calendar", "list")) == (0, [])


def test_backfill_why_and_forecast(tickwork, tmp_path):
    (file := tmp_path / "job.yaml").write_text(workflow('cron: "0 10 * * *", timezone: UTC'))
    tickwork("apply", file)
    january = ("backfill", "job", "--from", "2020-01-01", "--to", "2020-01-31")
    assert "Would queue 31 runs" in tickwork(*january, "--dry-run").err
    assert "Queued 31 runs" in tickwork(*january).err
    assert "no worker is up" in tickwork("why", "job", "--at", "2020-01-01 10:00").out
    assert "スケジューラーが動いていない" in tickwork("why", "job", "--lang", "ja").out
    assert "Cancelled 31 runs" in tickwork("backfill", "job", "--cancel").err
    assert "7 runs on 2 slots; 0 will wait" in tickwork("forecast", "--week", "--slots", 2).err
    assert tickwork.json("forecast", "--for", "2d")["unserved"] == 2
    for wrong in (("forecast", "--day", "--week"), ("backfill", "job"), ("why", "job", "--at", "noon"), ("why", "jib")):
        assert tickwork(*wrong)[:2] == (2, "")
