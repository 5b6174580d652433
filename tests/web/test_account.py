import pytest
from playwright.sync_api import expect

from tests.support.accounts import PASSWORD
from tests.support.browser import assert_accessible
from tickwork.operations.accounts import setup_link

pytestmark = pytest.mark.one_database


def test_the_first_administrator_sets_up_and_chooses_a_language(site):
    page = site.open(setup_link(site.rig.installation), None)
    page.get_by_label("Email address").fill("first@example.com")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same password again").fill(PASSWORD + "!")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_label("The same password again")).to_have_accessible_description("The two passwords differ.")
    expect(page.get_by_label("Email address")).to_have_value("first@example.com")
    assert_accessible(page)
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same password again").fill(PASSWORD)
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("link", name="first@example.com").click()
    page.get_by_label("Language").select_option("ja")
    page.get_by_label("Dark").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_have_text("保存しました。")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    assert_accessible(page)
