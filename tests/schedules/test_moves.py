"""However a calendar is edited, a monthly time runs once a month."""

import random
from dataclasses import replace
from datetime import date, timedelta

import pytest

from tickwork.schedules.calendars import Calendar
from tickwork.schedules.moves import carry_position
from tickwork.schedules.timetable import Timetable
from tickwork.schedules.timing import Timing
from tickwork.schedules.zones import parse_instant

HOUR = 3_600_000


@pytest.mark.parametrize(
    ("options", "times"),
    [
        ({"cron": "0 10 15 * *", "on_holiday": "previous"}, 1),
        ({"cron": "0 10 15 * *", "on_holiday": "next"}, 1),
        ({"cron": "30 2,15 14 * *", "on_holiday": "next", "offset": 11 * HOUR}, 2),
        ({"cron": "0 1,12,23 14 * *", "on_holiday": "previous"}, 3),
        ({"cron": "0 10 * * *", "business_day": 9}, 1),
        ({"at": parse_instant("2027-03-15 10:00", "America/New_York"), "on_holiday": "previous"}, 1),
    ],
)
def test_random_edits_around_the_due_time_neither_lose_nor_repeat_it(options, times):
    rng = random.Random(1)
    # The clocks change on the 14th.
    days = [date(2027, 3, 11) + timedelta(n) for n in range(7)]
    for _ in range(8):
        timing = Timing(timezone="America/New_York", calendar=Calendar("office"), **options)
        table, now, ran = Timetable(timing), parse_instant("2027-03-09", "UTC"), []
        position = table.next_after(now)
        while now < parse_instant("2027-03-25", "UTC"):
            now += rng.randrange(20 * HOUR)
            closed = rng.sample(days, rng.randrange(5))
            opened = [day for day in days if day not in closed and rng.random() < 0.5]
            new = Timetable(replace(timing, calendar=Calendar("office", None, closed, opened)))
            position = carry_position(table, new, position, now, lambda after, until, ran=ran: bool(ran)).next_due_at
            table = new
            while position is not None and position <= now:
                ran.append(position)
                position = table.next_after(position)
        assert len(ran) == times
