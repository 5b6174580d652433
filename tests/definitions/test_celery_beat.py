import random
import sys
from datetime import UTC, date, datetime, timedelta

import pytest

from tickwork import Cron
from tickwork.definitions.celery_beat import convert_beat
from tickwork.model.templates import render_value

celery = pytest.importorskip("celery")
from celery.beat import BeatLazyFunc  # noqa: E402
from celery.schedules import crontab  # noqa: E402


def app_with(entries, **settings):
    app = celery.Celery(broker="memory://", set_as_current=False)
    app.conf.update(beat_schedule=entries, **settings)
    return app


def converted(app):
    conversion = convert_beat(app, "fleet")
    assert conversion.problems == []
    return conversion.workflows


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo", "Asia/Kolkata"])
def test_converted_crontabs_fire_when_celery_would(zone):
    choose = random.Random(zone or "UTC").choice
    for _ in range(60):
        fields = {
            "minute": choose(["*", "*/15", "*/7", 5, "50-10", "10-40/10", [1, 2, 3, 30]]),
            "hour": choose(["*", "*/3", 0, "22-2", "8-17,20"]),
            "day_of_month": choose(["*", "1-7", "*/2", "2-30/2", 13, "1,15"]),
            "month_of_year": choose(["*", "*/3", "11-2", 6]),
            "day_of_week": choose(["*", "mon", "mon-fri", "fri-mon", "*/2", 0]),
        }
        app = app_with({"job": {"task": "t", "schedule": crontab(**fields)}}, timezone=zone)
        (ours,) = converted(app)[0].triggers
        last = datetime(2027, 3, 1, 9, tzinfo=UTC)
        for _ in range(6):
            theirs = crontab(**fields, app=app, nowfun=lambda last=last: last).remaining_estimate(last)
            assert Cron(ours.cron, ours.timezone, ours.day_match).next_after(last) == last + theirs, fields
            last += theirs + timedelta(hours=choose([0, 5, 100]))


@pytest.mark.filterwarnings("ignore::celery.exceptions.CDeprecationWarning")
def test_intervals_arguments_options_and_routes_are_kept():
    arguments = {"args": (7, "{{ a }}"), "kwargs": {"day": date(2027, 3, 1)}}
    entries = {
        "sync": {"task": "shop.sync", "schedule": 0.5, **arguments, "options": {"expires": 90, "priority": 3}},
        "毎朝 report": {"task": "shop.report", "schedule": timedelta(hours=36)},
        "chosen": {"task": "shop.sync", "schedule": 5, "options": {"queue": "fast", "countdown": 0}},
        "video-project": {"task": "other", "schedule": 5},
    }
    app = app_with(entries, task_routes={"shop.sync": {"queue": "feeds"}}, task_default_queue="main")
    app.task(name="shop.report", queue="reports", time_limit=60, ignore_result=True, shared=False)(converted)
    sync, report, *_ = workflows = converted(app)
    assert [each.triggers[0].every for each in workflows] == [0.5, 36 * 3600, 5, 5]
    assert [each.steps[0].celery.queue for each in workflows] == ["feeds", "reports", "fast", "main"]
    assert workflows[-1].id != workflows[-1].title == "video-project"
    task = sync.steps[0].celery
    assert render_value(task.args, sync.variables) == [7, "{{ a }}"]
    assert task.kwargs == {"day": {"__type__": "date", "__value__": "2027-03-01"}}
    assert (task.expires, task.priority, task.wait) == (90, 3, False)
    assert (report.title, report.steps[0].celery.time_limit) == ("毎朝 report", 60)


def test_what_cannot_be_converted_is_reported_and_the_rest_is_kept():
    class solar(celery.schedules.BaseSchedule):  # Celery's own needs the ephem package.
        pass

    entries = {
        "sunset": {"task": "t", "schedule": solar()},
        "lazy": {"task": "t", "schedule": 5, "args": [BeatLazyFunc(date.today)]},
        "linked": {"task": "t", "schedule": 5, "options": {"link": "x"}},
        "never": {"task": "t", "schedule": 0},
        "nameless": {"schedule": 5},
        "fine": {"task": "t", "schedule": 5},
    }
    conversion = convert_beat(app_with(entries, beat_scheduler="shop:Rows"), "fleet")
    assert [each.id for each in conversion.workflows] == ["fine"]
    assert [each.split('"')[1] for each in conversion.problems] == list(entries)[:-1]
    assert "solar" in conversion.problems[0] and "shop:Rows" in conversion.notes[0]


@pytest.mark.one_database
def test_the_command_prints_what_apply_reads_with_entries_added_in_code(tickwork, tmp_path, monkeypatch):
    (tmp_path / "beat_shop.py").write_text(
        "from celery import Celery\nfrom celery.schedules import crontab\nprint('loading')\n"
        "app = Celery(broker='memory://', set_as_current=False)\napp.conf.timezone = 'Asia/Tokyo'\n"
        "@app.on_after_finalize.connect\ndef add(sender, **_):\n"
        "    sender.add_periodic_task(crontab(0, 9, 'mon', '1-7'), sender.signature('t', args=[1]), name='first')\n"
    )
    monkeypatch.chdir(tmp_path)
    printed = tickwork("import", "celery-beat", "beat_shop:app")
    del sys.modules["beat_shop"]
    assert printed.code == 0 and "cron: 0 9 1-7 * 1" in printed.out and "timezone: Asia/Tokyo" in printed.out
    (tmp_path / "beat.yaml").write_text(printed.out)
    assert tickwork("apply", tmp_path / "beat.yaml").code == 0
    assert [each["id"] for each in tickwork.json("list")] == ["first"]
    missing = tickwork("import", "celery-beat", "no_such_shop:app")
    assert missing.code == 2 and "No module named" in missing.err
