import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_accessible
from tests.support.pages import shown
from tickwork.operations.overview import get_activity
from tickwork.web.pages.overview_timeline import draw_timeline

pytestmark = pytest.mark.one_database

REPORT = "{id: report, title: Report, triggers: [{cron: '0 * * * *', timezone: UTC}], steps: [{text: '{{ region }}'}]}"


def test_trouble_comes_first_and_the_forecast_follows(site, rig):
    rig.apply(REPORT)
    run_id = rig.start("report")
    rig.node().settle()
    page = site.open("/", "viewer", viewport=PHONE, color_scheme="dark")
    expect(page.get_by_role("img", name="past 12 hours: 1 due. In the next 12 hours: 12 planned")).to_be_visible()
    expect(page.get_by_role("row", name="Failed 1")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="See the run").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Report #{run_id}")


def test_it_says_what_to_do_first_then_what_is_missing_then_that_all_is_well(console, rig):
    assert "Create the first workflow" in shown(console.editor.get("/"))
    rig.apply(REPORT)
    assert "No scheduler is running" in shown(console.editor.get("/"))
    rig.node()
    assert "All is well." in shown(console.editor.get("/", params={"hours": "many"}))


def test_ticks_fall_on_the_readers_whole_hours_and_one_failure_among_many_shows(rig):
    rig.apply(REPORT)
    for variables in [{}, *[{"region": "east"}] * 99]:
        rig.start("report", variables)
    rig.node().settle()
    timeline = draw_timeline(get_activity(rig.caller, 3), None, "Asia/Kathmandu")
    assert [f"{tick.at:%H:%M}" for tick in timeline.ticks] == [f"{hour}:00" for hour in range(12, 18)]
    [bar] = timeline.bars
    assert (timeline.top, bar.pieces[-1].series, bar.pieces[-1].y) == (100, "failed", 0)
    assert bar.pieces[-1].height > 1.9
