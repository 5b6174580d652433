"""The language of the page being made, and its catalogue."""

from collections.abc import Sequence
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from babel.messages.pofile import read_po

LANGUAGES = {"en": "English", "ja": "日本語", "zh": "简体中文"}

current_language: ContextVar[str] = ContextVar("language", default="en")


@cache
def catalogue(language: str) -> dict[tuple[str | None, str], str]:
    """By context and English text. Japanese and Chinese have one form for any number."""
    if language == "en":
        return {}
    with catalogue_path(language).open("rb") as file:
        messages = [message for message in read_po(file) if message.id and not message.fuzzy]
    texts = {(message.context, _singular(message.id)): _singular(message.string or "") for message in messages}
    return {key: text for key, text in texts.items() if text}


def catalogue_path(language: str) -> Path:
    return Path(__file__).with_name("locale") / language / "console.po"


def _singular(forms: str | Sequence[str]) -> str:
    return forms if isinstance(forms, str) else forms[0]


def gettext(message: str) -> str:
    return pgettext(None, message)


def pgettext(context: str | None, message: str) -> str:
    return catalogue(current_language.get()).get((context, message), message)


def ngettext(singular: str, plural: str, number: int) -> str:
    return catalogue(current_language.get()).get((None, singular), singular if number == 1 else plural)


def _(message: str, /, **values: object) -> str:
    """As in templates: a percent sign is written twice."""
    return gettext(message) % values


def N_(message: str) -> str:
    """Marks text for the catalogues, where it is translated later."""
    return message


def browser_language(accept_language: str) -> str | None:
    """Browsers list languages with the preferred one first."""
    wanted = (part.partition(";")[0].strip().lower().partition("-")[0] for part in accept_language.split(","))
    return next((language for language in wanted if language in LANGUAGES), None)
