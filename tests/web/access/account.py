from tests.support.accounts import PASSWORD, a_session, token_of
from tests.support.pages import Row
from tickwork.operations.accounts import invite

NEW = "another long password"


def an_account(rig, name):
    a_session(rig.caller, f"{name}@example.com")


def an_invitation(rig, name):
    return {"token": token_of(invite(rig.caller, f"{name}@example.com").link)}


ROWS = [
    Row("GET /sign-in", "nothing"),
    Row("POST /sign-in", "nothing", an_account, lambda name: {"email": f"{name}@example.com", "password": PASSWORD}),
    Row("POST /sign-out", "viewer", personal=True),
    Row("GET /welcome/{token}", "nothing", an_invitation),
    Row("POST /welcome/{token}", "nothing", an_invitation, lambda name: {"password": NEW, "again": NEW}),
    Row("GET /settings", "viewer", personal=True),
    Row("POST /settings", "viewer", send=lambda name: {"language": "ja"}, personal=True),
    Row(
        "POST /settings/password",
        "viewer",
        send=lambda name: {"current_password": PASSWORD, "new_password": NEW, "again": NEW},
        personal=True,
    ),
]
