"""A year whose holidays are not published is announced ahead of time, once."""

from itertools import count

from tests.support.scheduling import go_to, workflow
from tickwork.engine.calendar_watch import CalendarWatch
from tickwork.operations.alerts import list_alerts
from tickwork.schedules.calendars import Calendar


def test_an_unpublished_year_is_alerted_a_month_ahead_and_once(rig):
    year = next(year for year in count(2026) if not Calendar.builtin("CN").is_published(year))
    go_to(rig, f"{year - 1}-11-01")
    daily = 'cron: "0 9 * * *", timezone: Asia/Shanghai, calendar: '
    rig.apply(workflow(daily + "CN", more="collaborators: [ana@example.com]") + workflow(daily + "JP", "japan"))
    watch = rig.service(rig.node(), CalendarWatch)
    watch.step()
    assert list_alerts(rig.caller).items == []
    go_to(rig, f"{year - 1}-12-05")
    watch.step()
    watch.step()
    [alert] = list_alerts(rig.caller).items
    assert alert.workflow == "job"
    assert f"{year} are not published yet in calendar CN" in alert.model_dump_json()
