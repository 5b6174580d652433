"""Connections, whose secrets are typed in and never shown, and signing in with Google."""

import unicodedata

from fastapi import Response

from tickwork.operations import connections
from tickwork.operations.addresses import base_url
from tickwork.operations.connections_consent import CONSENT_SECONDS, begin_google_consent, finish_google_consent
from tickwork.web.forms import REFUSALS, FormError
from tickwork.web.language import _
from tickwork.web.routing import SignedIn, new_router
from tickwork.web.visit import Visit

RETURN_PATH = "/connections/google/return"
_PARTS = ("url", "username", "secret", "header")

router = new_router()


@router.get("/connections")
def connections_page(visit: SignedIn) -> Response:
    return visit.render("connections/list.html", connections=connections.list_connections(visit.caller))


@router.get("/connections/new")
def new_connection_page(visit: SignedIn) -> Response:
    visit.require("editor")
    return visit.render("connections/new.html", return_address=_return_address(visit))


@router.post("/connections/new")
def add_connection(visit: SignedIn) -> Response:
    name = visit.form.text("name")
    try:
        _check_unused(visit, name)
        return _save(visit, name)
    except REFUSALS as error:
        visit.refuse(error)
        return new_connection_page(visit)


@router.get("/connections/{name}/edit")
def connection_page(visit: SignedIn, name: str) -> Response:
    visit.require("editor")
    connection = connections.get_connection(visit.caller, name)
    extras = [field for field in connection.fields if field not in _PARTS]
    return visit.render("connections/edit.html", connection=connection, extras=extras)


@router.post("/connections/{name}/edit")
def change_connection(visit: SignedIn, name: str) -> Response:
    connections.get_connection(visit.caller, name)
    try:
        return _save(visit, name)
    except REFUSALS as error:
        visit.refuse(error)
        return connection_page(visit, name)


@router.post("/connections/{name}/remove")
def remove_connection(visit: SignedIn, name: str) -> Response:
    connections.remove_connection(visit.caller, name)
    return visit.redirect("/connections", _("“%(name)s” is removed.", name=name))


@router.post("/connections/google")
def sign_in_with_google(visit: SignedIn) -> Response:
    form = visit.form
    try:
        name = form.text("name")
        if name != visit.query("name"):
            _check_unused(visit, name)
        consent = begin_google_consent(
            visit.caller,
            name,
            client_id=form.text("client_id"),
            client_secret=form.text("client_secret"),
            redirect_uri=_return_address(visit),
            services=form.all("services"),
        )
    except REFUSALS as error:
        visit.refuse(error)
        return new_connection_page(visit)
    response = visit.leave_for(consent.url)
    # Google returns to one fixed address, which cannot name the workspace.
    visit.set_cookie(response, "consent", visit.caller.workspace.name, CONSENT_SECONDS)
    return response


@router.get(RETURN_PATH)
def back_from_google(visit: SignedIn) -> Response:
    """Changes nothing: the page posts Google's answer on, with the CSRF token."""
    return visit.render("connections/return.html", workspace=visit.cookie("consent") or visit.workspace)


@router.post("/connections/google/finish")
def finish_with_google(visit: SignedIn) -> Response:
    try:
        connection = finish_google_consent(visit.caller, visit.form.text("answer"))
    except REFUSALS as error:
        visit.refuse(error)
        return connections_page(visit)
    return visit.redirect("/connections", _("“%(name)s” is connected to Google.", name=connection.name))


def _check_unused(visit: Visit, name: str) -> None:
    if any(each.name == name for each in connections.list_connections(visit.caller)):
        raise FormError(_("This name is already in use."), "name")


def _mailbox_url(typed: str) -> str:
    """Mail providers give their server's name, without a scheme. Port 143 gets its encryption by STARTTLS."""
    server = unicodedata.normalize("NFKC", typed)
    if not server or "://" in server:
        return server
    return f"imap://{server}" if server.endswith(":143") else f"imaps://{server}"


def _return_address(visit: Visit) -> str:
    return base_url(visit.installation) + RETURN_PATH


def _save(visit: Visit, name: str) -> Response:
    """An empty field keeps what is stored, since the page cannot show it. What is ticked under `remove` goes."""
    form = visit.form
    given = {field: form.text(field) for field in ("url", "username", "header")} | {"secret": form.exact("secret")}
    given |= {field.removeprefix("extra."): form.text(field) for field in form.names() if field.startswith("extra.")}
    if bool(own := form.text("extra")) != bool(form.text("extra_value")) or own in _PARTS:
        raise FormError(_("Give the further field a name of its own and a value."), "extra")
    values = dict.fromkeys(form.all("remove"), "")
    values |= {field: value for field, value in (given | {own: form.text("extra_value")}).items() if value}
    if "url" in form:
        values["url"] = _mailbox_url(form.text("url")) if visit.query("kind") == "mail" else form.text("url")
    url, username, secret, header = (values.pop(part, None) for part in _PARTS)
    connections.save_connection(
        visit.caller, name, url=url, username=username, secret=secret, header=header, extra=values
    )
    return visit.redirect("/connections", _("Saved."))
