"""Public holidays from the `holidays` package, by codes such as JP, JP:bank, US-NY and NYSE."""

import re
from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING

from tickwork.schedules.errors import ScheduleError, quoted
from tickwork.schedules.typed_text import plain

if TYPE_CHECKING:
    from holidays import HolidayBase

# Where days off and make-up working days are decreed one year at a time, so that no rule predicts them.
_DECREED_YEARLY = {"BY", "CN", "HU", "RU", "VN", "XSHE", "XSHG"}
_LANGUAGES = {"en": "en_US", "ja": "ja", "zh": "zh_CN"}
_CODE = re.compile(r"([A-Z0-9]+)(?:-([^:]+))?(?::([A-Z_]+))?")


@lru_cache(maxsize=256)
def canonical_code(text: str) -> str:
    """Check a code, and return it as the `holidays` package spells it."""
    from holidays.registry import EntityLoader

    match = _CODE.fullmatch(plain(text[:100]))
    if not match or match[1] not in {*EntityLoader.get_country_codes(), *EntityLoader.get_financial_codes()}:
        raise ScheduleError(
            f"unknown calendar {quoted(text)}; use a country or market code such as JP, JP:bank, CN, US-NY or NYSE",
            "calendar",
        )
    code, entity = match[1], _entity(match[1])
    for typed, mark, what, known in (
        (match[2], "-", "region", entity.subdivisions),
        (match[3], ":", "category", entity.supported_categories),
    ):
        if typed:
            spellings = {name.upper(): name for name in known}
            if typed not in spellings:
                raise ScheduleError(
                    f"calendar {quoted(text)}: {match[1]} has no {what} {typed}; it has {', '.join(known) or 'none'}",
                    "calendar",
                )
            code += mark + spellings[typed]
    return code


def is_working_day(code: str, day: date) -> bool:
    # Not `day in holidays`, which knows neither the country's weekend nor its make-up working days.
    return _year(code, day.year, "en").is_working_day(day)


def holiday_name(code: str, day: date, lang: str) -> str | None:
    name: str | None = _year(code, day.year, lang).get(day)
    return name


def is_published(code: str, year: int) -> bool:
    entity = _year(code, year, "en")
    if (getattr(entity, "market", None) or entity.country) in _DECREED_YEARLY:
        decreed = [known for known in getattr(entity, "special_public_holidays", ()) if isinstance(known, int)]
        if decreed and year > max(decreed):
            return False
    return entity.start_year <= year <= entity.end_year


@lru_cache(maxsize=512)
def _year(code: str, year: int, lang: str) -> "HolidayBase":
    place, _, category = canonical_code(code).partition(":")
    name, _, region = place.partition("-")
    entity = _entity(name)
    # The language is always named; otherwise the package follows the machine's locale.
    languages = [known for known in (_LANGUAGES[lang], "en_US") if known in entity.supported_languages]
    return type(entity)(
        years=year,
        expand=False,
        subdiv=region or None,
        language=languages[0] if languages else entity.default_language,
        # A category adds to the public holidays: banks close on those too.
        categories={entity.default_category, category or entity.default_category},
    )


@lru_cache(maxsize=256)
def _entity(name: str) -> "HolidayBase":
    import holidays

    entity: HolidayBase = getattr(holidays, name)()
    return entity
