from tests.support.access import Row
from tests.support.accounts import PASSWORD, a_member, token_of
from tickwork.operations.accounts import create_token, create_workspace, invite


def an_invitation(rig, name):
    return {"email": invite(rig.caller, f"{name}@example.com").email}


def a_person(rig, name):
    a_member(rig.caller, f"{name}@example.com")
    return {"email": f"{name}@example.com"}


def a_token(rig, name):
    return {"token_id": create_token(rig.caller, name, "viewer").id}


def a_workspace(rig, name):
    create_workspace(rig.caller, name)


def body(**values):
    return lambda name: {"json": values}


def named(name):
    return {"json": {"name": name}}


_links = {}


def a_link(rig, name):
    _links[name] = token_of(invite(rig.caller, f"{name}@example.com").link)


NO_TOKEN_WILL_DO = {"needs": "viewer", "allowed": 403, "stranger": 403}

ROWS = [
    Row(
        "POST /api/v1/session",
        "nothing",
        a_person,
        lambda name: {"json": {"email": f"{name}@example.com", "password": PASSWORD}},
    ),
    Row("POST /api/v1/links/look-up", "nothing", a_link, lambda name: {"json": {"token": _links[name]}}),
    Row(
        "POST /api/v1/links/redeem",
        "nothing",
        a_link,
        lambda name: {"json": {"token": _links[name], "password": PASSWORD}},
    ),
    Row("GET /api/v1/me", "viewer"),
    Row("DELETE /api/v1/session", **NO_TOKEN_WILL_DO),
    Row("GET /api/v1/me/settings", **NO_TOKEN_WILL_DO),
    Row("PATCH /api/v1/me/settings", send=body(language="ja"), **NO_TOKEN_WILL_DO),
    Row("PUT /api/v1/me/password", send=body(current_password=PASSWORD, new_password=PASSWORD), **NO_TOKEN_WILL_DO),
    Row("GET /api/v1/members", "viewer", an_invitation),
    Row("POST /api/v1/members", "admin", send=lambda name: {"json": {"email": f"{name}@example.com"}}),
    Row("PATCH /api/v1/members/{email:path}", "admin", a_person, body(role="editor")),
    Row("DELETE /api/v1/members/{email:path}", "admin", an_invitation),
    Row("POST /api/v1/users/{email:path}/reset", "administrator", a_person),
    Row("GET /api/v1/tokens", "admin", a_token),
    Row("POST /api/v1/tokens", "admin", send=named),
    Row("DELETE /api/v1/tokens/{token_id}", "admin", a_token),
    Row("GET /api/v1/workspaces", "viewer", a_workspace),
    Row("POST /api/v1/workspaces", "administrator", send=named),
    Row("PATCH /api/v1/workspaces/{name}", "administrator", a_workspace, body(host_access=True)),
    Row("POST /api/v1/workspaces/{name}/tokens", "administrator", a_workspace, named),
    Row("GET /api/v1/audit", "admin", a_token),
]
