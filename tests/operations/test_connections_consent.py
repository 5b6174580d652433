from dataclasses import replace
from urllib.parse import urlencode

import pytest

from tests.support.google_consent import local_google  # noqa: F401
from tickwork.model.errors import InvalidInputError, NotFoundError
from tickwork.network.oauth import access_token
from tickwork.operations.accounts import create_workspace, in_workspace
from tickwork.operations.connections import list_connections, rotate_key
from tickwork.operations.connections_consent import CONSENT_SECONDS, begin_google_consent, finish_google_consent


def approved(rig, google, **options):
    client = {"client_id": "id", "client_secret": "hush", "redirect_uri": google.url("/back")}
    return google.approve(begin_google_consent(rig.caller, "office", **client, **options).url)


def test_a_consent_becomes_a_connection_once_and_only_for_whoever_began_it(rig, google):
    rig.configure(key="old")
    answer = approved(rig, google)
    rig.configure(key="new\nold")
    rotate_key(rig.caller)
    rig.configure(key="new")
    create_workspace(rig.caller, "other")
    for someone_else in (replace(rig.caller, who="ana"), in_workspace(rig.caller, "other")):
        with pytest.raises(NotFoundError):
            finish_google_consent(someone_else, answer)
    finish_google_consent(rig.caller, f" {google.url('/back')}?{urlencode(answer)}#\n")
    connections = rig.installation.vault.connections_of(rig.caller.workspace.id)
    assert access_token(connections.get("office"), connections, trusted=True) in google.access_tokens
    with pytest.raises(NotFoundError):
        finish_google_consent(rig.caller, answer)


@pytest.mark.one_database
def test_a_late_or_denied_consent_saves_nothing(rig, google):
    late, denied = approved(rig, google), approved(rig, google)
    with pytest.raises(InvalidInputError, match="access_denied"):
        finish_google_consent(rig.caller, {"state": denied["state"], "error": "access_denied"})
    rig.clock.advance(CONSENT_SECONDS)
    with pytest.raises(NotFoundError):
        finish_google_consent(rig.caller, late)
    assert list_connections(rig.caller) == [] and google.requests == []


@pytest.mark.one_database
def test_a_consent_for_imap_is_bound_to_the_mail_server(rig, google):
    with pytest.raises(InvalidInputError, match="username"):
        approved(rig, google, services=["imap"])
    answer = approved(rig, google, services=["imap"], username="ana@example.com")
    assert answer["scope"] == "https://mail.google.com/"
    assert finish_google_consent(rig.caller, answer).url == "imaps://imap.gmail.com"
