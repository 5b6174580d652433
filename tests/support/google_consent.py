"""A fixture that puts a local server in the place of Google's consent page and token endpoint."""

import pytest

from tests.support.google_server import GoogleServer
from tickwork.sources import google_consent


@pytest.fixture(name="google")
def local_google(monkeypatch):
    with GoogleServer() as server:
        monkeypatch.setattr(google_consent, "CONSENT_URL", server.url("/consent"))
        monkeypatch.setattr(google_consent, "TOKEN_URL", server.url("/token"))
        yield server
