from dataclasses import replace

import pytest

from tests.support.dovecot import make_mail
from tests.support.google_server import SPREADSHEET_ID, GoogleServer
from tests.support.polling import START, Polling
from tickwork.model.errors import InvalidInputError
from tickwork.network.errors import SignInError
from tickwork.sources.gmail import GmailSource
from tickwork.sources.google_consent import begin_consent, finish_consent
from tickwork.sources.sheets import SheetsSource


@pytest.fixture
def google():
    with GoogleServer() as server:
        yield server


@pytest.fixture
def consent(google):
    return begin_consent("client", google.url("/back"), consent_url=google.url("/consent"))


def finish(google, consent, query):
    local = {"token_url": google.url("/token"), "url": google.url(), "trusted": True}
    return finish_consent(consent, query, name="office", client_secret="hush", **local)


def test_one_consent_serves_gmail_and_sheets(google, consent):
    assert "access_type=offline" in consent.url and consent.verifier not in consent.url
    connection = finish(google, consent, google.approve(consent.url))
    google.deliver(make_mail("Hello"), START)
    google.tabs["Orders"][1].extend([["name"], ["Ann"]])
    assert Polling(GmailSource(connection="office"), connection).sample().fields["subject"] == "Hello"
    sheet = SheetsSource(connection="office", spreadsheet=SPREADSHEET_ID)
    assert Polling(sheet, connection).sample().fields["name"] == "Ann"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"state": "別"}, "another sign-in"),
        ({"code": "", "error": "access_denied"}, "access_denied"),
        ({"scope": "openid"}, "no permission was ticked"),
    ],
)
def test_a_bad_redirect_is_refused_before_any_request(google, consent, change, reason):
    with pytest.raises(InvalidInputError, match=reason):
        finish(google, consent, google.approve(consent.url) | change)
    assert google.requests == []


def test_the_code_is_worthless_without_the_verifier(google, consent):
    with pytest.raises(SignInError):
        finish(google, replace(consent, verifier="other"), google.approve(consent.url))
