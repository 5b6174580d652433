import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from tickwork.model.durations import MAX_SECONDS, Duration, format_duration, millis, parse_duration
from tickwork.model.errors import InvalidInputError


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        (90, 90),
        ("0.25", 0.25),
        ("90s", 90),
        ("1h30m", 5400),
        (" 1H 30M ", 5400),
        ("１ｈ３０ｍ", 5400),
        ("1.5h", 5400),
        ("2d", 172800),
        ("500ms", 0.5),
        ("5 minutes", 300),
        ("1時間30分", 5400),
    ],
)
def test_durations_are_read_as_people_type_them(written, seconds):
    assert parse_duration(written) == seconds


@pytest.mark.parametrize(
    "written", [0, -1, "-5s", "0s", "", "1h30", "1mo", "1,5h", "soon", True, None, [], float("nan"), 1e99, "12:30"]
)
def test_anything_else_is_refused(written):
    with pytest.raises(InvalidInputError, match="duration"):
        parse_duration(written)


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(1, MAX_SECONDS * 1000))
def test_a_formatted_duration_reads_back_exactly(length):
    assert millis(parse_duration(format_duration(length / 1000))) == length


def test_a_duration_is_dumped_as_text():
    adapter = TypeAdapter(Duration)
    assert adapter.dump_python(adapter.validate_python(5400), mode="json") == "1h30m"
