"""Which of a schedule's past due times were served at another time, under the timing that it had then."""

from bisect import bisect_left
from collections.abc import Sequence

from tickwork.model.workflows import StoredTrigger
from tickwork.schedules.days import DAY_MS
from tickwork.schedules.timetable import Timetable
from tickwork.store.due_history import records_due
from tickwork.store.pruned_history import pruned_until
from tickwork.store.transaction import Transaction

# Beyond the range, a schedule of seconds is searched for this many periods rather than for a day.
_PERIODS_AROUND = 1000


def retimed_times(
    tx: Transaction, table: Timetable, triggers: Sequence[StoredTrigger], times: Sequence[int]
) -> set[int]:
    """Those of the ascending times that a run of one of these triggers, off today's timetable, stands for."""
    if not times:
        return set()
    period = (table.next_after(times[-1]) or times[-1] + DAY_MS) - times[-1]
    margin = min(max(period, DAY_MS), period * _PERIODS_AROUND)
    after, until = times[0] - margin, times[-1] + margin
    records = [record for each in triggers for record in records_due(tx, each.id, after, until)]
    ran = {record.due_at for record in records if record.has_run}
    # The last of what was pruned may have been a run. The times before it count as unknown.
    ran.update(time for time in pruned_until(tx, [each.id for each in triggers]).values() if after < time <= until)
    due = list(table.between(after - margin, until + margin)) if ran else []
    served = {_stands_for(table, due, time) for time in ran.difference(due)}
    return served.intersection(times) - {record.due_at for record in records if not record.has_run}


def _stands_for(table: Timetable, due: Sequence[int], ran_at: int) -> int:
    """The nearest due time, on the same day if there is one."""
    place, day = bisect_left(due, ran_at), table.day_of(ran_at)
    neighbours = due[max(place - 1, 0) : place + 1]
    return min(neighbours, key=lambda time: (table.day_of(time) != day, abs(time - ran_at), -time))
