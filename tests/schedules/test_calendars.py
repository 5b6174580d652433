from datetime import date, timedelta

import holidays
import pytest

from tickwork.schedules.calendar_csv import read_csv_days
from tickwork.schedules.calendar_ics import read_ics_days
from tickwork.schedules.calendars import Calendar, unpublished_year, working_days
from tickwork.schedules.days import day_number
from tickwork.schedules.errors import ScheduleError


def works(calendar, day):
    return day_number(date.fromisoformat(day)) in working_days(calendar)


def august(*days):
    return tuple(date(2027, 8, day) for day in days)


@pytest.mark.parametrize(
    ("code", "day", "expected"),
    [
        ("CN", "2026-02-14", True),
        ("JP", "2027-12-31", True),
        ("JP:bank", "2027-12-31", False),
        ("JP:bank", "2027-05-05", False),
        ("us-ny", "2027-02-12", False),
        ("US", "2027-02-12", True),
        ("NYSE", "2027-03-26", False),
        ("IL", "2027-01-10", True),
    ],
)
def test_a_code_knows_its_working_days(code, day, expected):
    assert works(Calendar.builtin(code), day) is expected


@pytest.mark.parametrize("code", ["CN", "JP", "US"])
def test_working_days_equal_the_package_across_years(code):
    reference = holidays.country_holidays(code, years=range(2010, 2029))
    days = [date(2011, 1, 1) + timedelta(n) for n in range(17 * 365)]
    ours = working_days(Calendar.builtin(code))
    assert [day for day in days if (day_number(day) in ours) != reference.is_working_day(day)] == []


def test_own_days_overrule_the_holidays():
    calendar = Calendar("office", "JP", closed=august(13), open=august(11, 14))
    assert [works(calendar, f"2027-08-{day}") for day in range(11, 16)] == [True, True, False, True, False]


@pytest.mark.parametrize(("code", "why"), [("Japan", "such as JP"), ("US-ZZ", "NY"), ("JP:banks", "bank, public")])
def test_a_bad_code_names_the_choices(code, why):
    with pytest.raises(ScheduleError, match=why):
        Calendar.builtin(code)


def test_a_year_is_unpublished_until_its_days_are_entered():
    year = (date(2060, 1, 1), date(2060, 12, 31))
    assert unpublished_year(Calendar.builtin("CN"), *year) == 2060
    assert unpublished_year(Calendar.builtin("JP"), *year) is None
    assert unpublished_year(Calendar("ours", "CN", open=(date(2060, 2, 1),)), *year) is None


@pytest.mark.parametrize(
    "text",
    [
        "date,status\n2027-08-12,closed\n2027-08-13,\n2027-08-14,open\n",
        '\ufeffOffice days;;\r\n;;\r\n Start Date ;END;Status\r\n"2027/8/12";2027/8/13;Closed\r\n14.08.2027;;OPEN',
        "日付\t名称\t区分\r２０２７年８月１２日(木)〜2027年8月13日\t夏季休暇, 全社\t休業\rR9.8.14\t\t営業日\r",
        "2027年放假安排\n日期，是否放假\n2027年8月12日，是\n2027年8月13日，是\n2027年8月14日，否\n",
        "2027-08-12,Summer\n\n2027-08-13,Summer\n2027-08-14,补班\n",
    ],
)
def test_a_sheet_is_read_however_it_was_saved(text):
    assert read_csv_days(text) == (august(12, 13), august(14))


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("date\n2027-08-12\n\n08/09/2027\n", "line 4: .*either way round"),
        ("date,status\n2027-08-12,maybe\n", 'line 2: status "maybe"'),
        ("date,status\n2027-08-12,open\n2027-08-12,closed\n", "line 3: .*both"),
        ("date,flag\n2027-08-12,no\n", "closed or open"),
        ("2027-08-12,2027-08-16\n", "second date"),
        ("date\n46611\n", "day number"),
        ('date,name\n2027-08-12,"Summer\n2027-08-13,Summer\n', "line 2: a quote"),
        ("", "no header"),
    ],
)
def test_a_doubtful_sheet_is_refused_with_its_line(text, why):
    with pytest.raises(ScheduleError, match=why):
        read_csv_days(text)


def ics(*events):
    body = "".join("BEGIN:VEVENT\n" + event.replace(" ", "\n") + "\nEND:VEVENT\n" for event in events)
    return f"\ufeffBEGIN:VCALENDAR\nVERSION:2.0\n{body}END:VCALENDAR\n"


def test_events_close_or_open_their_days():
    text = ics(
        "SUMMARY:非営業日 DTSTART;VALUE=DATE:20270812 DTEND;VALUE=DATE:20270814",
        "SUMMARY:国庆节（班） DTSTART;VALUE=DATE:20270814",
        "SUMMARY:Outlook DTSTART:20270816T000000 DTEND:20270817T000000",
        "SUMMARY:Dropped STATUS:CANCELLED DTSTART;VALUE=DATE:20270818",
    )
    assert read_ics_days(text) == (august(12, 13, 16), august(14))


def test_a_repeating_event_obeys_its_exceptions():
    text = ics(
        "UID:a DTSTART;VALUE=DATE:20270804 RRULE:FREQ=WEEKLY;UNTIL=20270825 EXDATE;VALUE=DATE:20270811",
        "UID:a RECURRENCE-ID;VALUE=DATE:20270818 DTSTART;VALUE=DATE:20270819",
    )
    assert read_ics_days(text).closed == august(4, 19, 25)


def test_a_yearly_rule_keeps_its_weekday_up_to_2099():
    days = read_ics_days(ics("DTSTART;VALUE=DATE:19991125 RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH")).closed
    assert (len(days), str(days[28]), str(days[-1])) == (101, "2027-11-25", "2099-11-26")


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("date,status", "iCalendar"),
        ("BEGIN:VCALENDAR\nBEGIN:VEVENT\n", "iCalendar"),
        (ics("SUMMARY:Lunch DTSTART:20270816T120000 DTEND:20270816T130000"), "Lunch.*part of a day"),
        (ics("SUMMARY:Broken DTSTART:tomorrow"), "Broken"),
        (ics("SUMMARY:Undated"), "Undated"),
        (ics("DTSTART;VALUE=DATE:20270804 RRULE:FREQ=SECONDLY"), "whole days"),
        (ics("DTSTART;VALUE=DATE:20270804 RRULE:FREQ=DAILY"), "more than 20000"),
        (ics("DTSTART;VALUE=DATE:20270804 DURATION:P30D RRULE:FREQ=WEEKLY"), "more than 20000"),
        (ics("SUMMARY:Odd DTSTART;VALUE=DATE:20270804 RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"), "Odd.*no day match"),
        (ics("DTSTART;VALUE=DATE:20270804 RRULE:FREQ=MONTHLY;BYDAY=53MO"), "no day matches"),
        (ics("DTSTART;VALUE=DATE:20270804 RRULE:FREQ=DAILY;BYSETPOS=2,3"), "whole days"),
        (ics("DTSTART;VALUE=DATE:00010101 RRULE:FREQ=YEARLY"), "outside 1900-2099"),
        (ics(*["DTSTART;VALUE=DATE:20270804 RRULE:FREQ=YEARLY"] * 201), "more than 200 repeating"),
        (ics("DTSTART;TZID=Asia/:20270816T000000"), "iCalendar"),
        (ics("SUMMARY:Long DTSTART:20270816T000000 DURATION:20270816"), "Long"),
        (ics("SUMMARY:Half\ud800"), "Half"),
    ],
    ids=range(16),
)
def test_a_bad_calendar_file_says_why(text, why):
    with pytest.raises(ScheduleError, match=why):
        read_ics_days(text)


def test_line_ends_and_trailing_spaces_do_not_matter_in_a_calendar_file():
    assert read_ics_days(ics("DTSTART;VALUE=DATE:20270812").replace("\n", " \r")).closed == august(12)
