import json
import re
from datetime import datetime
from pathlib import Path

import pytest

from tickwork.definitions.reading import read_text
from tickwork.definitions.workflow import Chat, Concurrency, Workflow
from tickwork.model.errors import InvalidInputError
from tickwork.schedules.calendars import Calendar
from tickwork.schedules.timetable import Timetable

FEED = {"id": "news", "feed": {"url": "https://example.com/feed"}}


def workflow(**keys):
    return Workflow.from_data({"id": "a", "steps": [{"text": "hi"}], **keys})


def instant(text):
    return int(datetime.fromisoformat(text).timestamp() * 1000)


def test_a_workflow_round_trips_with_only_what_was_set():
    data = {
        "id": "report",
        "timeout": "1h30m",
        "concurrency": 3,
        "collaborators": ["john@example.com"],
        "notify": {"to": ["ana@example.com", {"connection": "chat"}]},
        "triggers": [
            {"cron": "0 10 25 * *", "calendar": "JP:bank", "spread": "5m", "notify_delay": ["John@example.com"]},
            {"every": "30s", "end": "2030-01-01"},
            {"at": "2027-04-01T09:00:00+09:00"},
            {"boot": True},
            {"id": "mail", "gmail": {"connection": "office", "query": "Subject: Hello"}, "start_from": "2d"},
            {"id": "orders", "json": {"url": "https://shop.example/orders", "items": "data", "key": "id"}},
            {"id": "deploy", "webhook": {}},
        ],
        "steps": [
            {"id": "greet", "text": "{{ subject }}", "if": "true"},
            {"shell": "x", "env": {"A": "{{ steps.greet.result }}", "B": {"connection": "db"}}},
            {"http": {"method": "POST", "url": "https://example.com/x", "connection": "billing", "json": {"a": 1}}},
            {"python": "jobs:sync", "for_each": "devices", "batch_size": 40, "batch_timeout": "10s"},
        ],
    }
    read = Workflow.from_data(data)
    assert json.loads(json.dumps(read.to_data())) == data
    assert [each.kind for each in read.triggers] == ["cron", "every", "at", "boot", "gmail", "json", "webhook"]
    assert read.connection_names == {"chat", "office", "db", "billing"}
    assert (read.concurrency, read.reaches_host) == (Concurrency(limit=3), True)
    assert read.recipients == ["ana@example.com", Chat(connection="chat")]


def test_the_defaults():
    read = workflow(collaborators="ana@example.com", triggers=[{"cron": "@daily"}, {"every": 5}, FEED])
    cron, every, feed = read.triggers
    assert (read.notify.on, read.recipients) == (["failure", "recovery"], ["ana@example.com"])
    assert (read.retries, read.retry_delay, read.reaches_host) == (0, 10, False)
    assert (cron.overlap_policy, every.overlap_policy, cron.catchup, cron.max_waiting) == (
        "queue",
        "skip",
        "latest",
        100,
    )
    assert (feed.poll, feed.max_per_poll, feed.start_from) == (60, 50, "now")


def test_the_manuals_example_is_valid():
    example = re.search("```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/workflows.md").read_text(), re.S)[1]
    assert [each.workflow.id for each in read_text(example).documents] == ["monthly-report"]


@pytest.mark.parametrize(
    ("keys", "field", "message"),
    [
        ({"id": "a b"}, "id", "1-40 characters"),
        ({"id": ".."}, "id", "1-40 characters"),
        ({"title": "x" * 101}, "title", "at most 100"),
        ({"title": "a\0"}, "title", "NUL"),
        ({"concurrency": 0}, "concurrency", "greater than or equal to 1"),
        ({"collaborators": ["a@b.c, d@e.f"]}, "collaborators[0]", "one mail address"),
        ({"notify": {"on": ["fail"]}}, "notify.on[0]", "'failure'"),
        ({"notify": {"to": [{"conection": "x"}]}}, "notify.to[0].conection", 'did you mean "connection"'),
        ({"variables": {"run": 1}}, "variables.run", "cannot be named"),
        ({"variables": {"a": {1}}}, "variables", "not JSON"),
        ({"steps": []}, "steps", "one or more"),
        ({"steps": ["echo"]}, "steps[0]", "starts with its kind"),
        ({"steps": [{"shel": "x"}]}, "steps[0].shel", 'did you mean "shell"'),
        ({"steps": [{"shell": "x", "text": "y"}]}, "steps[0].text", "one kind"),
        ({"steps": [{"text": None}]}, "steps[0].text", "a value is needed"),
        ({"steps": [{"text": "{{ a"}]}, "steps[0].text", "template error"),
        ({"steps": [{"text": "a", "if": "a = 1"}]}, "steps[0].if", "template error"),
        ({"steps": [{"http": {"url": "https://a.example", "metod": "GET"}}]}, "steps[0].http.metod", '"method"'),
        ({"steps": [{"id": "a", "text": ""}] * 2}, "steps[1].id", "two steps"),
        ({"steps": [{"text": "", "batch_size": 2}]}, "steps[0].batch_size", "for_each"),
        ({"steps": [{"text": "{{ steps.b.result }}"}, {"id": "b", "text": ""}]}, "steps[0]", "no earlier step"),
        ({"steps": [{"id": "a-b", "text": ""}, {"text": "{{ steps.a-b.result }}"}]}, "steps[1]", 'steps["a-b"]'),
        ({"steps": [{"http": {"url": "https://a.example/{{ steps.x.result }}"}}]}, "steps[0]", "no earlier step"),
        ({"variables": {"x": 1}, "steps": [{"shell": "echo {{ x }}"}]}, "steps[0].shell", "env"),
        ({"triggers": [{"cron": "0 0 30 2 *"}]}, "triggers[0].cron", "never fires"),
        ({"triggers": [{"cron": "@daily", "timezone": "Tokio"}]}, "triggers[0].timezone", "Asia/Tokyo"),
        ({"triggers": [{"cron": "@daily", "every": 5}]}, "triggers[0].every", "one kind"),
        ({"triggers": [{"cron": None}]}, "triggers[0]", "exactly one"),
        ({"triggers": [{"boot": False}]}, "triggers[0]", "exactly one"),
        ({"triggers": [{"at": "tomorrow"}]}, "triggers[0].at", "as a date"),
        ({"triggers": [{"at": "2027-03-28 02:30", "timezone": "Europe/Berlin"}]}, "triggers[0].at", "does not exist"),
        ({"triggers": [{"every": 5, "start": "2027-02-01", "end": "2027-01-01"}]}, "triggers[0].end", "before"),
        ({"triggers": [{"every": 5, "day_match": "all"}]}, "triggers[0].day_match", "does not apply"),
        ({"triggers": [{"boot": True, "calendar": "JP"}]}, "triggers[0].calendar", "does not apply"),
        ({"triggers": [{"boot": True, "overlap": "skip"}]}, "triggers[0].overlap", "does not apply"),
        ({"triggers": [{"boot": True, "max_waiting": 5}]}, "triggers[0].max_waiting", "does not apply"),
        ({"triggers": [{"boot": True, "catchup": "none"}]}, "triggers[0].catchup", "does not apply"),
        ({"concurrency": {"limit": 1, "key": "{{ run.workflow }}"}}, "concurrency.key", "before a run starts"),
        ({"triggers": [{"cron": "@daily", "on_holiday": "next"}]}, "triggers[0].on_holiday", "needs a calendar"),
        ({"triggers": [{"every": 5, "notify_delay": "a@b.c"}]}, "triggers[0].notify_delay", "collaborators"),
        ({"triggers": [{"every": 60}, {"every": "1m"}]}, "triggers[1]", "same timing"),
        ({"triggers": [FEED, FEED]}, "triggers[1].id", "two triggers"),
        ({"triggers": [{"feed": FEED["feed"]}]}, "triggers[0].id", "required"),
        ({"triggers": [{"webhook": None}]}, "triggers[0].id", "required"),
        ({"triggers": [{"id": "a", "feed": {"urll": "x"}}]}, "triggers[0].feed.urll", 'did you mean "url"'),
        ({"triggers": [{**FEED, "start_from": "then"}]}, "triggers[0].start_from", "beginning"),
    ],
)
def test_a_mistake_names_its_field(keys, field, message):
    with pytest.raises(InvalidInputError, match=re.escape(message)) as raised:
        workflow(**keys)
    assert raised.value.field == field


def test_a_schedules_name_depends_on_its_own_timing_alone():
    triggers = [
        {"cron": "*/5 * * * MON"},
        {"cron": "*/5 * * * MON", "timezone": "Asia/Tokyo"},
        {"every": 30},
        {"at": "2027-04-01 09:00"},
        {"boot": True},
        {"cron": "0,5,10,15,20,25,30,35,40,45,50 0 1 1 *"},
    ]
    names = workflow(triggers=triggers).trigger_names
    assert workflow(triggers=triggers[::-1]).trigger_names == names[::-1]
    assert workflow(triggers={"cron": "*/5  * * * mon", "overlap": "skip"}).trigger_names == names[:1]
    assert (names[2], names[4]) == ("every-30s", "boot")
    assert all(re.fullmatch(r"[\w.-]{1,40}", name) for name in names)


@pytest.mark.parametrize(
    ("start_from", "since"),
    [("Now", 10**12), ("beginning", None), ("1h ago", 10**12 - 3_600_000), ("2027/1/2", instant("2027-01-01T15:00Z"))],
)
def test_an_app_trigger_knows_where_it_starts(start_from, since):
    assert workflow(triggers={**FEED, "start_from": start_from}).triggers[0].since(10**12, "Asia/Tokyo") == since


def timing(seed="a", calendars=Calendar.builtin, **keys):
    return workflow(triggers=keys).triggers[0].timing("Asia/Tokyo", calendars, seed)


def test_a_schedule_gives_its_timing_in_the_default_zone():
    closing = Timetable(timing(cron="0 10 25 * *", calendar="JP:bank", on_holiday="previous"))
    assert closing.next_run_after(instant("2027-04-01T00:00Z")) == instant("2027-04-23T10:00+09:00")
    assert timing(at="2027-04-01 9:00").at == instant("2027-04-01T00:00Z")
    assert timing(boot=True) is None


def test_an_end_date_includes_its_day_and_a_blackout_skips():
    table = Timetable(timing(cron="0 23 * * *", start="2027-04-01", end="2027-04-03", blackout="2027-04-02"))
    runs = [due for due in table.between(0, 10**13) if table.skip_reason(due) is None]
    assert runs == [instant("2027-04-01T23:00+09:00"), instant("2027-04-03T23:00+09:00")]


def test_a_spread_is_fixed_by_its_seed():
    offsets = [timing(str(seed), every="1h", spread="5m").offset for seed in [*range(20), 0]]
    assert offsets[0] == offsets[-1]
    assert len(set(offsets)) > 10
    assert all(0 <= offset < 300_000 for offset in offsets)


def test_a_calendar_is_looked_up_only_for_the_timing():
    own = Calendar("office", open=(datetime.fromisoformat("2030-01-06").date(),))
    assert timing(cron="0 9 * * SUN", calendar="office", calendars={"office": own}.get).calendar == own
    with pytest.raises(InvalidInputError, match="unknown calendar") as raised:
        timing(cron="@daily", calendar="office")
    assert raised.value.field == "calendar"
