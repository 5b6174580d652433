"""A schedule as month, day, hour, minute and weekday tick boxes, and back."""

import re
from dataclasses import dataclass, field

from tickwork.definitions.schedule import SCHEDULE_KINDS, Schedule
from tickwork.model.values import Json
from tickwork.schedules.cron_days import days_are_ored
from tickwork.schedules.cron_parser import CronFields, parse_cron
from tickwork.schedules.days import runs
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.typed_text import plain
from tickwork.web.forms import Form, FormError
from tickwork.web.language import N_, _, gettext
from tickwork.web.model_forms import Input, apply_form, inputs_of

WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
# Label, then month, day, hour, minute, and the ticked weekdays from Monday, 0.
PRESETS = (
    (N_("Every day"), "*", "*", "9", "0", "0123456"),
    (N_("Monday to Friday"), "*", "*", "9", "0", "01234"),
    (N_("Every week"), "*", "*", "9", "0", "0"),
    (N_("Every month"), "*", "1", "9", "0", "0123456"),
    (N_("End of the month"), "*", "L", "17", "0", "0123456"),
    (N_("Every hour"), "*", "*", "*", "0", "0123456"),
    (N_("Every 15 minutes"), "*", "*", "*", "*/15", "0123456"),
)

_OPTIONS = (
    *("description", "overlap", "catchup", "start", "end", "max_runs"),
    *("business_day", "spread", "max_waiting", "blackout", "variables"),
)
_CLOCK_KEYS = ("timezone", "calendar", "on_holiday", "start", "end", "business_day", "blackout", "spread")
# By the parser's name for it: the form's name, the label, and the range.
_PARTS = {
    "second": ("second", N_("Second"), 0, 59),
    "minute": ("minute", N_("Minute"), 0, 59),
    "hour": ("hour", N_("Hour"), 0, 23),
    "day-of-month": ("day", N_("Day"), 1, 31),
    "month": ("month", N_("Month"), 1, 12),
    "day-of-week": ("weekday_rule", N_("Weekdays"), 0, 7),
}


@dataclass(frozen=True, slots=True)
class Parts:
    month: str = "*"
    day: str = "*"
    hour: str = "9"
    minute: str = "0"
    second: str = ""
    weekdays: list[int] = field(default_factory=lambda: list(range(7)))
    weekday_rule: str = ""
    """What tick boxes cannot say, such as the second Monday."""
    day_match: str = ""
    """Empty unless it makes a difference."""


def parts_of(schedule: dict[str, Json]) -> Parts:
    if not schedule.get("cron"):
        return Parts()
    fields, day_match = parse_cron(schedule["cron"]), schedule.get("day_match", "any")
    ticked = [day for day in range(7) if fields.weekday.mask >> (day + 1) % 7 & 1]
    # "The 25th or any weekday" is every day, where the same boxes would say the 25th only.
    is_daily = len(ticked) == 7 and days_are_ored(fields, day_match)
    return Parts(
        month=fields.month.text,
        day="*" if is_daily or fields.day.text == "?" else fields.day.text,
        hour=fields.hour.text,
        minute=fields.minute.text,
        second=fields.second.text if fields.has_seconds else "",
        weekdays=ticked,
        weekday_rule=fields.weekday.text if fields.weekday.nth or fields.weekday.last else "",
        day_match=day_match if days_are_ored(fields, "any") and len(ticked) < 7 else "",
    )


def option_inputs(schedule: dict[str, Json]) -> list[Input]:
    return inputs_of(Schedule, schedule, "schedule", only=_OPTIONS)


def read_schedule(form: Form, old: dict[str, Json], old_zone: str | None) -> dict[str, Json]:
    """`old_zone` is the zone that the saved schedule has, whether or not it names one."""
    kind = form.text("kind") if form.text("kind") in SCHEDULE_KINDS else "cron"
    values: dict[str, Json] = dict.fromkeys((*SCHEDULE_KINDS, "day_match"))
    if kind == "cron":
        values |= read_cron(form, old)
    elif kind == "boot" or form.text(kind):
        values[kind] = kind == "boot" or form.text(kind)
    else:
        raise FormError(_("Fill this in."), kind)
    calendar, on_holiday = form.text("calendar"), form.text("on_holiday")
    values |= {"calendar": calendar, "on_holiday": calendar and on_holiday != "skip" and on_holiday}
    values["notify_delay"] = form.all("notify_delay")
    # Naming the zone that it has anyway would give the schedule a new name, and so a new start.
    keeps_zone = form.text("timezone") == old_zone and values[kind] == old.get(kind)
    values["timezone"] = old.get("timezone") if keeps_zone else form.text("timezone")
    if kind == "boot":
        values |= dict.fromkeys(_CLOCK_KEYS)
    merged = apply_form(option_inputs(old), form, old) | values
    return {key: value for key, value in merged.items() if value or key not in values}


def read_cron(form: Form, old: dict[str, Json]) -> dict[str, Json]:
    """From the boxes or from the text, whichever was edited last."""
    from_parts = form.text("edited") == "parts"
    cron = _joined(form) if from_parts else form.text("cron")
    fields = _parsed(cron, from_parts)
    if cron == old.get("cron") and not form.text("day_match"):
        return {"cron": cron, "day_match": old.get("day_match")}
    both_given = fields.day.text not in ("*", "?") and fields.weekday.text not in ("*", "?")
    day_match = form.text("day_match") or ("all" if from_parts else "any")
    return {"cron": cron, "day_match": "all" if both_given and day_match == "all" else None}


def _joined(form: Form) -> str:
    names = ["second"] * bool(form.text("second")) + ["minute", "hour", "day", "month"]
    return " ".join([*(_tidy(form, name) for name in names), _weekdays(form)])


def _tidy(form: Form, name: str) -> str:
    text = re.sub(r"(?<=\d)(?:[月日号時点时分秒]|ST|ND|RD|TH)", "", plain(form.text(name))).replace("~", "-")
    if not text:
        raise FormError(_("Enter a number, or * for every one."), name)
    return re.sub(r" ?([-,/]) ?", r"\1", text).replace(" ", ",")


def _weekdays(form: Form) -> str:
    if form.text("weekday_rule"):
        return _tidy(form, "weekday_rule")
    ticked = [day for day in range(7) if str(day) in form.all("weekdays")]
    if not ticked:
        raise FormError(_("Tick at least one weekday."), "weekdays")
    spans = [dict.fromkeys((WEEKDAYS[first], WEEKDAYS[last])) for first, last in runs(ticked)]
    return "*" if len(ticked) == 7 else ",".join(map("-".join, spans))


def _parsed(cron: str, from_parts: bool) -> CronFields:
    try:
        return parse_cron(cron)
    except ScheduleError as error:
        if error.field not in _PARTS:
            raise FormError(_("Write five parts: minute, hour, day, month and weekday."), "cron") from None
        name, label, low, high = _PARTS[error.field]
        message = _("%(part)s: use numbers from %(low)s to %(high)s, or *.", part=gettext(label), low=low, high=high)
        raise FormError(message, name if from_parts else "cron") from None
