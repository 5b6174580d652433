import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.pages import shown
from tickwork.operations.task_table import create_row, get_row, update_rows
from tickwork.operations.task_table_rows import NewRow, RowChange

pytestmark = pytest.mark.one_database


def change(rig, **values):
    update_rows(rig.caller, [("sync", RowChange(**values))])


def test_a_row_is_tuned_in_place_without_undoing_anothers_change_and_its_log_is_live(site, rig):
    create_row(rig.caller, NewRow(uniqueId="sync", logs=[f"line {number}" for number in range(120)]))
    page = site.open("/tasks", "operator")
    row = page.get_by_role("group", name="sync")
    change(rig, counter=7)
    row.get_by_label("Every (seconds)").fill("often")
    row.get_by_role("button", name="Save").click()
    expect(row.get_by_role("alert")).to_have_text("Enter a number of seconds, such as 30.")
    expect(row.get_by_label("Every (seconds)")).to_have_value("often")
    row.get_by_label("Every (seconds)").fill("４５")
    row.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert (get_row(rig.caller, "sync").interval, get_row(rig.caller, "sync").counter) == (45, 7)
    row.get_by_text("Log (last 100 lines)").click()
    change(rig, logs=["<b>new</b>"])
    expect(row.locator("pre")).to_have_text("\n".join([*(f"line {n}" for n in range(21, 120)), "<b>new</b>"]))
    assert_accessible(page)


def test_a_task_is_made_paused_reset_and_removed(console, rig):
    editor = console.editor
    assert "Use 1 to 40 letters" in shown(editor.submit("/tasks", {"uniqueId": "two words"}), 422)
    assert "from 1 to 1,000,000" in shown(editor.submit("/tasks", {"uniqueId": "sync", "counter": "0"}), 422)
    editor.submit("/tasks", {"uniqueId": "sync", "interval": "2m", "blockStatus": "0"})
    editor.submit("/tasks/sync/switch", {"status": "0"})
    row = get_row(rig.caller, "sync")
    assert (row.interval, row.block_status, row.status) == (120, 0, 0)
    editor.submit("/tasks/sync/reset")
    assert get_row(rig.caller, "sync").status == 1
    editor.submit("/tasks/sync/remove")
    assert "No tasks match" in shown(editor.get("/tasks?search=sync"))
