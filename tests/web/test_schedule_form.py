import pytest
from starlette.datastructures import FormData

from tickwork.web.forms import Form, FormError
from tickwork.web.schedule_form import parts_of, read_cron, read_schedule


def boxes(weekdays="0123456", **given):
    values = {"edited": "parts", "month": "*", "day": "*", "hour": "10", "minute": "0", **given}
    return Form(FormData([*values.items(), *(("weekdays", day) for day in weekdays)]))


@pytest.mark.parametrize(
    ("given", "cron", "day_match"),
    [
        ({"day": "25"}, "0 10 25 * *", None),
        ({"day": "25", "weekdays": "01234"}, "0 10 25 * MON-FRI", "all"),
        ({"day": "25", "weekdays": "0", "day_match": "any"}, "0 10 25 * MON", None),
        ({"weekdays": "056"}, "0 10 * * MON,SAT-SUN", None),
        ({"day": "１日、１５日", "hour": "9時〜17時", "minute": "＊／１０"}, "*/10 9-17 1,15 * *", None),
        ({"day": "1st 15th", "month": "4, 10"}, "0 10 1,15 4,10 *", None),
        ({"second": "30", "weekday_rule": "mon#2"}, "30 0 10 * * MON#2", None),
        ({"edited": "cron", "cron": "0 0 1 * MON"}, "0 0 1 * MON", None),
    ],
)
def test_the_boxes_mean_what_people_expect(given, cron, day_match):
    assert read_cron(boxes(**given), {}) == {"cron": cron, "day_match": day_match}


@pytest.mark.parametrize("given", [{"hour": "24"}, {"day": ""}, {"month": "x"}, {"minute": "*/0"}, {"weekdays": ""}])
def test_a_wrong_box_is_named(given):
    with pytest.raises(FormError) as refused:
        read_cron(boxes(**given), {})
    assert [refused.value.field] == list(given)


def test_a_day_or_any_weekday_is_shown_as_every_day():
    assert parts_of({"cron": "0 0 25 * 0-6"}).day == "*"
    assert parts_of({"cron": "0 0 25 * 0-6", "day_match": "all"}).day == "25"


def test_another_kind_drops_only_what_it_cannot_have():
    old = {"id": "a", "cron": "0 0 1 * MON", "day_match": "all", "catchup": "all"}
    form = Form(FormData({"kind": "every", "every": "10分", "timezone": "UTC"}))
    assert read_schedule(form, old, "UTC") == {"id": "a", "every": "10分", "catchup": "all", "timezone": "UTC"}


@pytest.mark.parametrize("cron", ["0 0 25 * 0-6", "0 0 */2 * MON", "0 9 * * MON"])
def test_an_untouched_schedule_keeps_a_day_match_that_the_form_does_not_show(cron):
    old = {"cron": cron, "day_match": "all"}
    assert read_schedule(Form(FormData({"cron": cron, "timezone": "UTC"})), old, "UTC") == old
