"""The timeline's geometry, in percent, so that it fits any screen while its text keeps its size."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import NamedTuple

from tickwork.model.runs import FAILURES, UNFINISHED, RunState
from tickwork.operations.forecast import Forecast
from tickwork.operations.overview import Activity
from tickwork.schedules.zones import zone

# From the bottom of a bar up.
SERIES = ("succeeded", "unfinished", "not_run", "failed", "planned", "held_up")
# One failure among thousands of runs must still be seen.
LEAST_HEIGHT = 2.0
BARS_IN_A_ROW = 4


class Piece(NamedTuple):
    series: str
    y: float
    height: float


class Stretch(NamedTuple):
    starts_at: datetime
    counts: Counter[str]


class Bar(NamedTuple):
    x: float
    stretch: Stretch
    pieces: list[Piece]


class Tick(NamedTuple):
    x: float
    at: datetime


class Timeline(NamedTuple):
    bars: list[Bar]
    bar_width: float
    top: int
    ticks: list[Tick]
    uncounted: float
    """The width, from the left, for which the runs were too many to count."""
    rows: list[Stretch]
    """The same figures for a table, in longer stretches."""


def draw_timeline(past: Activity, forecast: Forecast | None, zone_name: str) -> Timeline:
    """The past fills the left half."""
    start = past.starts_at.astimezone(UTC)
    half = past.ends_at.astimezone(UTC) - start
    step, slots = half / len(past.buckets), 2 * len(past.buckets)
    stretches = [Stretch(start + step * index, Counter()) for index in range(slots)]
    for stretch, bucket in zip(stretches, past.buckets, strict=False):
        for state, runs in bucket.states.items():
            stretch.counts[_series(state)] += runs
    for coming in forecast.buckets if forecast else ():
        # A forecast may have been made a little earlier.
        middle = coming.starts_at.astimezone(UTC) + step / 4
        if slots // 2 <= (index := (middle - start) // step) < slots:
            stretches[index].counts.update(planned=max(coming.runs - coming.waiting, 0), held_up=coming.waiting)
    top = _round_up(max(stretch.counts.total() for stretch in stretches))
    shown = stretches if forecast else stretches[: slots // 2]
    groups = [shown[index : index + BARS_IN_A_ROW] for index in range(0, len(shown), BARS_IN_A_ROW)]
    return Timeline(
        bars=[
            Bar(round(100 * index / slots, 3), stretch, list(_pieces(stretch.counts, top)))
            for index, stretch in enumerate(stretches)
            if stretch.counts.total()
        ],
        bar_width=round(100 / slots, 3),
        top=top,
        ticks=list(_ticks(start, half, zone_name)),
        uncounted=round(50 * ((past.counted_from.astimezone(UTC) - start) / half), 3) if past.counted_from else 0,
        rows=[Stretch(group[0].starts_at, sum((each.counts for each in group), Counter())) for group in groups],
    )


def _series(state: RunState) -> str:
    if state == RunState.SUCCEEDED:
        return "succeeded"
    return "failed" if state in FAILURES else "unfinished" if state in UNFINISHED else "not_run"


def _round_up(highest: int) -> int:
    """To a number whose half is a round one too."""
    rounds: Iterator[int] = (digit * 10**power for power in count() for digit in (2, 4, 6, 8, 10))
    return next(each for each in rounds if each >= highest)


def _pieces(counts: Counter[str], top: int) -> Iterator[Piece]:
    heights = {series: max(100 * counts[series] / top, LEAST_HEIGHT) for series in SERIES if counts[series]}
    scale, y = min(100 / sum(heights.values()), 1), 100.0
    for series, height in heights.items():
        y -= height * scale
        yield Piece(series, round(y, 2), round(height * scale, 2))


def _ticks(start: datetime, half: timedelta, zone_name: str) -> Iterator[Tick]:
    """On the whole hours of the reader's clock, clear of the ends."""
    hours_apart, quarter = max(half // timedelta(hours=4), 1), timedelta(minutes=15)
    first = start.replace(minute=0, second=0, microsecond=0)
    for moment in (first + quarter * index for index in range(2 * half // quarter + 4)):
        local, x = moment.astimezone(zone(zone_name)), 50 * ((moment - start) / half)
        if local.minute == 0 and local.hour % hours_apart == 0 and 3 < x < 97:
            yield Tick(round(x, 3), local)
