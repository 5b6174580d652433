"""Connections, which can be written and never read, and the key that encrypts them."""

from pydantic import Field

from tickwork.api.bodies import RequestBody, Secret
from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.operations import connections, connections_consent
from tickwork.operations.connections import ConnectionView
from tickwork.operations.connections_consent import DEFAULT_SERVICES, ConsentView, GoogleService
from tickwork.operations.views import Page, View

router = new_router("connections")


class ConnectionRequest(RequestBody):
    url: str | None = Field(default=None, examples=["https://api.example.com"])
    """The only server that may be sent it. Every member can see this."""
    username: str | None = None
    secret: Secret | None = None
    header: str | None = Field(default=None, examples=["X-Api-Key"])
    extra: dict[str, Secret] | None = None


class ConsentRequest(RequestBody):
    name: str
    """Of the connection to be."""
    client_id: str
    client_secret: Secret
    redirect_uri: str
    services: list[GoogleService] = Field(default=list(DEFAULT_SERVICES), min_length=1)
    username: str | None = None
    """The mailbox's address, for imap."""


class ConsentAnswer(RequestBody):
    redirect: Secret
    """The whole address that Google sent the browser to."""


class Rotation(View):
    encrypted: int


@router.get("/connections")
def list_connections(caller: CurrentCaller) -> Page[ConnectionView]:
    """On one page."""
    return Page(items=connections.list_connections(caller))


@router.get("/connections/{name}")
def get_connection(caller: CurrentCaller, name: str) -> ConnectionView:
    return connections.get_connection(caller, name)


@router.put("/connections/{name}")
def put_connection(caller: CurrentCaller, name: str, body: ConnectionRequest) -> ConnectionView:
    """Add one, or replace it whole."""
    return connections.save_connection(caller, name, **dict(body), replace=True)


@router.patch("/connections/{name}")
def change_connection(caller: CurrentCaller, name: str, body: ConnectionRequest) -> ConnectionView:
    """What is left out stays, and an empty text removes it. A new destination takes the secrets again."""
    connections.get_connection(caller, name)
    return connections.save_connection(caller, name, **dict(body))


@router.delete("/connections/{name}", status_code=204)
def remove_connection(caller: CurrentCaller, name: str) -> None:
    connections.remove_connection(caller, name)


@router.post("/consents/google", status_code=201)
def begin_google_consent(caller: CurrentCaller, body: ConsentRequest) -> ConsentView:
    """The first half of making a Google connection: have a person open the reply's `url`."""
    return connections_consent.begin_google_consent(caller, **dict(body))


@router.post("/consents/google/finish", status_code=201)
def finish_google_consent(caller: CurrentCaller, body: ConsentAnswer) -> ConnectionView:
    return connections_consent.finish_google_consent(caller, body.redirect)


@router.post("/key/rotate")
def rotate_key(caller: CurrentCaller) -> Rotation:
    """Encrypt every workspace's secrets anew. For administrators of the installation."""
    return Rotation(encrypted=connections.rotate_key(caller))
