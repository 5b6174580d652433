"""Warns while there is still time when a schedule is heading into a year whose holidays nobody has published."""

from tickwork.engine.alerts import notice
from tickwork.engine.options import Service
from tickwork.schedules.days import DAY_MS
from tickwork.schedules.timetable import timetable
from tickwork.store.calendars import timings_with_calendars
from tickwork.store.database import Database
from tickwork.store.transaction import Transaction

# China, for one, decrees the next year's days off in November or early December.
WARN_AHEAD_MS = 30 * DAY_MS
ROUND_SECONDS = 3600.0


class CalendarWatch(Service):
    def __init__(self, database: Database) -> None:
        self._database = database

    def step(self) -> float:
        with self._database.read() as tx:
            timings = timings_with_calendars(tx)
        found = {(workflow_id, *lack) for workflow_id, timing in timings if (lack := _lacking(timing, tx.now))}

        def warn(tx: Transaction) -> None:
            for workflow_id, calendar, year in sorted(found):
                text = (
                    f"The days off of {year} are not published yet in calendar {calendar}, so only its statutory "
                    "holidays count. Upgrade the holidays package, or enter the year in a named calendar."
                )
                notice(tx, workflow_id, f"unpublished:{calendar}:{year}", text)

        if found:
            self._database.transact(warn)
        return ROUND_SECONDS


def _lacking(timing: str, now: int) -> tuple[str, int] | None:
    try:
        table = timetable(timing)
    except ValueError:
        # The scheduler reports a schedule that cannot be evaluated.
        return None
    until = now + WARN_AHEAD_MS
    # The newest year first, so that one which is already lacking does not hide the next.
    year = table.unpublished_year(max(now, until - DAY_MS), until) or table.unpublished_year(now, until)
    return (table.timing.calendar.name, year) if year and table.timing.calendar else None
