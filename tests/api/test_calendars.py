"""The routes of calendars, why, backfill, forecast and the crontab import."""

import pytest

from tests.support.api import ok, refused
from tests.support.scheduling import workflow

pytestmark = pytest.mark.one_database

OFFICE = "/api/v1/calendars/office"


def test_a_calendar_moves_its_schedule_and_why_says_so(api, rig):
    ok(api.editor.put(OFFICE, json={"base": "JP"}))
    rig.apply(workflow('cron: "0 10 25 * *", timezone: Asia/Tokyo, calendar: office, on_holiday: previous'))
    [moved] = ok(api.editor.post(f"{OFFICE}/import", json={"text": "2027-03-25"}))["moved"]
    assert moved["next_due_at"] == "2027-03-24T10:00:00+09:00"
    answer = ok(api.viewer.get("/api/v1/workflows/job/why", params={"at": "2027-03-25", "lang": "zh"}))
    assert [finding["kind"] for finding in answer["findings"]][:2] == ["moved_by_holiday", "coming"]
    refused(api.editor.patch(OFFICE, json={"closed": ["someday"]}), 422, "closed")
    assert "job" in refused(api.editor.delete(OFFICE), 409)


def test_a_backfill_shows_in_the_forecast(api, rig):
    rig.apply(workflow('cron: "0 10 * * *", timezone: UTC'))
    done = ok(api.operator.post("/api/v1/workflows/job/backfill", json={"from": "2027-02-01", "to": "2027-02-02"}))
    coming = ok(api.viewer.get("/api/v1/forecast", params={"for": "2h", "slots": 4}))
    assert [run["run"] for run in coming["coming"]] == [*done["run_ids"], None]
    assert (len(coming["buckets"]), coming["bucket_seconds"]) == (96, 75)
    refused(api.viewer.get("/api/v1/forecast", params={"for": "1y"}), 422)


def test_an_imported_job_can_be_saved_and_a_bad_line_is_reported(api):
    body = {"text": "# Nightly sync\n@daily sync\n61 * * * * late\n", "labels": ["web1"]}
    imported = ok(api.viewer.post("/api/v1/imports/crontab", json=body))
    assert [problem["line"] for problem in imported["problems"]] == [3]
    assert "title: Nightly sync" in imported["yaml"]
    ok(api.administrator.post("/api/v1/workflows", json=imported["workflows"][0]), 201)
    refused(api.viewer.post("/api/v1/imports/crontab", json=body | {"labels": ["a=b"]}), 422)
