import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.support.step_context import PlainConnections
from tests.support.web_server import Answer, WebServer
from tickwork.model.connection import Connection
from tickwork.network.errors import AddressRefusedError, NetworkError, SignInError
from tickwork.network.http import fetch
from tickwork.network.oauth import access_token


@pytest.fixture
def server():
    with WebServer() as started:
        started.route("/token", *(Answer(json={"access_token": f"a{n}", "refresh_token": f"r{n}"}) for n in (1, 2, 3)))
        yield started


@pytest.fixture
def office(server):
    extra = {"token_url": server.url("/token"), "client_id": "id", "client_secret": uuid.uuid4().hex}
    return Connection("office", server.url(), extra={**extra, "refresh_token": "r0"})


def test_many_threads_share_one_renewal(server, office):
    connections = PlainConnections(office)
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(lambda _: access_token(office, connections, trusted=True), range(8))) == {"a1"}
    assert access_token(connections.get("office"), connections, trusted=True) == "a1"
    assert [request.form["grant_type"] for request in server.requests] == ["refresh_token"]


def test_a_401_refreshes_once_with_the_rotated_token(server, office):
    connections = PlainConnections(office)
    reply = fetch("GET", server.route("/api", Answer(401)), trusted=True, connection=office, connections=connections)
    assert reply.status == 401
    sent = [each.form.get("refresh_token") or each.headers["authorization"] for each in server.requests]
    assert sent == ["r0", "Bearer a1", "r1", "Bearer a2"]
    assert connections.get("office").extra["refresh_token"] == "r2"


def test_an_expired_token_is_renewed_by_client_credentials(server, office):
    server.route("/token", Answer(json={"access_token": "old", "expires_in": "-1"}), Answer(json={"access_token": "b"}))
    service = replace(office, extra={**office.extra, "refresh_token": "", "scope": "read"})
    assert [access_token(service, None, trusted=True) for _ in range(3)] == ["old", "b", "b"]
    assert (server.requests[0].form["grant_type"], server.requests[0].form["scope"]) == ("client_credentials", "read")


def test_a_namesake_in_another_workspace_gets_its_own_token(office):
    namesake = replace(office, extra={**office.extra, "refresh_token": "theirs"})
    assert [access_token(each, PlainConnections(each), trusted=True) for each in (office, namesake)] == ["a1", "a2"]


def test_a_revoked_grant_asks_to_sign_in_again(server, office):
    server.route("/token", Answer(400, json={"error": "invalid_grant"}))
    with pytest.raises(SignInError, match=r'connection "office".*sign in again'):
        access_token(office, PlainConnections(office), trusted=True)


def test_secrets_follow_no_redirect_and_pass_the_guard(server, office):
    server.route("/token", Answer(307, headers={"Location": "/elsewhere"}))
    with pytest.raises(NetworkError, match="307"):
        access_token(office, None, trusted=True)
    with pytest.raises(AddressRefusedError):
        access_token(office, None, trusted=False)
    assert len(server.requests) == 1


def test_a_rotated_token_is_not_written_into_a_connection_that_now_points_elsewhere(server, office):
    moved = replace(office, extra={**office.extra, "token_url": server.url("/other"), "refresh_token": "theirs"})
    connections = PlainConnections(moved)
    assert access_token(office, connections, trusted=True) == "a1"
    assert connections.get("office") == moved
