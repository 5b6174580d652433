"""Values as the reader's language and zone write them. Each is a filter in templates."""

import json
from datetime import datetime

from babel.dates import format_timedelta, get_day_names
from babel.numbers import format_decimal

from tickwork.model.values import Json
from tickwork.model.workflows import VIDEO_PROJECT
from tickwork.schedules.zones import zone
from tickwork.web.language import N_, _, current_language, gettext
from tickwork.web.messages import audit_detail, said
from tickwork.web.visit import current_visit
from tickwork.web.vocabulary import calendar_label, choice_label, item_field_label, key_label, kind_icon, kind_label

STATES = {
    "waiting": (N_("Waiting"), "warn"),
    "running": (N_("Running"), "info"),
    "succeeded": (N_("Succeeded"), "good"),
    "failed": (N_("Failed"), "bad"),
    "timed_out": (N_("Timed out"), "bad"),
    "lost": (N_("Lost"), "bad"),
    "cancelled": (N_("Cancelled"), "quiet"),
    "skipped": (N_("Skipped"), "quiet"),
    "missed": (N_("Missed"), "warn"),
    "active": (N_("Active"), "good"),
    "paused": (N_("Paused"), "warn"),
    "disabled": (N_("Disabled"), "quiet"),
    "dormant": (N_("Dormant"), "quiet"),
    "retired": (N_("Deleted"), "quiet"),
}
_ROLES = {"viewer": N_("Viewer"), "operator": N_("Operator"), "editor": N_("Editor"), "admin": N_("Admin")}


def local(moment: datetime, zone_name: str | None = None) -> datetime:
    return moment.astimezone(zone(zone_name or current_visit.get().zone))


def weekday(number: int) -> str:
    """Monday is 0."""
    return str(get_day_names("abbreviated", locale=current_language.get())[number])


def clock(moment: datetime) -> str:
    """In the moment's own zone, as are `day` and `day_and_clock`."""
    return f"{moment:%H:%M:%S}" if moment.second else f"{moment:%H:%M}"


def day(moment: datetime) -> str:
    return _("%(date)s %(weekday)s", date=moment.date().isoformat(), weekday=weekday(moment.weekday()))


def day_and_clock(moment: datetime) -> str:
    return f"{day(moment)} {clock(moment)}"


def relative(moment: datetime) -> str:
    """Such as "in 3 hours"."""
    distance = moment - current_visit.get().now.astimezone(zone("UTC"))
    if abs(distance.total_seconds()) < 1:
        return _("just now")
    return format_timedelta(distance, threshold=1, add_direction=True, locale=current_language.get())


def duration(seconds: float) -> str:
    if seconds < 1:
        return _("%(count)s ms", count=round(seconds * 1000))
    if seconds < 60:
        return _("%(count)s s", count=number(round(seconds, 1)))
    units = ((86400, N_("%(count)s d")), (3600, N_("%(count)s h")), (60, N_("%(count)s min")), (1, N_("%(count)s s")))
    rest, parts = round(seconds), []
    for size, unit in units:
        count, rest = divmod(rest, size)
        if count:
            parts.append(gettext(unit) % {"count": count})
    return " ".join(parts[:2])


def number(value: float) -> str:
    return format_decimal(value, locale=current_language.get())


def state_label(state: str) -> str:
    return gettext(STATES[state][0])


def state_tone(state: str) -> str:
    return STATES[state][1]


def role_label(role: str) -> str:
    return gettext(_ROLES[role])


def titled(workflow: str, title: str | None) -> str:
    """What a workflow is called. Only the built-in one's title is ours to translate."""
    return _("Recording plans") if (workflow, title) == (VIDEO_PROJECT, "Recording plans") else title or workflow


def as_text(value: Json, indent: int | None = None) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)


def brief_text(value: Json) -> str:
    """As `as_text`, but files go by their names."""
    each_value = value if isinstance(value, list) else [value]
    if all(isinstance(each, dict) and {"name", "file"} <= each.keys() for each in each_value):
        return ", ".join(as_text(each["name"]) for each in each_value)
    return "" if value is None else as_text(value)


FILTERS = (
    *(local, weekday, clock, day, day_and_clock, relative, duration),
    *(number, state_label, state_tone, role_label, titled, as_text, brief_text, said, audit_detail),
    *(kind_label, kind_icon, key_label, choice_label, item_field_label, calendar_label),
)
