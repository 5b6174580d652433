"""Every route, tried with no token, with each role, and by another workspace's admin."""

from collections import Counter, defaultdict

import pytest
from fastapi.routing import APIRoute, iter_route_contexts
from sqlalchemy import func, select

from tests.support.access import all_rows
from tests.support.api import Api, refused
from tickwork.api.app import create_api
from tickwork.api.routing import StrictRoute
from tickwork.store.tables.workspaces import audit_log

pytestmark = pytest.mark.one_database

CALLERS = ["viewer", "operator", "editor", "admin", "administrator"]
ROWS = all_rows()


@pytest.fixture(scope="module")
def shared_app():
    return create_api(None)


@pytest.fixture
def api(rig, shared_app):
    """Making the application anew for each route would take longer than trying it."""
    shared_app.state.installation = rig.installation
    with Api(rig, shared_app) as api:
        yield api


def test_every_route_has_a_row_and_every_row_a_route(api):
    routes = {f"{method} {route.path}" for route in iter_route_contexts(api.app.routes) for method in route.methods}
    assert routes - {"HEAD /openapi.json", "GET /openapi.json"} == {row.route for row in ROWS}


def test_every_route_is_strict_and_has_a_name_of_its_own(api):
    routes = [route for route in iter_route_contexts(api.app.routes) if isinstance(route.original_route, APIRoute)]
    assert [route.path for route in routes if not isinstance(route.original_route, StrictRoute)] == []
    names = Counter(route.unique_id for route in routes if route.include_in_schema)
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.route)
def test_a_route_admits_only_those_who_may_use_it(api, row):
    if row.needs == "nothing":
        assert_admitted(row, prepared(api, row, "private-open")(api.anonymous))
        return
    rank = CALLERS.index(row.needs)
    too_low = [getattr(api, caller) for caller in CALLERS[:rank]]
    stranger, send = api.stranger, prepared(api, row, "private-kept")
    changes = count_changes(api)
    refused(send(api.anonymous), 401)
    refused(send(api.client("not-a-token")), 401)
    for client in too_low:
        refused(send(client), 403)
    assert_kept_apart(row, send(stranger))
    assert count_changes(api) == changes
    for caller in CALLERS[rank:]:
        assert_admitted(row, prepared(api, row, f"private-{caller}")(getattr(api, caller)))


def prepared(api, row, name):
    method, path = row.route.split()
    values = defaultdict(lambda: name, row.prepare(api.rig, name) or {})
    url = path.replace(":path}", "}").replace(":int}", "}").format_map(values)
    return lambda client: client.request(method, url, **row.send(name))


def assert_admitted(row, response):
    assert response.status_code == row.allowed if row.allowed else response.is_success, response.text


def assert_kept_apart(row, response):
    expected = row.stranger or (403 if row.needs == "administrator" else 404 if "{" in row.route else None)
    if expected:
        assert response.status_code == expected, response.text
    else:
        assert_admitted(row, response)
    request = response.request
    if "private-kept" not in f"{request.url}{request.read()}":
        assert "private-kept" not in response.text


def count_changes(api):
    """As the audit log of the default workspace has them."""
    ours = audit_log.c.workspace_id == api.rig.caller.workspace.id
    with api.rig.database.read() as tx:
        return tx.execute(select(func.count()).where(ours)).scalar_one()
