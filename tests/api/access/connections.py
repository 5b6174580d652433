from tests.support.access import Row
from tickwork.operations.connections import save_connection

ONE = "/api/v1/connections/{name}"


def a_connection(rig, name):
    save_connection(rig.caller, name, secret="hush-hush")


def a_secret(name):
    return {"json": {"secret": "other-hush"}}


def a_client(name):
    return {"json": {"name": name, "client_id": "id", "client_secret": "hush", "redirect_uri": "http://127.0.0.1/"}}


ROWS = [
    Row("GET /api/v1/connections", "viewer", a_connection),
    Row(f"GET {ONE}", "viewer", a_connection),
    Row(f"PUT {ONE}", "editor", a_connection, a_secret, stranger=200),
    Row(f"PATCH {ONE}", "editor", a_connection, a_secret),
    Row(f"DELETE {ONE}", "editor", a_connection),
    Row("POST /api/v1/consents/google", "editor", send=a_client),
    # A sign-in that nobody began, so that no request leaves for Google.
    Row(
        "POST /api/v1/consents/google/finish",
        "editor",
        send=lambda name: {"json": {"redirect": "/?state=unknown"}},
        allowed=404,
    ),
    Row("POST /api/v1/key/rotate", "administrator", a_connection),
]
