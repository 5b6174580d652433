import pytest
from pydantic import ValidationError

from tests.support.google_server import SPREADSHEET_ID, GoogleServer, google_error
from tests.support.polling import START, Polling
from tests.support.web_server import Answer
from tickwork.sources.base import SourceError
from tickwork.sources.sheets import SheetsSource


@pytest.fixture
def google():
    with GoogleServer() as server:
        yield server


@pytest.fixture
def rows(google):
    rows = google.tabs["Orders"][1]
    rows += [["no", "name"], [1, "Zoe"], [2, "Ann"]]
    return rows


def trigger(google, since=START, spreadsheet=SPREADSHEET_ID, **settings):
    source = SheetsSource(connection="office", spreadsheet=spreadsheet, **settings)
    return Polling(source, google.connection(), since=since)


def started(google, **settings):
    polling = trigger(google, **settings)
    assert two_polls(polling) == []
    return polling


def two_polls(polling):
    return [item.problem or item.fields["name"] for item in polling.items() + polling.items()]


@pytest.mark.parametrize("key", [None, "no"])
def test_a_row_runs_once_it_is_the_same_on_two_polls(google, rows, key):
    polling = started(google, key=key)
    rows.append([3])
    assert polling.items() == []
    rows[-1].append("Bob")
    assert polling.items() == []
    assert [item.fields for item in polling.items()] == [{"row": 4, "no": 3, "name": "Bob"}]
    assert two_polls(polling) == []
    assert polling.asked == polling.seen


@pytest.mark.parametrize("key", [None, "no"])
def test_sorting_and_deleting_rerun_nothing_and_hide_nothing(google, rows, key):
    polling = started(google, key=key)
    rows[1:] = [[2, "Ann"], [], [1, "Zoe"]]
    assert two_polls(polling) == []
    rows[1:] = [[3, "Bob"], [2, "Ann"]]
    assert two_polls(polling) == ["Bob"]


def test_an_equal_row_is_another_item(google, rows):
    polling = started(google)
    rows += [[2, "Ann"], [2, "Ann"]]
    assert two_polls(polling) == ["Ann", "Ann"]


def test_added_moved_and_renamed_columns_rerun_nothing(google, rows):
    polling = started(google)
    rows[:] = [["name", "status", "no"], ["Zoe", "done", 1], ["Ann", "", 2]]
    assert two_polls(polling) == []
    rows[0][2] = "number"
    rows.append(["Bob", "", 3])
    assert two_polls(polling) == ["Bob"]
    rows[:] = [row[:2] for row in rows]
    with pytest.raises(SourceError, match='column "number" is gone'):
        polling.page()


def test_with_a_key_edits_start_nothing_and_bad_keys_are_recorded(google, rows):
    polling = started(google, key="no")
    rows[1][1] = "Zoë"
    rows += [[2, "Again"], ["", "Nameless"]]
    repeated, blank = two_polls(polling)
    assert 'row 4 repeats "2"' in repeated and "row 5 has nothing in the key column" in blank
    rows[3][0], rows[4][0] = 3, 4
    assert two_polls(polling) == ["Again", "Nameless"]


def test_an_empty_sheet_is_watched_and_old_rows_can_be_asked_for(google):
    polling = started(google)
    assert polling.sample() is None
    google.tabs["Orders"][1].extend([["name"], *([str(number)] for number in range(500))])
    assert two_polls(polling) == two_polls(trigger(google, since=None)) == [str(number) for number in range(500)]


def test_headings_as_people_write_them(google):
    google.tabs["Bob's 1/2"] = (
        5,
        [["Title"], [" 氏名\n(漢字) ", "", "x", "x", "row"], ["山田", 0, False, "d", "e", "f"]],
    )
    fields = trigger(google, sheet="Bob's 1/2", header_row=2).sample().fields
    assert fields == {"row": 3, "氏名 (漢字)": "山田", "B": 0, "x": False, "x_2": "d", "row_2": "e", "F": "f"}
    with pytest.raises(SourceError, match="set `header_row`"):
        trigger(google, sheet="Bob's 1/2").page()


def test_the_tab_comes_from_the_address_and_stays_when_tabs_move(google, rows):
    polling = started(google)
    google.tabs = {"Other": (77, [["name"], ["Eve"]]), "Renamed": google.tabs["Orders"]}
    rows.append([3, "Bob"])
    assert two_polls(polling) == ["Bob"]
    address = f"https://docs.google.com/spreadsheets/d/{SPREADSHEET_ID}/edit?gid=0#gid=0"
    assert trigger(google, spreadsheet=address).sample().fields["name"] == "Bob"


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({"key": "id"}, 'no heading "id".*no, name'), ({"sheet": "Nope"}, "Nope"), ({"spreadsheet": "other"}, "404")],
)
def test_a_wrong_setting_is_named(google, rows, settings, reason):
    with pytest.raises(SourceError, match=reason):
        trigger(google, **settings).page()


@pytest.mark.parametrize("answer", [google_error(429, "quota"), Answer(json={}), Answer(body="<html>")])
def test_an_error_is_never_an_empty_sheet(google, rows, answer):
    google.route("*", answer)
    with pytest.raises(SourceError):
        trigger(google, sheet="Orders").page()


@pytest.mark.parametrize("spreadsheet", ["../../x", "https://other.invalid/d/abc", "My orders"])
def test_a_spreadsheet_is_an_id_or_a_google_address(spreadsheet):
    with pytest.raises(ValidationError, match="spreadsheet's id"):
        SheetsSource(connection="office", spreadsheet=spreadsheet)


def test_without_a_key_an_edit_is_recorded_and_starts_nothing(google, rows):
    rows += [[2, "Ann"], [4, ""]]
    polling = started(google)
    polling.doubtful.clear()
    rows[2][1], rows[4][1] = "Anne", "Dan"
    rows.insert(2, [9, "Ivy"])
    rows.append([5, "Eve"])
    assert two_polls(polling) == ["Ivy", "Eve"]
    rows[-1][1] = "Eva"
    assert two_polls(polling) == []
    assert [row.fields["name"] for row in polling.doubtful] == ["Anne", "Dan", "Eva"]


def test_another_row_in_the_place_of_a_deleted_one_runs_and_one_that_returns_is_recorded(google, rows):
    polling = started(google)
    assert len(polling.doubtful) == 2
    rows[2] = [3, "Bob"]
    assert two_polls(polling) == ["Bob"]
    rows.append([2, "Ann"])
    assert two_polls(polling) == []
    assert [(row.fields["row"], "before" in row.problem) for row in polling.doubtful[2:]] == [(4, True)]
