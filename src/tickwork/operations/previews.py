"""A schedule's coming times, with its words and whatever might surprise its author, saved or not."""

from pydantic import ValidationError

from tickwork.definitions.faults import explain
from tickwork.definitions.fields import check_storable
from tickwork.definitions.triggers import Schedule
from tickwork.model.errors import InvalidInputError
from tickwork.model.values import Json
from tickwork.operations.calendars import calendars_of
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_trigger, find_workflow
from tickwork.operations.views import Moment, View
from tickwork.schedules.preview import PreviewTime, preview
from tickwork.schedules.timing import Timing
from tickwork.schedules.zones import machine_zone_name, parse_instant

DEFAULT_COUNT = 10
MAX_COUNT = 1000


class MarkView(View):
    kind: str
    text: str


class TimeView(View):
    due_at: Moment
    label: str
    marks: list[MarkView]


class SchedulePreview(View):
    description: str
    timezone: str
    times: list[TimeView]
    skipped: list[TimeView]
    """The first of each stretch of due times that will be skipped among them."""
    notes: list[str]


def preview_schedule(
    caller: Caller,
    written: dict[str, Json],
    *,
    after: str | None = None,
    count: int = DEFAULT_COUNT,
    lang: str = "en",
    workflow: str = "",
) -> SchedulePreview:
    """Of a schedule as a workflow has it. The `workflow`'s id decides the offset within `spread`."""
    check_storable(written)
    try:
        schedule = Schedule.model_validate(written)
    except ValidationError as failure:
        raise explain(failure.errors(), written, lambda place: (Schedule, place)) from None
    with caller.database.read() as tx:
        calendars, now = calendars_of(tx, caller.workspace.id), tx.now
        timing = schedule.timing(machine_zone_name(), calendars, f"{workflow}/{schedule.name}")
    if timing is None:
        raise InvalidInputError("a boot trigger has no due times to show", "boot")
    return _preview(timing, now, after, count, schedule.max_runs, lang)


def preview_trigger(
    caller: Caller,
    workflow: str,
    trigger: str,
    *,
    after: str | None = None,
    count: int = DEFAULT_COUNT,
    lang: str = "en",
) -> SchedulePreview:
    """Of a saved schedule, with an operator's overrides. It shows the times of a paused one too."""
    with caller.database.read() as tx:
        found, now = find_trigger(tx, find_workflow(tx, caller, workflow), trigger), tx.now
    if found.timing is None:
        raise InvalidInputError(f'the {found.kind} trigger "{found.name}" has no due times to show', "trigger")
    return _preview(Timing.from_text(found.timing), now, after, count, found.runs_left, lang)


def _preview(
    timing: Timing, now: int, after: str | None, count: int, runs_left: int | None, lang: str
) -> SchedulePreview:
    if not 1 <= count <= MAX_COUNT:
        raise InvalidInputError(f"count {count} is outside 1-{MAX_COUNT}", "count")
    try:
        start = now if after is None else parse_instant(after, timing.timezone)
    except ValueError as error:
        raise InvalidInputError(f"after: {error}", "after") from None
    count = count if runs_left is None else min(count, runs_left)
    coming = preview(timing, start, max(count, 1), lang)
    return SchedulePreview(
        description=coming.description,
        timezone=timing.timezone,
        times=list(map(_view_time, coming.times[:count])),
        skipped=list(map(_view_time, coming.skipped if count else ())),
        notes=list(coming.notes),
    )


def _view_time(time: PreviewTime) -> TimeView:
    return TimeView(due_at=time.moment, label=time.label, marks=[MarkView(**mark._asdict()) for mark in time.marks])
