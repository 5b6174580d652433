"""However often trouble repeats or flips, few alerts are raised, and none of it goes untold."""

import random
from itertools import pairwise

from tickwork.engine.alerts import grouping
from tickwork.engine.alerts.grouping import HOUR, MINUTE
from tickwork.store.alert_records import Facts, Incident, IncidentKey

START = 1_800_000_000_000


def play(events, kind="failure"):
    """Events are (milliseconds, whether it is trouble). Returns (milliseconds, telling) up to the last wake."""
    incident, told = Incident(IncidentKey(1, kind), Facts(START), START, START), []

    def tell(now):
        if telling := grouping.tell(incident, now):
            told.append((now - START, telling))

    def wake_until(now):
        while incident.wake_at is not None and incident.wake_at <= now:
            if grouping.is_forgotten(incident, incident.wake_at):
                return
            tell(incident.wake_at)

    for at, is_trouble in events:
        wake_until(now := START + at)
        grouping.occur(incident, Facts(now), now) if is_trouble else grouping.clear(incident, now)
        tell(now)
    wake_until(now + 48 * HOUR)
    return told


def test_200_000_failures_give_a_first_alert_growing_digests_and_a_recovery():
    told = play([*((n * 1000, True) for n in range(200_000)), (200_000_000, False)])
    assert [telling.kind for _, telling in told] == ["failure"] * 7 + ["recovery"]
    times = [at for at, _ in told]
    assert [(b - a) // MINUTE for a, b in pairwise(times[:-1])] == [5, 15, 60, 240, 720, 1440]
    assert (times[0], times[-1]) == (0, 200_000_000)
    assert sum(telling.facts.new for _, telling in told) == told[-1][1].facts.total == 200_000


def test_a_workflow_that_flaps_every_minute_is_told_ever_more_rarely():
    told = play([(n * MINUTE, n % 2 == 0) for n in range(24 * 60)])
    assert [(at, telling.kind) for at, telling in told[:2]] == [(0, "failure"), (MINUTE, "recovery")]
    gaps = [b - a for (a, _), (b, _) in pairwise(told)]
    assert gaps == sorted(gaps)
    assert {gap for (at, _), gap in zip(told, gaps, strict=False) if at > 4 * HOUR} == {4 * HOUR}


def test_every_failure_is_counted_and_the_last_word_is_true():
    for seed in range(200):
        chance, at, events = random.Random(seed), 0, [(0, True)]
        for _ in range(chance.randrange(40)):
            events.append((at := at + chance.choice([1, 1000, MINUTE, HOUR]), chance.random() < 0.5))
        told = [telling for _, telling in play(events)]
        assert sum(telling.facts.new for telling in told) == sum(is_trouble for _, is_trouble in events)
        assert told[-1].kind == ("failure" if events[-1][1] else "recovery")


def test_output_every_minute_is_sent_each_time_and_a_flood_is_bounded():
    assert len(play([(n * MINUTE, True) for n in range(300)], "output")) == 300
    told = play([(n * 1000, True) for n in range(3000)], "output")
    assert len(told) == grouping.MAX_REPORTS_PER_HOUR + 1
    assert sum(telling.facts.new for _, telling in told) == 3000


def test_a_lasting_condition_is_recalled_daily():
    assert [at // HOUR for at, _ in play([(0, True)], "trigger")] == [0, 24, 48]
