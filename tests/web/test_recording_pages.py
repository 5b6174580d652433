import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_accessible
from tests.support.pages import shown
from tests.support.recording import add_plan, add_recorder, channels, cycle
from tests.support.web_server import Answer, WebServer
from tickwork.operations.connections import save_connection
from tickwork.recording.plans import get_plan

pytestmark = pytest.mark.one_database


@pytest.fixture
def recorder():
    with WebServer() as server:
        server.route("/start", Answer())
        server.route("/stop", Answer())
        yield server.url("/")


def middle(page, label):
    box = page.get_by_label(label).bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def drag(page, first, last):
    page.mouse.move(**middle(page, first))
    page.mouse.down()
    page.mouse.move(**middle(page, last))
    page.mouse.up()


def saved(page, rig):
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    return get_plan(rig.caller, "dock").windows


def test_a_week_is_painted_by_mouse_and_keyboard_and_its_channel_records(site, rig, recorder):
    add_recorder(rig, "nvr", recorder)
    page = site.open("/recording/new")
    page.get_by_label("Name").fill("dock")
    drag(page, "Fri 17:00", "Mon 09:00")
    drag(page, "Mon 12:00", "Fri 12:00")
    page.get_by_label("Sat 00:00").click()
    for key in ("ArrowDown", "Space", "Shift+ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert saved(page, rig) == "MON-FRI 09:00-12:00; MON-FRI 13:00-18:00; SAT 00:00-01:00; SUN 00:00-02:00"
    page.get_by_role("button", name="Add channels").click()
    page.get_by_label("Stream names").fill("gate\n")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("row", name="gate")).to_contain_text("Not known yet")
    cycle(rig, rig.node())
    expect(page.get_by_role("row", name="gate").locator(".badge")).to_have_text("Recording")
    assert_accessible(page)
    page.goto("/recording")
    expect(page.get_by_role("row", name="dock")).to_contain_text("Recording hours")
    assert_accessible(page)


def test_a_finger_paints_and_the_other_hours_keep_their_minutes(site, rig):
    add_plan(rig, "dock", "MON 08:30-09:45")
    page = site.open("/recording/plans/dock", "editor", viewport=PHONE, has_touch=True)
    screen = page.context.new_cdp_session(page)
    for kind, cells in (("touchStart", ["Tue 01:00"]), ("touchMove", ["Wed 03:00"]), ("touchEnd", [])):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [middle(page, each) for each in cells]})
    page.get_by_label("Mon 09:00").tap()
    assert saved(page, rig) == "MON 08:30-09:00; TUE-WED 01:00-04:00"


def test_a_refused_plan_keeps_its_paint_and_replaces_no_other(console, rig):
    add_plan(rig, "dock", "MON")
    response = console.editor.submit("/recording/new", {"name": "dock", "hour": ["33"]})
    assert "already in use" in shown(response, 422)
    assert 'aria-label="Tue 09:00" checked' in response.text
    assert get_plan(rig.caller, "dock").windows == "MON 00:00-24:00"


def test_a_recorder_is_added_and_channels_come_from_excels_file(console, rig, recorder):
    save_connection(rig.caller, "nvr", url=recorder)
    add_plan(rig, "dock", "MON")
    visitor, form = console.administrator, {"name": "nvr", "kind": "http", "start": "/start?name={{ stream }}"}
    assert "needs both start and stop" in shown(visitor.submit("/recording/recorders", form), 422)
    visitor.submit("/recording/recorders", form | {"stop": "/stop?name={{ stream }}"})
    files = {"file": ("a.csv", "レコーダー,ストリーム\r\nnvr,正門\r\n".encode("cp932"))}
    assert "not in this encoding" in shown(visitor.submit("/recording/plans/dock/import", files=files), 422)
    visitor.submit("/recording/plans/dock/import", {"encoding": "cp932"}, files=files)
    assert [each.stream for each in channels(rig)] == ["正門"]
