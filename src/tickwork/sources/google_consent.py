"""Google's OAuth consent, with PKCE: send a person to `begin_consent(...).url`, then `finish_consent` the redirect.

Nothing is stored here. The caller keeps the Consent between the two calls, uses it once, and saves the connection.
"""

import hashlib
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlencode

from tickwork.model.connection import Connection
from tickwork.model.errors import InvalidInputError

CONSENT_URL = "https://accounts.google.com/o/oauth2/v2/auth"
TOKEN_URL = "https://oauth2.googleapis.com/token"

GMAIL_SCOPE = "https://www.googleapis.com/auth/gmail.readonly"
SHEETS_SCOPE = "https://www.googleapis.com/auth/spreadsheets.readonly"
IMAP_SCOPE = "https://mail.google.com/"


@dataclass(frozen=True, slots=True)
class Consent:
    url: str
    state: str
    verifier: str = field(repr=False)
    client_id: str
    redirect_uri: str
    scopes: Sequence[str]


def begin_consent(
    client_id: str,
    redirect_uri: str,
    scopes: Sequence[str] = (GMAIL_SCOPE, SHEETS_SCOPE),
    *,
    consent_url: str = CONSENT_URL,
) -> Consent:
    state, verifier = secrets.token_urlsafe(24), secrets.token_urlsafe(64)
    query = {
        "client_id": client_id,
        "redirect_uri": redirect_uri,
        "response_type": "code",
        "scope": " ".join(scopes),
        "state": state,
        "code_challenge": urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=").decode(),
        "code_challenge_method": "S256",
        # Without these two, a web client gets a refresh token only the first time.
        "access_type": "offline",
        "prompt": "consent",
    }
    return Consent(f"{consent_url}?{urlencode(query)}", state, verifier, client_id, redirect_uri, tuple(scopes))


def finish_consent(
    consent: Consent,
    redirect_query: Mapping[str, str],
    *,
    name: str,
    client_secret: str,
    trusted: bool,
    token_url: str = TOKEN_URL,
    url: str | None = None,
) -> Connection:
    """Exchange the code in the redirect's query for a connection. Without a `url` it serves Gmail and Sheets alike."""
    from tickwork.network.oauth import request_grant

    if not secrets.compare_digest(redirect_query.get("state", "").encode(), consent.state.encode()):
        raise InvalidInputError("this answer from Google belongs to another sign-in: start again")
    if not redirect_query.get("code"):
        raise InvalidInputError(f"Google did not grant access: {redirect_query.get('error', 'no code came back')}")
    if "scope" in redirect_query and not set(consent.scopes) & set(redirect_query["scope"].split()):
        raise InvalidInputError("no permission was ticked on Google's consent page: start again, and tick them")
    client = {"client_id": consent.client_id, "client_secret": client_secret}
    exchange = {
        "grant_type": "authorization_code",
        "code": redirect_query["code"],
        "code_verifier": consent.verifier,
        "redirect_uri": consent.redirect_uri,
    }
    grant = request_grant(token_url, client | exchange, trusted=trusted)
    if not grant.refresh_token:
        raise InvalidInputError("Google gave no refresh token: remove the app's access in the account, and start again")
    return Connection(name, url, extra={**client, "token_url": token_url, "refresh_token": grant.refresh_token})
