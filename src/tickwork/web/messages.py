"""Puts the English messages of the layers below into the reader's language, by their shapes."""

import re
from functools import cache

from tickwork.model.errors import ConflictError, ForbiddenError, NotFoundError, SetupError, StoreUnavailableError
from tickwork.web.forms import FormError
from tickwork.web.language import N_, _, current_language, gettext
from tickwork.web.message_shapes import AUDIT_SHAPES, SHAPES

MAX_RECOGNISED_CHARACTERS = 600

_LEADS = {
    ForbiddenError: N_("This is not allowed: %(detail)s"),
    NotFoundError: N_("Not found: %(detail)s"),
    ConflictError: N_("This cannot be done now: %(detail)s"),
    SetupError: N_("Ask your administrator about this: %(detail)s"),
}


def said(message: str | None) -> str:
    """A message that is not recognised stays as it is."""
    return _translated(message or "") or message or ""


def audit_detail(detail: str | None, thing: str) -> str:
    return _translated(detail or "", AUDIT_SHAPES.get(thing, ())) or detail or ""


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


def _translated(message: str, shapes: tuple[str, ...] = SHAPES) -> str | None:
    if current_language.get() == "en" or len(message) > MAX_RECOGNISED_CHARACTERS:
        return None
    found = [(shape, match) for shape in shapes if (match := _pattern(shape).fullmatch(message))]
    if not found:
        return None
    shape, match = max(found, key=lambda each: len(each[0]))
    return gettext(shape) % {
        name: (name.startswith("said") and _translated(part, shapes)) or part
        for name, part in match.groupdict().items()
    }


@cache
def _pattern(shape: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"%\\\((\w+)\\\)s", r"(?P<\1>.+?)", re.escape(shape)), re.DOTALL)
