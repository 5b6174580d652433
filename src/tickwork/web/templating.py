"""The one Jinja environment. Everything is escaped, and a name that is not defined is an error."""

from collections.abc import Callable
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context

from tickwork.web import language
from tickwork.web.filters import FILTERS
from tickwork.web.navigation import navigation
from tickwork.web.visit import current_visit
from tickwork.web.vocabulary import COMMON_CALENDARS


class _CurrentVisit:
    """Lets the macros be compiled and imported once, not for each page."""

    def __getattr__(self, name: str) -> Any:
        return getattr(current_visit.get(), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(current_visit.get(), name, value)


def _at_each_visit(plain_filter: Callable[..., Any]) -> Callable[..., Any]:
    """Jinja works out a plain filter of a constant as it compiles, which would be in the first reader's language."""
    return pass_context(lambda _context, *values, **options: plain_filter(*values, **options))


@cache
def zone_names() -> list[str]:
    return ["UTC", *sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))]


@cache
def environment() -> Environment:
    made = Environment(
        loader=PackageLoader("tickwork.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        extensions=["jinja2.ext.i18n", "jinja2.ext.do"],
    )
    made.install_gettext_callables(  # type: ignore[attr-defined]
        language.gettext, language.ngettext, newstyle=True, pgettext=language.pgettext
    )
    made.filters |= {each.__name__: _at_each_visit(each) for each in FILTERS}
    made.globals |= {
        "visit": _CurrentVisit(),
        "url": lambda path, **query: current_visit.get().url(path, **query),
        "assign": setattr,
        "navigation": navigation,
        "languages": language.LANGUAGES,
        "zone_names": zone_names,
        "common_calendars": COMMON_CALENDARS,
    }
    made.globals["ui"] = made.get_template("ui.html").module
    return made
