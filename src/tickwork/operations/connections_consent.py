"""Making a Google connection from a person's consent: begin, send them to the url, and finish with the redirect.

Between the two calls the sign-in rests in the vault, for one use by whoever began it, so any node can finish it.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Literal
from urllib.parse import parse_qsl

from tickwork.model.connection import Connection
from tickwork.model.errors import InvalidInputError, NotFoundError
from tickwork.model.roles import Role
from tickwork.model.values import storable
from tickwork.operations.accounts.credentials import digest
from tickwork.operations.caller import Caller
from tickwork.operations.connections import ConnectionView, save_connection
from tickwork.operations.connections_checks import (
    MAX_URL_CHARACTERS,
    check_name,
    check_unused_by_trusted,
    check_values,
)
from tickwork.operations.views import Moment, View, moment
from tickwork.sources import google_consent
from tickwork.store.connections import add_consent, take_consent
from tickwork.store.transaction import Transaction

GoogleService = Literal["gmail", "sheets", "imap"]

CONSENT_SECONDS = 15 * 60
DEFAULT_SERVICES: tuple[GoogleService, ...] = ("gmail", "sheets")
_SCOPES = {
    "gmail": google_consent.GMAIL_SCOPE,
    "sheets": google_consent.SHEETS_SCOPE,
    "imap": google_consent.IMAP_SCOPE,
}
_IMAP_URL = "imaps://imap.gmail.com"


class ConsentView(View):
    url: str
    """Google's page, for the person to open."""
    expires_at: Moment


def begin_google_consent(
    caller: Caller,
    name: str,
    *,
    client_id: str,
    client_secret: str,
    redirect_uri: str,
    services: Sequence[str] = DEFAULT_SERVICES,
    username: str | None = None,
) -> ConsentView:
    """All that can be checked is checked now, before a person goes to the trouble."""
    caller.require(Role.EDITOR)
    check_name(name)
    client = {"client_id": client_id.strip(), "client_secret": client_secret.strip()}
    for field, value in client.items():
        if not value:
            raise InvalidInputError(f"the OAuth client's {field} is missing", field)
    _check_redirect_uri(redirect_uri)
    draft = Connection(name, _url_for(services, username), username, extra=client)
    check_values(draft)
    scopes = [_SCOPES[service] for service in dict.fromkeys(services)]
    consent = google_consent.begin_consent(
        client["client_id"], redirect_uri, scopes, consent_url=google_consent.CONSENT_URL
    )
    text = json.dumps({"consent": asdict(consent), "draft": asdict(draft)})

    def keep(tx: Transaction) -> int:
        check_unused_by_trusted(tx, caller, name)
        sealed = caller.installation.vault.seal(tx, text, _place(caller, consent.state))
        expires_at = tx.now + CONSENT_SECONDS * 1000
        add_consent(tx, digest(consent.state), caller.workspace.id, caller.who, sealed, expires_at)
        return expires_at

    return ConsentView(url=consent.url, expires_at=moment(caller.database.transact(keep)))


def finish_google_consent(caller: Caller, redirect: str | Mapping[str, str]) -> ConnectionView:
    """`redirect` is the address that Google sent the browser to, or its query."""
    caller.require(Role.EDITOR)
    query = redirect_query(redirect) if isinstance(redirect, str) else redirect
    if not (state := query.get("state")):
        raise InvalidInputError("this is not the whole address that Google sent the browser to", "redirect")
    sealed = caller.database.transact(lambda tx: take_consent(tx, digest(state), caller.workspace.id, caller.who))
    if sealed is None:
        raise NotFoundError("this sign-in has been used, has expired or was begun by someone else: start again")
    kept = json.loads(caller.installation.vault.open(sealed, _place(caller, state)))
    draft = Connection(**kept["draft"])
    granted = google_consent.finish_consent(
        google_consent.Consent(**kept["consent"]),
        query,
        name=draft.name,
        client_secret=draft.extra["client_secret"],
        trusted=caller.may_reach_host,
        token_url=google_consent.TOKEN_URL,
    )
    return save_connection(
        caller, draft.name, url=draft.url, username=draft.username, extra=granted.extra, replace=True
    )


def redirect_query(address: str) -> dict[str, str]:
    return dict(parse_qsl(storable(address).strip().partition("?")[2].partition("#")[0]))


def _check_redirect_uri(uri: str) -> None:
    if not (uri.startswith(("http://", "https://")) and uri.isprintable() and len(uri) <= MAX_URL_CHARACTERS):
        raise InvalidInputError("the redirect_uri must be an http:// or https:// address", "redirect_uri")


def _url_for(services: Sequence[str], username: str | None) -> str | None:
    if not services or not _SCOPES.keys() >= set(services):
        raise InvalidInputError(f"the services are {', '.join(_SCOPES)}: give at least one", "services")
    if "imap" not in services:
        return None
    if set(services) != {"imap"}:
        raise InvalidInputError("a connection has one server, so imap takes one of its own", "services")
    if not username:
        raise InvalidInputError("imap needs the mailbox's address as the username", "username")
    return _IMAP_URL


def _place(caller: Caller, state: str) -> tuple[str, int, str]:
    return "consent", caller.workspace.id, state
