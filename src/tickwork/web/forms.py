"""What a form sent, and why it was refused."""

import unicodedata
from dataclasses import dataclass

from starlette.datastructures import FormData, UploadFile

from tickwork.model.errors import ConflictError, InvalidInputError, TickworkError
from tickwork.model.values import storable
from tickwork.schedules.errors import ScheduleError
from tickwork.web.language import _

REFUSALS = (TickworkError, ScheduleError)
"""What an endpoint catches to show its form again."""


class Form:
    def __init__(self, data: FormData | None = None) -> None:
        self._data = data or FormData()

    def __contains__(self, name: str) -> bool:
        return name in self._data

    def names(self) -> list[str]:
        return list(self._data)

    def all(self, name: str) -> list[str]:
        # Browsers send every line end as CR LF.
        return [storable(each).replace("\r\n", "\n") for each in self._data.getlist(name) if isinstance(each, str)]

    def exact(self, name: str) -> str:
        """With its spaces: for passwords and text of several lines."""
        return next(iter(self.all(name)), "")

    def text(self, name: str) -> str:
        return self.exact(name).strip()

    def number(self, name: str) -> int | None:
        """None if it was left empty."""
        if not (text := unicodedata.normalize("NFKC", self.text(name))):
            return None
        if not (text.isascii() and text.removeprefix("-").isdigit() and len(text) < 19):
            raise FormError(_("Enter a whole number."), name)
        return int(text)

    def version(self) -> int:
        """Of the workflow, as the form's author saw it."""
        if (version := self.number("version")) is None:
            raise ConflictError("the form does not say which version it was made from; load the page again")
        return version

    def file(self, name: str) -> UploadFile | None:
        found = self._data.get(name)
        return found if isinstance(found, UploadFile) and found.filename else None


class FormError(InvalidInputError):
    """Found by a page itself, and so already in the reader's language."""


@dataclass(slots=True)
class Refusal:
    text: str
    field: str | None
    status: int
    line: int | None = None
    shown: bool = False
    """Its field shows it if the page has one; else its form; else the top of the page."""

    def is_about(self, name: str) -> bool:
        """Also of something inside the field's value, such as `labels[2]`."""
        return not self.shown and f"{self.field}.".startswith((f"{name}.", f"{name}["))
