"""Puts the English messages of the layers below into the reader's language, by their shape.

A shape is the message with `%(name)s` for each part that varies, and is itself a text of the catalogues.
"""

import re

from tickwork.model.errors import ConflictError, ForbiddenError, NotFoundError, SetupError, StoreUnavailableError
from tickwork.web.forms import FormError
from tickwork.web.language import N_, _, current_language, gettext

MAX_RECOGNISED_CHARACTERS = 600

_shapes: dict[str, re.Pattern[str]] = {}
_LEADS = {
    ForbiddenError: N_("This is not allowed: %(detail)s"),
    NotFoundError: N_("Not found: %(detail)s"),
    ConflictError: N_("This cannot be done now: %(detail)s"),
    SetupError: N_("Ask your administrator about this: %(detail)s"),
}


def recognise(*shapes: str) -> None:
    """Each marked with `N_`. A part whose name begins with `said` is a message of its own, and is translated too."""
    for shape in shapes:
        _shapes[shape] = re.compile(re.sub(r"%\\\((\w+)\\\)s", r"(?P<\1>.+?)", re.escape(shape)), re.DOTALL)


def said(message: str | None) -> str:
    """A message that is not recognised stays as it is."""
    return _translated(message or "") or message or ""


def error_text(error: Exception) -> str:
    message = str(error)
    if isinstance(error, StoreUnavailableError):
        # The cause names the database's host and user.
        return _("The database cannot be reached. Try again in a moment.")
    if isinstance(error, FormError):
        return message
    if current_language.get() == "en":
        return message[:1].upper() + message[1:] if message.partition(" ")[0].isalpha() else message
    lead = next((text for kind, text in _LEADS.items() if isinstance(error, kind)), N_("Check this: %(detail)s"))
    without_key = re.sub(r"^\w+: ", "", message)
    return _translated(message) or _translated(without_key) or gettext(lead) % {"detail": message}


def _translated(message: str) -> str | None:
    if current_language.get() == "en" or len(message) > MAX_RECOGNISED_CHARACTERS:
        return None
    found = [(shape, match) for shape, pattern in _shapes.items() if (match := pattern.fullmatch(message))]
    if not found:
        return None
    shape, match = max(found, key=lambda each: len(each[0]))
    parts = {name: said(part) if name.startswith("said") else part for name, part in match.groupdict().items()}
    return gettext(shape) % parts


recognise(
    N_("this form has expired or came from another site: load the page again"),
    N_("the session has ended: sign in again"),
    N_("this takes the %(said_role)s role in workspace %(workspace)s, not %(said_own)s"),
    N_("this takes an administrator of the installation"),
    N_('there is no workspace "%(name)s" that you are a member of'),
    N_("there is no workspace that you are a member of"),
    N_("viewer"),
    N_("operator"),
    N_("editor"),
    N_("admin"),
)
