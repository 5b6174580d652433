import pytest

from tests.support.api import ok, refused

pytestmark = pytest.mark.one_database

PREVIEW = "/api/v1/schedules/preview"
MONTHLY = {"cron": "0 10 25 * *", "timezone": "Asia/Tokyo"}


def test_a_preview_has_the_next_ten_times_in_the_readers_language(api):
    preview = ok(api.viewer.post(PREVIEW, json=MONTHLY, params={"after": "2019-06-01", "lang": "ja"}))
    assert "25日" in preview["description"]
    assert len(preview["times"]) == 10
    assert preview["times"][0] == {"due_at": "2019-06-25T10:00:00+09:00", "label": "2019-06-25 火 10:00", "marks": []}


def test_a_preview_marks_moved_times_and_notes_surprises(api):
    moved = {**MONTHLY, "calendar": "JP:bank", "on_holiday": "previous"}
    [time] = ok(api.viewer.post(PREVIEW, json=moved, params={"after": "2027-04-01", "count": 1}))["times"]
    assert (time["due_at"], time["marks"][0]["kind"]) == ("2027-04-23T10:00:00+09:00", "holiday")
    assert len(ok(api.viewer.post(PREVIEW, json={"cron": "0 0 31 * *"}))["notes"]) == 1


def test_a_saved_schedule_has_the_times_that_its_preview_promised(api):
    schedule = {**MONTHLY, "id": "monthly", "spread": "1h", "max_runs": 3}
    promised = ok(api.viewer.post(PREVIEW, json=schedule, params={"workflow": "a"}))
    saved = ok(
        api.editor.post("/api/v1/workflows", json={"id": "a", "triggers": [schedule], "steps": [{"text": "x"}]}), 201
    )
    assert ok(api.viewer.get("/api/v1/workflows/a/triggers/monthly/preview")) == promised
    assert (len(promised["times"]), promised["times"][0]["due_at"]) == (3, saved["next_due_at"])


def test_a_bad_schedule_names_its_field(api):
    for schedule, params, field in [
        ({"cron": "0 25 * * *"}, {}, "cron"),
        ({**MONTHLY, "timezone": "Mars/Base"}, {}, "timezone"),
        ({**MONTHLY, "calendar": "nowhere"}, {}, "calendar"),
        ({**MONTHLY, "timezon": "UTC"}, {}, "timezon"),
        ({"boot": True}, {}, "boot"),
        (MONTHLY, {"after": "soon"}, "after"),
        (MONTHLY, {"lang": "fr"}, "lang"),
        (MONTHLY, {"count": 1001}, "count"),
    ]:
        refused(api.viewer.post(PREVIEW, json=schedule, params=params), 422, field)
