from datetime import date
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.accounts import a_member, token_of
from tests.support.browser import assert_accessible
from tests.support.google_consent import local_google  # noqa: F401
from tests.support.pages import shown
from tests.support.web_server import Answer
from tickwork.operations import accounts
from tickwork.operations.calendars import get_calendar
from tickwork.operations.calendars_editing import CalendarEdit, edit_calendar
from tickwork.operations.connections import get_connection, list_connections, save_connection
from tickwork.operations.plans import get_plan

pytestmark = pytest.mark.one_database


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_signing_in_with_google_makes_the_connection_in_the_workspace_where_it_began(site, rig, google):
    def consent(request):
        back = f"{request.query['redirect_uri']}?{urlencode(google.approve(request.target))}"
        return Answer(302, headers={"Location": back})

    site.allowed_hosts.add(urlsplit(google.route("/consent", consent)).netloc)
    accounts.create_workspace(rig.caller, "sales")
    page = site.open("/connections?workspace=sales")
    page.get_by_role("link", name="Sign in with Google").click()
    for label, text in {"Name": "office", "Client ID": "id", "Client secret": "hunter2"}.items():
        page.get_by_label(label).fill(text)
    assert_accessible(page)
    press(page, "Sign in with Google")
    expect(page.get_by_role("status")).to_have_text("“office” is connected to Google.")
    assert_accessible(page)
    assert "refresh_token" in get_connection(accounts.in_workspace(rig.caller, "sales"), "office").fields
    assert list_connections(rig.caller) == []


def test_a_secret_is_kept_when_its_field_is_left_empty_and_is_never_shown(console, rig):
    form = {"name": "shop", "url": "https://shop.example", "username": "ana", "secret": "hunter2"}
    console.editor.submit("/connections/new", form | {"extra": "region", "extra_value": "hunter3"})
    edit = {"url": form["url"], "secret": "", "extra.region": "", "remove": ["username"]}
    console.editor.submit("/connections/shop/edit", edit)
    stored = rig.installation.vault.connections_of(rig.caller.workspace.id).get("shop")
    assert (stored.username, stored.secret, dict(stored.extra)) == (None, "hunter2", {"region": "hunter3"})
    moved = console.editor.submit("/connections/shop/edit", {"url": "https://elsewhere.example"})
    assert "takes the secrets again" in shown(moved, 422)
    assert "hunter" not in moved.text


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("ｉｍａｐ.example.com", "imaps://imap.example.com"),
        ("imap.example.com:143", "imap://imap.example.com:143"),
        ("imap://imap.example.com", "imap://imap.example.com"),
    ],
)
def test_a_mailbox_takes_its_server_as_the_provider_names_it(console, rig, typed, url):
    console.editor.submit("/connections/new?kind=mail", {"name": "office", "url": typed, "secret": "hunter2"})
    assert get_connection(rig.caller, "office").url == url


def test_an_invitee_is_told_that_an_existing_password_will_do(console, rig):
    admin = a_member(rig.caller, "boss@example.com", "admin")
    link = accounts.invite(admin, "new@example.com").link
    assert "Already have an account here?" in shown(console.anonymous.get(f"/welcome/{token_of(link)}"))


@pytest.mark.parametrize("address", ["/connections/new", "/connections/google"])
def test_a_new_connection_replaces_no_other(console, rig, address):
    save_connection(rig.caller, "shop", secret="hunter2")
    assert "already in use" in shown(console.editor.submit(address, {"name": "shop", "secret": "other"}), 422)


def test_a_calendar_is_made_and_given_a_summer_break(site, rig):
    page = site.open("/calendars", "editor")
    press(page, "New calendar")
    page.get_by_label("Name").fill("本社")
    page.get_by_label("Days off to start from").select_option("JP")
    assert_accessible(page)
    press(page, "Create")
    page.get_by_label("Date", exact=True).fill("2027-08-12")
    page.get_by_label("Last date").fill("2027-08-13")
    press(page, "Save")
    expect(page.get_by_role("table", name="Aug").get_by_role("cell", name="Extra day off")).to_have_count(2)
    expect(page.get_by_role("cell", name="11 Mountain Day")).to_be_visible()
    assert_accessible(page)


@pytest.mark.parametrize(("saved_as", "chosen"), [("utf-8-sig", "utf-8"), ("cp932", "cp932"), ("utf-16", "utf-16")])
def test_days_come_from_a_file_as_excel_saves_it(console, rig, saved_as, chosen):
    edit_calendar(rig.caller, "office", CalendarEdit())
    files = {"file": ("days.csv", "日付,区分\r\n2027/8/12,休業\r\n".encode(saved_as))}
    console.editor.submit("/calendars/office/import", {"encoding": chosen}, files=files)
    assert get_calendar(rig.caller, "office").closed == [date(2027, 8, 12)]


def test_a_blackout_is_added_and_removed(console, rig):
    edit_calendar(rig.caller, "office", CalendarEdit(timezone="Asia/Tokyo"))
    console.editor.submit("/calendars/office/blackouts", {"from": "2027-04-01T22:00", "until": "2027-04-02T03:00"})
    [blackout] = get_calendar(rig.caller, "office").blackouts
    assert blackout == "2027-04-01 22:00:00+09:00..2027-04-02 03:00:00+09:00"
    console.editor.submit("/calendars/office/blackouts/remove", {"blackout": blackout})
    assert get_calendar(rig.caller, "office").blackouts == []


def test_an_administrator_invites_makes_a_token_and_a_workspace_and_reads_it_in_the_log(site, rig):
    page = site.open("/members")
    press(page, "Invite someone")
    page.get_by_label("Email address").fill("new@example.com")
    page.get_by_role("dialog").get_by_label("Role").select_option("operator")
    press(page, "Make an invitation link")
    assert accounts.look_up_link(rig.installation, token_of(page.locator("code").inner_text())).role == "operator"
    assert_accessible(page)

    page.goto("/tokens")
    press(page, "New token")
    page.get_by_label("Name").fill("shop")
    press(page, "Create")
    assert accounts.authenticate(rig.installation, page.locator("code").inner_text()).role == "viewer"
    assert_accessible(page)

    page.goto("/workspaces")
    press(page, "Edit")
    page.get_by_label("Plan").select_option("lite")
    press(page, "Save")
    expect(page.get_by_role("row", name="default")).to_contain_text("0 / 3")
    assert get_plan(rig.caller).plan == "lite"
    assert_accessible(page)

    page.goto("/audit")
    expect(page.locator("tbody tr")).to_contain_text(["Workspace: plan changed", "Token: created", "Member: invited"])
    assert_accessible(page)

    rig.node(slots=4, labels=["tokyo"])
    page.goto("/workers")
    expect(page.get_by_role("row", name="tokyo")).to_contain_text("0 / 4")
    assert_accessible(page)


def test_a_workspace_admin_cannot_make_an_administrator_or_lock_everyone_out(console):
    for role, status in (("administrator", 403), ("viewer", 409), ("king", 422)):
        assert console.admin.submit("/members/role", {"email": "admin@example.com", "role": role}).status_code == status
