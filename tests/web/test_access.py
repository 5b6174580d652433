"""Every page, tried signed out, in each role, from another workspace, and without its CSRF token."""

import importlib
from collections import defaultdict
from pathlib import Path

import pytest
from fastapi.routing import APIRoute, iter_route_contexts

from tickwork.operations.audit import list_audit_log
from tickwork.web.routing import PageRoute

pytestmark = pytest.mark.one_database

PEOPLE = ["viewer", "operator", "editor", "admin", "administrator"]
ROWS = [
    row
    for file in sorted(Path(__file__).with_name("access").glob("*.py"))
    for row in importlib.import_module(f"tests.web.access.{file.stem}").ROWS
]


def test_every_page_has_a_row_and_goes_through_the_checks(console):
    found = iter_route_contexts(console.app.state.console.routes)
    routes = [route for route in found if isinstance(route.original_route, APIRoute)]
    assert {f"{method} {route.path}" for route in routes for method in route.methods} == {row.route for row in ROWS}
    assert all(isinstance(route.original_route, PageRoute) for route in routes)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.route)
def test_a_page_admits_only_those_who_may_use_it(console, row):
    is_open = row.needs == "nothing"
    rank = 0 if is_open else PEOPLE.index(row.needs)
    *too_low, least = [console.anonymous] if is_open else [getattr(console, each) for each in PEOPLE[: rank + 1]]
    stranger, send = console.stranger, prepared(console, row, "private-kept")
    changes = list_audit_log(console.rig.caller).items
    if row.route.startswith("POST"):
        assert send(least, csrf="").status_code == 403
        assert send(least, csrf=stranger.csrf()).status_code == 403
    if not is_open:
        assert send(console.anonymous).headers["location"].startswith("/sign-in")
        assert [send(visitor).status_code for visitor in too_low] == [403] * rank
    if not is_open and not row.personal:
        assert send(stranger, workspace="default").status_code in (403, 404)
        at_home = send(stranger)
        assert "private-kept" in f"{at_home.url}{row.send('private-kept')}" or "private-kept" not in at_home.text
    assert list_audit_log(console.rig.caller).items == changes
    response = prepared(console, row, "private-own")(least)
    assert response.status_code in ([row.allowed] if row.allowed else [200, 303]), response.text
    assert "script-src 'self';" in response.headers["content-security-policy"]


def prepared(console, row, name):
    method, path = row.route.split()
    values = defaultdict(lambda: name, row.prepare(console.rig, name) or {})
    address = path.replace(":path}", "}").replace(":int}", "}").format_map(values)

    def send(visitor, csrf=None, **query):
        if method == "GET":
            return visitor.get(address, params=row.send(name) | query)
        return visitor.submit(address, row.send(name) | ({} if csrf is None else {"csrf": csrf}), params=query)

    return send
