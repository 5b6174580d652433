"""The real console on a rig's store, with a client for each kind of person, and the rows of its access test."""

import html
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from starlette.testclient import TestClient

from tests.support.accounts import a_session
from tickwork.operations.accounts import create_workspace
from tickwork.operations.caller import local_caller
from tickwork.server.app import create_app

_apps = {}


def app_for(rig):
    """One application serves each test in turn, since building its routes costs more than most tests do."""
    address = rig.installation.settings.url
    if address not in _apps:
        _apps[address] = create_app(rig.installation)
    state = _apps[address].state
    state.installation, state.closing = rig.installation, threading.Event()
    return _apps[address]


@dataclass(frozen=True)
class Row:
    """Each file in tests/web/access has a list of these, `ROWS`."""

    route: str
    """The method and the path as declared: "POST /runs/{run_id}/cancel"."""
    needs: Literal["nothing", "viewer", "operator", "editor", "admin", "administrator"]
    prepare: Callable = lambda rig, name: None
    """Makes what the request is about in the default workspace, under a `name` that is new each time.

    It may return values for the path; any other part of the path is `name`.
    """
    send: Callable = lambda name: {}
    """The form of a POST, or the query of a GET."""
    allowed: int | None = None
    """What those who may do this get. By default 200 or 303."""
    personal: bool = False
    """It is about the person, not about a workspace."""


class Visitor(TestClient):
    def __init__(self, app, session=None):
        super().__init__(app, follow_redirects=False, cookies={"tickwork_session": session} if session else None)
        self._tokens = {}

    def csrf(self):
        """Read from a page, once for each set of cookies."""
        if str(self.cookies) not in self._tokens:
            page = self.get("/sign-in/none").text
            self._tokens[str(self.cookies)] = re.search('name="csrf" content="(.*?)"', page)[1]
        return self._tokens[str(self.cookies)]

    def submit(self, path, form=None, **options):
        """Posts as a page's form does."""
        return self.post(path, data={"csrf": self.csrf(), **(form or {})}, **options)


class Console:
    """`console.viewer.get(path)`. Also `operator`, `editor`, `admin`, `administrator`, `stranger` and `anonymous`."""

    def __init__(self, rig):
        self.rig = rig
        self.app = app_for(rig)

    def visitor(self, email, role, inviter=None, **options):
        return Visitor(self.app, a_session(inviter or self.rig.caller, email, role, **options))

    anonymous = cached_property(lambda self: Visitor(self.app))
    viewer = cached_property(lambda self: self.visitor("viewer@example.com", "viewer"))
    operator = cached_property(lambda self: self.visitor("operator@example.com", "operator"))
    editor = cached_property(lambda self: self.visitor("editor@example.com", "editor"))
    admin = cached_property(lambda self: self.visitor("admin@example.com", "admin"))
    administrator = cached_property(lambda self: self.visitor("root@example.com", "admin", administrator=True))

    @cached_property
    def stranger(self):
        """The admin of a second workspace, "other"."""
        create_workspace(self.rig.caller, "other")
        return self.visitor("stranger@example.com", "admin", local_caller(self.rig.installation, "other"))


def shown(response, status=200):
    """The words of a page that has this status."""
    assert response.status_code == status, words(response.text)
    return words(response.text)


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())
