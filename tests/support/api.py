"""The real API on a rig's store, with a client for each kind of caller."""

from functools import cached_property

from starlette.testclient import TestClient

from tickwork.api.app import create_api
from tickwork.model.roles import Role
from tickwork.operations.accounts import create_token, create_workspace
from tickwork.operations.caller import local_caller


class Api:
    """`api.viewer.get(path)`. Also `operator`, `editor`, `admin`, `administrator`, `stranger` and `anonymous`."""

    def __init__(self, rig, app=None):
        self.rig = rig
        self.app = app or create_api(rig.installation)
        self._clients = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()

    def client(self, token=None):
        client = TestClient(self.app, headers={"Authorization": f"Bearer {token}"} if token else None)
        self._clients.append(client)
        return client

    def token(self, role, caller=None):
        """With this role in the caller's workspace, and no say over the installation."""
        return create_token(caller or self.rig.caller, f"{role}-token", Role(role)).token

    @cached_property
    def other_caller(self):
        """For operations in a second workspace, "other"."""
        create_workspace(self.rig.caller, "other")
        return local_caller(self.rig.installation, "other", who="outsider")

    anonymous = cached_property(lambda self: self.client())
    viewer = cached_property(lambda self: self.client(self.token("viewer")))
    operator = cached_property(lambda self: self.client(self.token("operator")))
    editor = cached_property(lambda self: self.client(self.token("editor")))
    admin = cached_property(lambda self: self.client(self.token("admin")))

    @cached_property
    def administrator(self):
        """Of the whole installation."""
        return self.client(create_token(self.rig.caller, "administrator-token", Role.ADMIN, administrator=True).token)

    @cached_property
    def stranger(self):
        """The admin of the second workspace."""
        return self.client(self.token("admin", self.other_caller))


def ok(response, status=200):
    """The JSON of a reply that has this status."""
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def refused(response, status, field=None):
    """The detail of a problem that has this status, and names this field."""
    problem = ok(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert problem["status"] == status
    assert field is None or problem.get("field") == field, problem
    return problem["detail"]
