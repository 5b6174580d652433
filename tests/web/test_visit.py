import re

import pytest

from tests.support.accounts import PASSWORD, a_session
from tests.support.pages import Console, shown
from tickwork.operations.editing import create_workflow

pytestmark = pytest.mark.one_database

HANA = {"email": "hana@example.com", "password": PASSWORD}


@pytest.mark.parametrize(
    ("back", "target"),
    [("/runs?state=failed", "/runs?state=failed"), ("//example.com", "/"), ("/\\example.com", "/"), ("https://x", "/")],
)
def test_signing_in_returns_only_to_our_own_pages(console, rig, back, target):
    a_session(rig.caller, HANA["email"])
    assert console.anonymous.submit("/sign-in", HANA, params={"back": back}).headers["location"] == target


def test_a_wrong_password_keeps_the_address_but_not_the_password(console):
    response = console.anonymous.submit("/sign-in", HANA, headers={"Accept-Language": "zh-CN"})
    assert "邮箱地址或密码不正确" in shown(response, 401)
    assert HANA["email"] in response.text and PASSWORD not in response.text


def test_under_a_sub_path_every_address_and_cookie_stays_inside_it(rig):
    rig.configure(url="https://example.com/tools/tickwork")
    create_workflow(rig.caller, "{id: report, triggers: [{cron: '@daily'}], steps: [{text: hi}]}")
    a_session(rig.caller, HANA["email"])
    console = Console(rig)
    for path in ("/workflows", "/tools/tickwork/workflows/report", "/workflows/report/schedules/@new", "/static/none"):
        addresses = re.findall(r'(?:href|src|action|data-live|data-preview)="(/.*?)"', console.admin.get(path).text)
        assert addresses and all(each.startswith("/tools/tickwork/") for each in addresses), path
    assert console.anonymous.get("/static/console.css").status_code == 200
    console.anonymous.base_url = "https://testserver/tools/tickwork"
    cookie = console.anonymous.submit("/sign-in", HANA).headers["set-cookie"]
    assert {"HttpOnly", "Secure", "SameSite=lax", "Path=/tools/tickwork"} <= set(cookie.split("; "))


def test_a_workspace_named_in_a_link_stays_in_every_address(console):
    assert "nothing here" in shown(console.stranger.get("/workflows?workspace=default"), 404)
    page = console.administrator.get("/workflows?workspace=other").text
    assert 'href="/workflows/@new?workspace=other"' in page and 'href="/?workspace=default"' in page


def test_errors_are_pages_but_the_apis_are_not_and_openapi_has_no_pages(console):
    assert "There is nothing here" in shown(console.viewer.get("/no/such/page"), 404)
    assert console.viewer.get("/api/v1/none").headers["content-type"] == "application/problem+json"
    assert console.viewer.get("/api/v1/workflows").status_code == 401
    assert "/sign-in" not in console.viewer.get("/openapi.json").json()["paths"]


def test_a_form_from_another_site_is_refused_even_with_the_token(console):
    assert console.viewer.submit("/sign-out", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403


def test_times_are_in_the_viewers_zone_with_the_schedules_beside(console, rig):
    create_workflow(rig.caller, "{id: a, triggers: [{cron: '0 10 25 * *', timezone: Asia/Tokyo}], steps: [{text: hi}]}")
    console.viewer.submit("/settings", {"timezone": "Europe/Paris"})
    assert "2027-03-25 Thu 02:00 10:00 Asia/Tokyo" in shown(console.viewer.get("/workflows"))


def test_one_readers_language_never_reaches_the_next(console, rig):
    create_workflow(rig.caller, "{id: a, steps: [{text: hi}]}")
    for language, words in {"en": "At an interval", "ja": "一定の間隔", "zh": "按固定间隔"}.items():
        assert words in shown(
            console.operator.get("/workflows/a/schedules/@new", headers={"Accept-Language": language})
        )
