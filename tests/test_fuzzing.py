"""Whatever text a parser gets, it answers or raises the product's own error, and soon.

The texts are seeded mutations of right ones.
For a longer run: FUZZ_ROUNDS=20000 FUZZ_SEED=2 pytest tests/test_fuzzing.py
"""

import os
import random
import re
import time
from contextlib import suppress

import pytest

from tickwork.definitions.crontab import read_crontab
from tickwork.definitions.crontab_workflows import convert_crontab
from tickwork.definitions.reading import read_text
from tickwork.definitions.writing import to_yaml
from tickwork.model.durations import format_duration, parse_duration
from tickwork.model.errors import InvalidInputError
from tickwork.schedules.blackouts import Blackout
from tickwork.schedules.calendar_csv import read_csv_days
from tickwork.schedules.calendar_ics import read_ics_days
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.preview import preview
from tickwork.schedules.spans import parse_spans
from tickwork.schedules.timing import Timing
from tickwork.schedules.windows import parse_windows
from tickwork.schedules.zones import parse_instant
from tickwork.sources.mail.query_syntax import parse_query

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 300))
SEED = os.environ.get("FUZZ_SEED", "1")
# CPU time, which a loaded machine does not stretch. It is there to catch runaway work, and a text takes milliseconds.
RUNAWAY_SECONDS = 3
NOW = 1_803_891_600_000
ZONE = "America/New_York"
ODD = [
    *"0123456789 \t\r\n\0\x1c\x85\xa0\u2028\u3000\ufeff\ud800*/-+,.:;#%?@=\\'\"(){}[]|~²٣①ß月😀",
    *("00", "24", "31", "60", "99", "9999", "-1", "1e9", "nan", "{{", "{%", "..", "9" * 5000),
]


def cron(text):
    for lang in ("en", "ja", "zh"):
        times = [each.due for each in preview(Timing(cron=text, timezone=ZONE), NOW, 2, lang).times]
        assert [NOW, *times] == sorted({NOW, *times})


def duration(text):
    seconds = parse_duration(text)
    assert parse_duration(format_duration(seconds)) == seconds


def crontab(text):
    workflows = convert_crontab(read_crontab(text, system=len(text) % 3 == 0)).workflows
    written = to_yaml(each.to_data() for each in workflows).encode().decode()
    assert [each.workflow for each in read_text(written).documents] == workflows


def windows(text):
    parsed = parse_windows(text)
    assert parse_windows(str(parsed)) == parsed


def blackout(text):
    parsed = Blackout.parse(text, ZONE)
    assert Blackout.parse(str(parsed), ZONE) == parsed


def date(text):
    with suppress(ScheduleError):
        parse_instant(text, ZONE)
    assert all(after < until for after, until in parse_spans(text, ZONE, NOW).ranges)


def event(text):
    read_ics_days(f"BEGIN:VCALENDAR\nBEGIN:VEVENT\n{text}\nEND:VEVENT\nEND:VCALENDAR\n")


SAMPLES = {
    cron: ["*/7 22-2 1,15W * MON#2", "0 30 2 L JAN-MAR ?", "5/10 * LW 2 5L", "@daily", "0 0 29 2 FRI-SUN/2"],
    duration: ["1h30m", "0.5", "2 weeks 1d", "１時間３０分", "500ms"],
    parse_query: ['Subject: Hello -from:(a@example.com OR "b c")', "has:attachment AND filename:pdf | 「請求書」"],
    crontab: [
        "MAILTO=a@example.com, root\n# Title\n# More\n*/5 * * * * ana cd /x && run '{{.A}}' \\%F%in%put\n",
        "CRON_TZ=Asia/Tokyo\n'A' = \" b \"\nHOME=/tmp\nSHELL=/bin/bash\n@reboot ana start # now",
    ],
    windows: ["MON-FRI 22:00-06:00, 12:00-13:00; SAT,SUN", "月〜金 9:00から18:00", "周一至周五", "01" * 84],
    blackout: ["2027-12-29..2028-01-03", "2027-03-14 03:30 to 2027-11-07 01:30-05:00", "SAT 23:00-24:00"],
    date: [
        "2027-03-14T02:30:00.5+09:00",
        "令和9年4月1日(木) 午後3時半",
        "Apr 1st, 2027 at 9 pm",
        "25/12/2027",
        "24:00",
    ],
    read_csv_days: [
        'Days\ndate,end,status\n2027-08-12,2027-08-16,closed\n"2027/9/4",,班\n',
        "2027-01-01〜2027-01-03;x",
    ],
    event: [
        "UID:a\nDTSTART;VALUE=DATE:20270804\nRRULE:FREQ=MONTHLY;BYDAY=1WE;UNTIL=20280825\nEXDATE;VALUE=DATE:20270901",
        "CATEGORIES:Open\nDTSTART;TZID=Asia/Tokyo:20270816T000000\nDURATION:P2D\nRDATE:20270901T000000Z",
        "RECURRENCE-ID;VALUE=DATE:20270818\nDTSTART:20270819\nDTEND:20270820\nRRULE:FREQ=YEARLY;COUNT=3",
    ],
}


def mutations(samples, chance):
    split = [re.findall(r"[A-Za-z]+|\d+|.", sample, re.DOTALL) for sample in samples]
    known = [token for tokens in split for token in tokens]
    while True:
        tokens = list(chance.choice(split))
        for _ in range(chance.choice((1, 1, 2, 4))):
            start = chance.randrange(len(tokens) + 1)
            piece = slice(start, start + chance.choice((0, 1, 1, 3)))
            repeated = tokens[piece] * chance.choice((2, 2, 2, 50, 2000))
            tokens[piece] = chance.choice(([], [chance.choice(ODD)], [chance.choice(known)], repeated))
        yield "".join(tokens)[:20_000]


def attempt(parser, text):
    started = time.thread_time()
    try:
        with suppress(InvalidInputError, ScheduleError):
            parser(text)
        assert time.thread_time() - started < RUNAWAY_SECONDS
    except Exception as error:
        error.add_note(f"{parser.__name__} was given {text[:1000]!a} ({len(text)} characters)")
        raise


@pytest.mark.parametrize("parser", SAMPLES, ids=lambda parser: parser.__name__)
def test_only_the_products_own_error_comes_out(parser):
    for sample in SAMPLES[parser]:
        parser(sample)
    texts = mutations(SAMPLES[parser], random.Random(SEED))
    for _ in range(ROUNDS):
        attempt(parser, next(texts))
